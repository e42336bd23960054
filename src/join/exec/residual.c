/*
 * residual.c
 *		Testing the current left row against a key's right rows.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "join/exec/residual.h"

static bool
matches_pairwise(SjNode *node, const SjRightRows *rows)
{
	for (SjRightRow *row = rows->newest; row != NULL; row = row->next)
	{
		CHECK_FOR_INTERRUPTS();
		sj_tuple_unpack(&node->sides[SJ_RIGHT].tuple, sj_right_row(row));
		if (sj_residual_holds(node))
			return true;
	}
	return false;
}

/*
 * In "r.id <> id AND r.a < x + 1 AND ...", stock computes x + 1, which can
 * fail, only if some right row passes "r.id <> id".  Such earlier quals are the
 * guard.  If no witness of the whole key passes them, no right row can match.
 */
static bool
passes_guard(SjNode *node, SjRow *const *witnesses)
{
	for (int i = 0; i < node->summary.nwitnesses; i++)
	{
		if (witnesses[i] == NULL)
			continue;
		sj_tuple_unpack(&node->sides[SJ_RIGHT].tuple, witnesses[i]);
		if (ExecQual(node->search_guard, node->css.ss.ps.ps_ExprContext))
			return true;
	}
	return false;
}

/* How many steps pass for the current left row; SJ_NO_GAP if no row could. */
static inline int64
search_stairs(SjNode *node, const SjStairs *stairs)
{
	ExprContext *context = node->css.ss.ps.ps_ExprContext;
	MemoryContext old = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	Datum values[2] = {0};
	bool nulls[2] = {0};
	SjTuple operands = {.values = values, .nulls = nulls};
	SjPoint point;
	int64 npassing = SJ_NO_GAP;

	Assert(list_length(node->search_operands) <= (int) lengthof(values));
	for (int i = 0; i < list_length(node->search_operands); i++)
		values[i] = ExecEvalExpr(list_nth(node->search_operands, i), context,
								 &nulls[i]);

	if (node->search_is_varlena && !nulls[0])
		values[0] = PointerGetDatum(PG_DETOAST_DATUM(values[0]));

	point = sj_tuple_point(&node->search->left, &operands);
	if (!sj_point_is_null(point) || sj_search_has_open_ends(node->search))
		npassing = sj_steps_passing(node->search, stairs, point);
	MemoryContextSwitchTo(old);
	return npassing;
}

/*
 * Test an entry that keeps its right rows, sorting them on first use.  If they
 * are a sample and none matches, *gap is where a match may still be.
 */
bool
sj_matches_kept_row(SjNode *node, SjTable *table, SjEntry *entry, int *gap)
{
	SjRightRows *rows = sj_right_rows(entry);
	int64 npassing;

	*gap = SJ_NO_GAP;
	if (!rows->sorted)
	{
		if (node->join.strategy != SJ_RESIDUAL_SORTED ||
			rows->count <= SJ_FEW_ROWS)
			return matches_pairwise(node, rows);
		sj_sort_rows(node->search, table, entry, &node->sides[SJ_RIGHT].tuple);
	}

	sj_reset_scratch(node);
	if (node->search_guard != NULL &&
		!passes_guard(node, rows->stairs->overall))
		return false;

	npassing = search_stairs(node, rows->stairs);
	if (node->join.loaded.sampled)
		*gap = (int) npassing;
	return npassing > 0 &&
		   sj_matches_witness(node,
							  sj_step_witnesses(node->search, rows->stairs,
												(uint32) npassing - 1));
}
