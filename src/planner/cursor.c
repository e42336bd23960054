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
#include "tcop/pquery.h"

#include "common/context.h"
#include "planner/cursor.h"

/* How many scans are sure to stand on the row that the plan last returned. */
static int
count_positioned_scans(const Plan *plan)
{
	int count = 0;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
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

/* With row locks a cursor never scrolls, and always knows its current row. */
bool
sj_loses_current_row(const PlannedStmt *written, const PlannedStmt *rewritten)
{
	return written->commandType == CMD_SELECT && written->rowMarks == NIL &&
		   count_positioned_scans(rewritten->planTree) <
			   count_positioned_scans(written->planTree);
}

/* Is the client's statement a DECLARE, or the EXPLAIN of one? */
static bool
declares_cursor(Portal portal)
{
	const PlannedStmt *stmt = PortalGetPrimaryStmt(portal);
	const Node *command = stmt != NULL ? stmt->utilityStmt : NULL;

	if (command != NULL && IsA(command, ExplainStmt))
		command = castNode(Query, ((const ExplainStmt *) command)->query)
					  ->utilityStmt;
	return command != NULL && IsA(command, DeclareCursorStmt);
}

/*
 * Outside a transaction block, DECLARE ... WITH HOLD stores all its rows at
 * once, and so never has a current row in a table.  Django's iterator() does
 * that.  Further statements could run before the commit inside a function, or
 * in a pipeline, which any prepared statement may be the first of.
 */
static bool
is_stored_at_once(int cursor_options)
{
	if ((cursor_options & CURSOR_OPT_HOLD) == 0)
		return false;
	if (sj_context->explain_only)
		return true;
	return !sj_context->in_block && ActivePortal != NULL &&
		   ActivePortal->cplan == NULL && declares_cursor(ActivePortal);
}

/* Is this a declared cursor that could do less with the rewritten plan? */
bool
sj_cursor_loses_ability(const PlannedStmt *written,
						const PlannedStmt *rewritten, int cursor_options)
{
	if ((cursor_options & (CURSOR_OPT_FAST_PLAN | CURSOR_OPT_SCROLL)) == 0 ||
		written->rowMarks != NIL)
		return false;
	if (sj_loses_current_row(written, rewritten) &&
		!is_stored_at_once(cursor_options))
		return true;

	return (cursor_options & CURSOR_OPT_NO_SCROLL) == 0 &&
		   ExecSupportsBackwardScan(written->planTree) &&
		   !ExecSupportsBackwardScan(rewritten->planTree);
}
