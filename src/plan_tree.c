/*
 * plan_tree.c
 *		Walking a finished plan.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "plan_tree.h"

/* A node's inputs, without its subplans.  Some members may be NULL. */
List *
sj_plan_children(Plan *plan)
{
	if (IsA(plan, CustomScan))
		return ((CustomScan *) plan)->custom_plans;
	if (IsA(plan, Append))
		return ((Append *) plan)->appendplans;
	if (IsA(plan, MergeAppend))
		return ((MergeAppend *) plan)->mergeplans;
	if (IsA(plan, SubqueryScan))
		return list_make1(((SubqueryScan *) plan)->subplan);
	return list_make2(outerPlan(plan), innerPlan(plan));
}

static int
count_nodes(List *plans, bool (*test)(Plan *plan))
{
	int count = 0;
	ListCell *lc;

	check_stack_depth();
	foreach (lc, plans)
	{
		Plan *plan = lfirst(lc);

		if (plan != NULL)
			count += (test(plan) ? 1 : 0) +
					 count_nodes(sj_plan_children(plan), test);
	}
	return count;
}

/* How many nodes pass a test, in the main plan and its subplans. */
int
sj_count_plan_nodes(PlannedStmt *stmt, bool (*test)(Plan *plan))
{
	return count_nodes(list_make1(stmt->planTree), test) +
		   count_nodes(stmt->subplans, test);
}
