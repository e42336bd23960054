/*
 * filtered_ctes.c
 *		Whether the copies of a shared CTE pay, going by the finished plan.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/parsenodes.h"

#include "nodes/join.h"
#include "planner/filtered_ctes.h"
#include "plantree/walk.h"

/* What the aggregates with a HAVING clause cost, beyond their input. */
static Cost
cost_of_aggregating(List *plans)
{
	Cost cost = 0;
	ListCell *lc;

	check_stack_depth();
	foreach (lc, plans)
	{
		Plan *plan = lfirst(lc);

		if (plan == NULL)
			continue;
		if (IsA(plan, Agg) && plan->qual != NIL)
			cost += plan->total_cost - outerPlan(plan)->total_cost;
		cost += cost_of_aggregating(sj_plan_children(plan));
	}
	return cost;
}

/* What the key filter saves shows as a join that costs less than its inputs. */
static bool
filters_an_aggregate(Plan *join)
{
	Plan *left;
	Plan *right;
	Cost aggregating;

	if (!sj_is_join_plan(join))
		return false;

	left = list_nth(sj_plan_children(join), SJ_LEFT);
	right = list_nth(sj_plan_children(join), SJ_RIGHT);
	aggregating = cost_of_aggregating(list_make1(right));
	return aggregating > 0 && join->total_cost < left->total_cost +
													 right->total_cost -
													 aggregating / 2;
}

/*
 * Does a key filter spare each copy most of its aggregate?  Then the copies
 * touch fewer rows, whatever the costs say.  In the units of
 * common/work_units.h, each of the few copies adds 1 for a row that it scans,
 * and the shared CTE would pay SJ_STORED_ROW or more to aggregate that row.
 */
bool
sj_copies_are_filtered(PlannedStmt *stmt, List *ctes)
{
	int copies = 0;
	ListCell *lc;

	foreach (lc, ctes)
		copies += lfirst_node(CommonTableExpr, lc)->cterefcount;
	return sj_count_plan_nodes(stmt, filters_an_aggregate) >= copies;
}
