/*
 * loop_lookup.c
 *		A lookup on the inner side of a nested loop that tests an equality.
 *
 * The planner picks such a loop when it expects about one row on either side.
 * The lookup leaves out only rows that the loop's join filter would reject, and
 * the loop still tests the others, so the kind of join does not matter.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "attach/lookup_keys.h"
#include "attach/loop_lookup.h"
#include "attach/plan_exprs.h"

/* To the lookup, the inner row is the one that it scans. */
static Node *
as_scanned_row(Node *node, void *unused)
{
	Node *copy = expression_tree_mutator(node, as_scanned_row, NULL);

	if (copy != NULL && IsA(copy, Var))
		((Var *) copy)->varno = INDEX_VAR;
	return copy;
}

static bool
reads_only(Node *expr, int side, int other_side)
{
	return sj_columns_in(expr, side) != NULL &&
		   sj_columns_in(expr, other_side) == NULL;
}

static SjLookupKey *
match_key(Expr *condition)
{
	SjNullPolicy nulls;
	const OpExpr *comparison = sj_comparison_in(condition, &nulls);

	if (comparison == NULL || sj_subplans_in((Node *) condition) != NIL)
		return NULL;

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		if (reads_only(list_nth(comparison->args, side), INNER_VAR,
					   OUTER_VAR) &&
			reads_only(list_nth(comparison->args, sj_other_side(side)),
					   OUTER_VAR, INNER_VAR))
			return sj_make_lookup_key(comparison, comparison->opno, side,
									  nulls);
	}
	return NULL;
}

/* Stock tests the first condition on every pair of rows, and no other. */
static List *
find_keys(const SjRerun *inner, NestLoop *loop)
{
	List *keys = NIL;
	ListCell *lc;

	foreach (lc, loop->join.joinqual)
	{
		SjLookupKey *key = match_key(lfirst(lc));
		bool hidden;

		if (key == NULL || list_length(keys) == SJ_MAX_LOOKUP_KEYS)
			continue;

		hidden = sj_rerun_sees_hidden_rows(inner, &loop->join.plan);
		if ((hidden && sj_key_hash_may_leak(key)) ||
			(foreach_current_index(lc) > 0 &&
			 !sj_rerun_is_harmless(inner, lfirst(lc), hidden)))
			continue;

		key->row_value = (Expr *) as_scanned_row((Node *) key->row_value, NULL);
		keys = lappend(keys, key);
	}
	return keys;
}

bool
sj_attach_loop_lookup(const SjRerun *inner, NestLoop *loop)
{
	Plan *plan = &loop->join.plan;
	Plan *input = innerPlan(plan);
	JoinType type = loop->join.jointype;
	SjLookupSpec spec = {.kind = SJ_LOOKUP_LOOP,
						 .copies_matter =
							 type != JOIN_SEMI && type != JOIN_ANTI,
						 .input_params = bms_copy(input->extParam),
						 .handed_param = -1};
	Bitmapset *columns = NULL;

	Assert(loop->nestParams == NIL);
	spec.keys = find_keys(inner, loop);
	if (spec.keys == NIL ||
		sj_rerun_has_effects(inner, (Node *) loop->join.joinqual) ||
		sj_rerun_gives_same_rows(inner, input) != SJ_ACCEPT)
		return false;

	sj_columns_read(plan, input, &columns);
	spec.columns = sj_column_numbers(columns, NULL);
	innerPlan(plan) = sj_wrap_in_lookup(inner, input, &spec);
	return true;
}
