/*
 * plan_tree.h
 *		Walking a finished plan.
 */
#ifndef SJ_PLAN_TREE_H
#define SJ_PLAN_TREE_H

#include "nodes/plannodes.h"

/* A node's inputs, without its subplans.  Some members may be NULL. */
static inline List *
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

#endif /* SJ_PLAN_TREE_H */
