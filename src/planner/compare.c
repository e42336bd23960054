/*
 * compare.c
 *		Which of two finished plans is the better?
 */
#include "postgres.h"

#include "optimizer/planmain.h"

#include "common/compat.h"
#include "planner/compare.h"
#include "planner/work.h"

/*
 * Two spellings of one plan can differ by this much in cost, through their row
 * estimates alone.  Such a tie goes to the query as written.
 */
#define COST_MARGIN 1.1

/* Scanning so many rows takes about 0.1 ms, which any plan may lose. */
#define NEGLIGIBLE_WORK 4000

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

/*
 * Might it touch more rows than common/work_units.h allows, whatever its cost?
 */
static bool
may_be_slower(PlannedStmt *challenger, PlannedStmt *holder)
{
	SjAmount allowed = sj_plan_work(holder);

	allowed.expected += NEGLIGIBLE_WORK;
	allowed.least += NEGLIGIBLE_WORK;
	return !sj_keeps_loss_bounded(sj_plan_work(challenger), allowed);
}

bool
sj_is_clearly_cheaper(PlannedStmt *challenger, PlannedStmt *holder,
					  int cursor_options)
{
	int disabled = sj_disabled_nodes(challenger->planTree) -
				   sj_disabled_nodes(holder->planTree);

	if (disabled != 0)
		return disabled < 0;

	return sj_statement_cost(challenger, cursor_options) * COST_MARGIN <
			   sj_statement_cost(holder, cursor_options) &&
		   !may_be_slower(challenger, holder);
}
