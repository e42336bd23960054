/*
 * wrapper.c
 *		Putting a node of ours on top of one node of a finished plan.
 *
 * All of our nodes but the join are made in this way.  The child is the outer
 * plan, not a member of custom_plans, so that EXPLAIN can resolve OUTER_VAR.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"

#include "nodes/wrapper.h"

/* A target list with a Var for each entry of another. */
List *
sj_refer_to_columns(List *tlist, int varno)
{
	List *result = NIL;
	ListCell *lc;

	foreach (lc, tlist)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(lc));

		entry->expr = (Expr *) makeVarFromTargetEntry(varno, entry);
		result = lappend(result, entry);
	}
	return result;
}

/*
 * The node has its child's columns, estimates and parameters.  Its scan tuple
 * is the child's row, so the executor builds no projection for it.
 */
CustomScan *
sj_wrap_plan(Plan *child, const CustomScanMethods *methods, int node_id)
{
	CustomScan *node = makeNode(CustomScan);
	Plan *plan = &node->scan.plan;

	*plan = *child;
	NodeSetTag(plan, T_CustomScan);
	plan->plan_node_id = node_id;
	plan->parallel_aware = plan->async_capable = false;
	plan->targetlist = sj_refer_to_columns(child->targetlist, INDEX_VAR);
	plan->qual = plan->initPlan = NIL;
	plan->lefttree = child;
	plan->righttree = NULL;
	plan->extParam = bms_copy(child->extParam);
	plan->allParam = bms_copy(child->allParam);

	node->custom_scan_tlist = sj_refer_to_columns(child->targetlist, OUTER_VAR);
	node->methods = methods;
	return node;
}
