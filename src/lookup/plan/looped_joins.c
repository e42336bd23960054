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
#include "plantree/keeping.h"
#include "plantree/node_traits.h"
#include "plantree/visits.h"
#include "plantree/walk.h"

static bool
fits_memory(const Plan *plan)
{
	return plan->plan_rows * (plan->plan_width + SizeofMinimalTupleHeader) <=
		   work_mem * 1024.0;
}

/* The inner side of the nearest loop that would run the node again, or NULL. */
static const SjVisit *
looped_side(const SjVisit *visit)
{
	for (; visit->parent != NULL && !(visit->traits & SJ_INPUT_KEPT);
		 visit = visit->parent)
	{
		if (sj_is_loop_inner(visit) &&
			((NestLoop *) visit->parent->plan)->nestParams == NIL)
			return visit;
	}
	return NULL;
}

/* A run that the next FETCH goes on with keeps its rows, as Material's does. */
static void
materialize(PlannedStmt *stmt, const PlannedStmt *stock, const SjVisit *side)
{
	Plan *loop = side->parent->plan;
	SjLookupSite site = {&(SjLookupPass){stmt}, stmt, {.siblings = 1}};
	SjKeeping keeping = sj_judge_keeping(stmt, stock, side->plan, NULL);
	SjLookupSpec spec = {.kind = SJ_LOOKUP_EVERY_ROW,
						 .copies_matter = true,
						 .input_params = keeping.params,
						 .handed_param = -1,
						 .filter_key = -1};
	Bitmapset *columns = NULL;

	if (keeping.verdict != SJ_ACCEPT)
		return;
	sj_columns_read(loop, innerPlan(loop), &columns);
	spec.columns = sj_column_numbers(columns, NULL);
	innerPlan(loop) =
		sj_wrap_in_lookup(&site, innerPlan(loop), &keeping, &spec);
}

void
sj_materialize_looped_joins(PlannedStmt *stmt, const PlannedStmt *stock,
							bool rewritten)
{
	ListCell *lc;

	foreach (lc, enable_material ? sj_plan_visits(stmt) : NIL)
	{
		const Plan *join = ((SjVisit *) lfirst(lc))->plan;
		bool builds_left =
			sj_is_join_plan(join) &&
			(sj_plan_flags((CustomScan *) join) & SJ_FLAG_BUILD_LEFT);
		const SjVisit *side;

		CHECK_FOR_INTERRUPTS();
		if (!builds_left &&
			!(rewritten && (sj_is_core_join(join) || sj_is_join_plan(join))))
			continue;

		side = looped_side(lfirst(lc));
		if (side != NULL && *side->slot == side->plan &&
			(builds_left || fits_memory(side->plan)))
			materialize(stmt, stock, side);
	}
}
