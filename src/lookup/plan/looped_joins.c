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
 *
 * The node is a lookup without a key.  The server's Materialize could not give
 * up for want of room, or forget its rows at the next fetch.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "optimizer/cost.h"

#include "lookup/plan/clauses.h"
#include "lookup/plan/looped_joins.h"
#include "nodes/join.h"
#include "plantree/exprs.h"
#include "plantree/walk.h"

/* Would a rescan of the plan run such a join again? */
static bool
reruns_join(Plan *plan, bool cores_too)
{
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL || IsA(plan, Material) || IsA(plan, Memoize) ||
		IsA(plan, Sort) || IsA(plan, Hash) ||
		(IsA(plan, CustomScan) &&
		 ((CustomScan *) plan)->methods == &sj_materialize_methods))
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
needs_materialize(Plan *plan, bool rewritten)
{
	return IsA(plan, NestLoop) && ((NestLoop *) plan)->nestParams == NIL &&
		   reruns_join(innerPlan(plan),
					   rewritten && fits_memory(innerPlan(plan)));
}

static void
materialize_inner_side(const SjRerun *rerun, Plan *loop)
{
	SjKeeping keeping = sj_judge_keeping(
		rerun->attaching->stmt, rerun->attaching->stock, innerPlan(loop), NULL);
	SjLookupSpec spec = {.kind = SJ_LOOKUP_EVERY_ROW,
						 .copies_matter = true,
						 .input_params = keeping.params,
						 .handed_param = -1,
						 .sieved_key = -1};
	Bitmapset *columns = NULL;

	if (keeping.verdict != SJ_ACCEPT)
		return;
	sj_columns_read(loop, innerPlan(loop), &columns);
	spec.columns = sj_column_numbers(columns, NULL);
	innerPlan(loop) =
		sj_wrap_in_lookup(rerun, innerPlan(loop), &keeping, &spec);
}

void
sj_materialize_looped_joins(PlannedStmt *stmt, const PlannedStmt *stock,
							bool rewritten)
{
	SjAttaching attaching = {
		.stmt = stmt, .stock = stock, .rewritten = rewritten};
	SjRerun rerun = {.attaching = &attaching, .siblings = 1};
	ListCell *lc;

	foreach (lc, enable_material ? sj_plan_nodes(stmt) : NIL)
	{
		CHECK_FOR_INTERRUPTS();
		if (needs_materialize(lfirst(lc), rewritten))
			materialize_inner_side(&rerun, lfirst(lc));
	}
}
