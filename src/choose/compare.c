/*
 * compare.c
 *		Which of two finished plans is the better?
 */
#include "postgres.h"

#include "optimizer/planmain.h"

#include "compat.h"
#include "plan_tree.h"
#include "choose/compare.h"

/* What the planner minimises: a cursor is expected to stop early. */
Cost
sj_statement_cost(const PlannedStmt *stmt, int cursor_options)
{
	const Plan *plan = stmt->planTree;
	double fraction = (cursor_options & CURSOR_OPT_FAST_PLAN) != 0
						  ? cursor_tuple_fraction
						  : 1.0;

	return plan->startup_cost +
		   fraction * (plan->total_cost - plan->startup_cost);
}

bool
sj_reads_index(Plan *plan)
{
	return IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
		   IsA(plan, BitmapHeapScan);
}

/* An index scan that is run again for each row of something else. */
static bool
probes_index(Plan *plan)
{
	return sj_reads_index(plan) && !bms_is_empty(plan->extParam);
}

bool
sj_is_clearly_cheaper(PlannedStmt *challenger, PlannedStmt *holder,
					  int cursor_options)
{
	int disabled = sj_disabled_nodes(challenger->planTree) -
				   sj_disabled_nodes(holder->planTree);
	double margin = SJ_COST_FUZZ;

	if (disabled != 0)
		return disabled < 0;

	if (sj_count_plan_nodes(challenger, probes_index) <
		sj_count_plan_nodes(holder, probes_index))
		margin = SJ_CACHED_READ_FACTOR;
	return sj_statement_cost(challenger, cursor_options) * margin <
		   sj_statement_cost(holder, cursor_options);
}
