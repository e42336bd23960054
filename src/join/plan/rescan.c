/*
 * rescan.c
 *		Tells each of our joins what it may keep from one run to the next.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "join/plan/rescan.h"
#include "nodes/join.h"
#include "plantree/exprs.h"
#include "plantree/keeping.h"
#include "plantree/walk.h"

/*
 * The table holds a child's rows and the operands computed from them, but no
 * outcome of the residual.  Like core's hash join, it may keep a foreign
 * table's rows or a sample.
 */
static List *
encode_keeping(const PlannedStmt *stmt, const PlannedStmt *stock,
			   const CustomScan *join, SjSideId side)
{
	SjKeeping keeping = sj_judge_keeping(
		stmt, stock, list_nth(join->custom_plans, side),
		side == SJ_RIGHT ? list_nth(join->custom_exprs, SJ_EXPRS_OPERANDS)
						 : NULL);
	List *encoded = list_make1_int(keeping.calls_stable);

	if (keeping.verdict == SJ_REFUSE_VOLATILE ||
		!sj_params_are_announced(stmt, keeping.params))
		return NIL;

	for (int id = -1; (id = bms_next_member(keeping.params, id)) >= 0;)
		encoded = lappend_int(encoded, id);
	return encoded;
}

void
sj_let_joins_keep_rows(PlannedStmt *stmt, const PlannedStmt *stock)
{
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
	{
		CustomScan *join = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (sj_is_join_plan(lfirst(lc)))
			lfirst(list_nth_cell(join->custom_private, SJ_PRIVATE_KEEPING)) =
				list_make2(encode_keeping(stmt, stock, join, SJ_LEFT),
						   encode_keeping(stmt, stock, join, SJ_RIGHT));
	}
}
