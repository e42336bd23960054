/*
 * walk.c
 *		Walking a finished plan.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"

#include "common/compat.h"
#include "plantree/walk.h"

/* Those of our nodes that wrap one input keep it where core's nodes do. */
static bool
has_custom_inputs(const Plan *plan)
{
	return IsA(plan, CustomScan) && outerPlan(plan) == NULL;
}

/* A node's inputs, without its subplans. */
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
	if (outerPlan(plan) == NULL)
		return NIL;
	return innerPlan(plan) == NULL
			   ? list_make1(outerPlan(plan))
			   : list_make2(outerPlan(plan), innerPlan(plan));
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

/* Where each of its inputs is stored, as a Plan **, so as to replace it. */
List *
sj_plan_child_slots(Plan *plan)
{
	List *slots = NIL;
	ListCell *lc;

	if (IsA(plan, SubqueryScan))
		return list_make1(&((SubqueryScan *) plan)->subplan);
	if (outerPlan(plan) != NULL)
		return innerPlan(plan) == NULL
				   ? list_make1(&outerPlan(plan))
				   : list_make2(&outerPlan(plan), &innerPlan(plan));

	foreach (lc, sj_plan_children(plan))
		slots = lappend(slots, &lfirst(lc));
	return slots;
}

/*
 * The first node that passes a test: the given one, or one below it.  Subplans
 * are not searched.  NULL if there is none.
 */
Plan *
sj_find_in_plan(Plan *plan, SjPlanTest test, const void *arg)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (plan == NULL || test(plan, arg))
		return plan;

	foreach (lc, sj_plan_children(plan))
	{
		Plan *found = sj_find_in_plan(lfirst(lc), test, arg);

		if (found != NULL)
			return found;
	}
	return NULL;
}

static bool
scans_table(Plan *plan, const void *unused)
{
	return sj_scanned_relid(plan) != 0 && !IsA(plan, SubqueryScan);
}

/* For messages: the alias of the first table that a plan reads, or NULL. */
const char *
sj_first_table_name(const PlannedStmt *stmt, Plan *plan)
{
	Plan *scan = sj_find_in_plan(plan, scans_table, NULL);

	if (scan == NULL)
		return NULL;
	return rt_fetch(sj_scanned_relid(scan), stmt->rtable)->eref->aliasname;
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
