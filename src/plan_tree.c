/*
 * plan_tree.c
 *		Walking a finished plan.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "compat.h"
#include "plan_tree.h"

/* Those of our nodes that wrap one input keep it where core's nodes do. */
static bool
has_custom_inputs(const Plan *plan)
{
	return IsA(plan, CustomScan) && outerPlan(plan) == NULL;
}

/* A node's inputs, without its subplans.  Some members may be NULL. */
List *
sj_plan_children(Plan *plan)
{
	if (has_custom_inputs(plan))
		return ((CustomScan *) plan)->custom_plans;
	if (IsA(plan, Append))
		return ((Append *) plan)->appendplans;
	if (IsA(plan, MergeAppend))
		return ((MergeAppend *) plan)->mergeplans;
	if (IsA(plan, BitmapAnd))
		return ((BitmapAnd *) plan)->bitmapplans;
	if (IsA(plan, BitmapOr))
		return ((BitmapOr *) plan)->bitmapplans;
	if (IsA(plan, SubqueryScan))
		return list_make1(((SubqueryScan *) plan)->subplan);
	return list_make2(outerPlan(plan), innerPlan(plan));
}

/* The conditions that an index searches by; NIL for any other plan. */
List *
sj_index_conditions(const Plan *plan)
{
	if (IsA(plan, IndexScan))
		return ((const IndexScan *) plan)->indexqual;
	if (IsA(plan, IndexOnlyScan))
		return ((const IndexOnlyScan *) plan)->indexqual;
	if (IsA(plan, BitmapHeapScan))
		return ((const BitmapHeapScan *) plan)->bitmapqualorig;
	return NIL;
}

bool
sj_is_core_join(const Plan *plan)
{
	return IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin);
}

static List *
list_slots(List *plans)
{
	List *slots = NIL;
	ListCell *lc;

	foreach (lc, plans)
		slots = lappend(slots, &lfirst(lc));
	return slots;
}

/* Where each of those inputs is stored, as a Plan **, so as to replace it. */
List *
sj_plan_child_slots(Plan *plan)
{
	if (has_custom_inputs(plan) || IsA(plan, Append) || IsA(plan, MergeAppend))
		return list_slots(sj_plan_children(plan));
	if (IsA(plan, SubqueryScan))
		return list_make1(&((SubqueryScan *) plan)->subplan);
	return list_make2(&outerPlan(plan), &innerPlan(plan));
}

static int
last_node_id(List *plans)
{
	int last = 0;
	ListCell *lc;

	check_stack_depth();
	foreach (lc, plans)
	{
		Plan *plan = lfirst(lc);
		int below;

		if (plan == NULL)
			continue;
		below = last_node_id(sj_plan_children(plan));
		last = Max(last, Max(below, plan->plan_node_id));
	}
	return last;
}

/*
 * The first plan_node_id from which on all are unused.  Parallel query finds a
 * node's shared memory and its counters by that number.
 */
int
sj_unused_node_id(PlannedStmt *stmt)
{
	return last_node_id(lcons(stmt->planTree, list_copy(stmt->subplans))) + 1;
}

/* Fill in a new node that returns the rows of a finished plan as they are. */
void
sj_pass_rows_through(Plan *plan, Plan *child, int node_id)
{
	ListCell *lc;

	plan->plan_node_id = node_id;
	plan->startup_cost = child->startup_cost;
	plan->total_cost = child->total_cost;
	plan->plan_rows = child->plan_rows;
	plan->plan_width = child->plan_width;
	plan->parallel_safe = child->parallel_safe;
	sj_copy_disabled_nodes(plan, child);
	plan->extParam = bms_copy(child->extParam);
	plan->allParam = bms_copy(child->allParam);

	foreach (lc, child->targetlist)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(lc));

		if (!IsA(entry->expr, Const))
			entry->expr = (Expr *) makeVarFromTargetEntry(OUTER_VAR, entry);
		plan->targetlist = lappend(plan->targetlist, entry);
	}
	outerPlan(plan) = child;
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
