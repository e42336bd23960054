/*
 * probe_share.c
 *		How much of a plan's cost is for repeated index probes.
 *
 * The planner overprices those, so that part of the cost has to be discounted.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "choose/probe_share.h"
#include "plan_tree.h"

typedef struct Costs
{
	bool (*is_probe)(Plan *plan);
	Cost probes;
	Cost whole; /* of the dearest node; a LIMIT above it scales all alike */
} Costs;

static bool
has_probe(const Costs *costs, Plan *plan)
{
	List *children = sj_plan_children(plan);
	ListCell *lc;

	check_stack_depth();
	foreach (lc, children)
		if (lfirst(lc) != NULL && has_probe(costs, lfirst(lc)))
			return true;
	return costs->is_probe(plan);
}

static void
add_costs(Costs *costs, Plan *plan)
{
	List *children = sj_plan_children(plan);
	ListCell *lc;

	check_stack_depth();
	costs->whole = Max(costs->whole, plan->total_cost);
	if (IsA(plan, NestLoop) && has_probe(costs, innerPlan(plan)))
	{
		costs->probes += Max(plan->total_cost - outerPlan(plan)->total_cost, 0);
		children = list_make1(outerPlan(plan));
	}

	foreach (lc, children)
		if (lfirst(lc) != NULL)
			add_costs(costs, lfirst(lc));
}

/* From 0 to 1.  A plan does not say how often a subplan runs, so that is 1. */
double
sj_probe_share(PlannedStmt *stmt, bool (*is_probe)(Plan *plan))
{
	Costs costs = {is_probe};
	ListCell *lc;

	foreach (lc, stmt->subplans)
		if (lfirst(lc) != NULL && has_probe(&costs, lfirst(lc)))
			return 1;

	add_costs(&costs, stmt->planTree);
	return costs.probes < costs.whole ? costs.probes / costs.whole : 1;
}
