/*
 * cursor.c
 *		What a cursor can do only because of the shape of its plan.
 *
 * A scan with a NOT IN filter can run backwards and serve WHERE CURRENT OF.
 * The join that it is rewritten to can do neither.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "choose/cursor.h"

/* With row locks a cursor never scrolls, and always knows its current row. */
bool
sj_cursor_depends_on_plan(const Query *statement, int cursor_options)
{
	return (cursor_options & (CURSOR_OPT_FAST_PLAN | CURSOR_OPT_SCROLL)) != 0 &&
		   statement->commandType == CMD_SELECT && statement->rowMarks == NIL;
}

/* How many scans are sure to stand on the row that the plan last returned. */
static int
count_positioned_scans(const Plan *plan)
{
	int count = 0;
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return 0;

	switch (nodeTag(plan))
	{
		case T_SeqScan:
		case T_SampleScan:
		case T_IndexScan:
		case T_IndexOnlyScan:
		case T_BitmapHeapScan:
		case T_TidScan:
		case T_TidRangeScan:
			return 1;
		case T_ForeignScan:
		case T_CustomScan:
			return ((const Scan *) plan)->scanrelid > 0 ? 1 : 0;
		case T_Result:
		case T_Limit:
			return count_positioned_scans(plan->lefttree);
		case T_SubqueryScan:
			return count_positioned_scans(
				((const SubqueryScan *) plan)->subplan);
		case T_Append:
			foreach (lc, ((const Append *) plan)->appendplans)
				count += count_positioned_scans(lfirst(lc));
			return count;
		default:
			return 0;
	}
}

bool
sj_cursor_loses_ability(const PlannedStmt *written,
						const PlannedStmt *rewritten, int cursor_options)
{
	if (count_positioned_scans(rewritten->planTree) <
		count_positioned_scans(written->planTree))
		return true;

	return (cursor_options & CURSOR_OPT_NO_SCROLL) == 0 &&
		   ExecSupportsBackwardScan(written->planTree) &&
		   !ExecSupportsBackwardScan(rewritten->planTree);
}
