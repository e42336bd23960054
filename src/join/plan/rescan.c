/*
 * rescan.c
 *		Tells each of our joins what it may keep from one run to the next.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "join/plan/rescan.h"
#include "nodes/join.h"
#include "plantree/keeping.h"
#include "plantree/params.h"
#include "plantree/walk.h"

/*
 * The table holds a child's rows and the operands computed from them, but no
 * outcome of the residual.  Like core's hash join, it may keep a foreign
 * table's rows or a sample.
 */
static void
judge_side(const PlannedStmt *stmt, const PlannedStmt *stock,
		   const CustomScan *join, SjSideId side, SjSideSpec *spec)
{
	SjKeeping keeping = sj_judge_keeping(
		stmt, stock, list_nth(join->custom_plans, side),
		side == SJ_RIGHT ? list_nth(join->custom_exprs, SJ_EXPRS_OPERANDS)
						 : NULL);

	spec->may_keep = keeping.verdict != SJ_REFUSE_VOLATILE &&
					 sj_params_are_announced(stmt, keeping.params);
	spec->calls_stable = keeping.calls_stable;
	spec->params = keeping.params;
}

void
sj_let_joins_keep_rows(PlannedStmt *stmt, const PlannedStmt *stock)
{
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
	{
		CustomScan *join = lfirst(lc);
		SjJoinSpec spec;

		CHECK_FOR_INTERRUPTS();
		if (!sj_is_join_plan(lfirst(lc)))
			continue;
		spec = sj_decode_join(join);
		for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
			judge_side(stmt, stock, join, side, &spec.sides[side]);
		join->custom_private = sj_encode_join(&spec);
	}
}
