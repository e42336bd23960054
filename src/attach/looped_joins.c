/*
 * looped_joins.c
 *		Keeps the rows of a join that a nested loop may run again and again.
 *
 * The planner puts no Materialize on the inner side of a loop for which it
 * expects one outer row.  Our join, built left, would then scan its right side
 * for each row that does come, where stock may have joined in another order and
 * scanned it once.  The result has no more rows than the left side, which the
 * join stores anyway, so keeping it costs little.
 *
 * In a rewritten statement that goes for core's joins too.  As written, a Sort
 * for the DISTINCT that we dropped may have kept their rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "optimizer/cost.h"

#include "attach/filter_hazards.h"
#include "attach/looped_joins.h"
#include "plan_tree.h"
#include "spec/join.h"

/* Would a rescan of the plan run such a join again? */
static bool
reruns_join(Plan *plan, bool cores_too)
{
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL || IsA(plan, Material) || IsA(plan, Memoize) ||
		IsA(plan, Sort) || IsA(plan, Hash))
		return false;
	if (cores_too && (sj_is_core_join(plan) || sj_is_join_plan(plan)))
		return true;
	if (sj_is_join_plan(plan) &&
		(sj_plan_flags((CustomScan *) plan) & SJ_FLAG_BUILD_LEFT))
		return true;

	foreach (lc, sj_plan_children(plan))
	{
		if (reruns_join(lfirst(lc), cores_too))
			return true;
	}
	return false;
}

static bool
fits_memory(const Plan *plan)
{
	return plan->plan_rows * (plan->plan_width + SizeofMinimalTupleHeader) <=
		   work_mem * 1024.0;
}

static bool
needs_materialize(SjHazards *hazards, Plan *plan, bool rewritten)
{
	return IsA(plan, NestLoop) && ((NestLoop *) plan)->nestParams == NIL &&
		   reruns_join(innerPlan(plan),
					   rewritten && fits_memory(innerPlan(plan))) &&
		   !sj_plan_has_effects(hazards, innerPlan(plan));
}

static void
materialize_below(SjHazards *hazards, Plan *plan, bool rewritten)
{
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return;

	foreach (lc, sj_plan_children(plan))
		materialize_below(hazards, lfirst(lc), rewritten);

	if (needs_materialize(hazards, plan, rewritten))
	{
		Plan *material = &makeNode(Material)->plan;

		sj_pass_rows_through(material, innerPlan(plan),
							 sj_unused_node_id(hazards->stmt));
		innerPlan(plan) = material;
	}
}

void
sj_materialize_looped_joins(PlannedStmt *stmt, bool rewritten)
{
	SjHazards hazards = {stmt};
	ListCell *lc;

	if (!enable_material)
		return;

	materialize_below(&hazards, stmt->planTree, rewritten);
	foreach (lc, stmt->subplans)
		materialize_below(&hazards, lfirst(lc), rewritten);
}
