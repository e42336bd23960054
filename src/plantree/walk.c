/*
 * walk.c
 *		Walking a finished plan.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "common/compat.h"
#include "plantree/walk.h"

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

static List *
add_nodes(List *nodes, List *plans)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach (lc, plans)
		if (lfirst(lc) != NULL)
			nodes = lappend(add_nodes(nodes, sj_plan_children(lfirst(lc))),
							lfirst(lc));
	return nodes;
}

/* Every node of the main plan and its subplans, each after its inputs. */
List *
sj_plan_nodes(const PlannedStmt *stmt)
{
	return add_nodes(add_nodes(NIL, list_make1(stmt->planTree)),
					 stmt->subplans);
}

int
sj_count_plan_nodes(const PlannedStmt *stmt, bool (*test)(Plan *plan))
{
	int count = 0;
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
		count += test(lfirst(lc));
	return count;
}

/*
 * The first plan_node_id from which on all are unused.  Parallel query finds a
 * node's shared memory and its counters by that number.
 */
int
sj_unused_node_id(PlannedStmt *stmt)
{
	int last = 0;
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
		last = Max(last, ((Plan *) lfirst(lc))->plan_node_id);
	return last + 1;
}
