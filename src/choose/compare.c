/*
 * compare.c
 *		Which of two finished plans is the better?
 */
#include "postgres.h"

#include "optimizer/planmain.h"

#include "compat.h"
#include "plan_tree.h"
#include "choose/compare.h"

/*
 * The planner prices index lookups as reads from disk, though repeated ones are
 * mostly cached.  A plan that gives them up has to be this much cheaper.
 */
#define LOOKUP_MARGIN 5.0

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

/* An index scan that is run again for each row of something else. */
static bool
is_lookup(Plan *plan)
{
	return (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
			IsA(plan, BitmapHeapScan)) &&
		   !bms_is_empty(plan->extParam);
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

	if (sj_count_plan_nodes(challenger, is_lookup) <
		sj_count_plan_nodes(holder, is_lookup))
		margin = LOOKUP_MARGIN;
	return sj_statement_cost(challenger, cursor_options) * margin <
		   sj_statement_cost(holder, cursor_options);
}
