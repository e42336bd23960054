/*
 * nested_loop.c
 *		A lookup on the inner side of a nested loop that tests an equality.
 *
 * The planner picks such a loop when it expects about one row on either side.
 * The lookup leaves out only rows that the loop's join filter would reject, and
 * the loop still tests the others, so the kind of join does not matter.
 *
 * Once it has all the inner rows, their keys can also sieve the outer table.
 */
#include "postgres.h"

#include "common/compat.h"
#include "lookup/plan/clauses.h"
#include "lookup/plan/nested_loop.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"
#include "plantree/params.h"

static bool
reads_only(Node *expr, int side, int other_side)
{
	return sj_columns_in(expr, side) != NULL &&
		   sj_columns_in(expr, other_side) == NULL;
}

static SjLookupKey *
match_key(const OpExpr *comparison, SjNullPolicy nulls)
{
	if (comparison == NULL || sj_subplans_in(comparison) != NIL)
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

/* Stock tests the first joinqual on every pair; later ones must not fail. */
static List *
find_keys(const SjLookupSite *inner, NestLoop *loop)
{
	List *keys = NIL;
	ListCell *lc;

	foreach (lc, loop->join.joinqual)
	{
		SjNullPolicy nulls;
		const OpExpr *comparison = sj_comparison_in(lfirst(lc), &nulls);
		SjLookupKey *key = match_key(comparison, nulls);
		bool hidden;

		if (key == NULL || list_length(keys) == SJ_MAX_LOOKUP_KEYS)
			continue;

		hidden = sj_plan_sees_hidden_rows(inner->stmt, &loop->join.plan);
		if ((hidden && key->may_leak) ||
			(foreach_current_index(lc) > 0 &&
			 !sj_key_may_go_first(inner, key, comparison, hidden)))
			continue;

		key->row_value = sj_as_scanned_row(key->row_value);
		keys = lappend(keys, key);
	}
	return keys;
}

/* The key by which the outer table's pages may be filtered, or -1. */
static int
choose_filter_key(const SjLookupSite *inner, NestLoop *loop, List *keys)
{
	Plan *outer = outerPlan(loop);
	JoinType type = loop->join.jointype;
	ListCell *lc;

	if ((type != JOIN_INNER && type != JOIN_SEMI) || !IsA(outer, SeqScan) ||
		sj_judge_site(inner, outer, NULL).verdict != SJ_ACCEPT ||
		sj_skipping_shows(inner->stmt,
						  list_make2(outer->qual, outer->targetlist)))
		return -1;

	foreach (lc, keys)
	{
		const SjLookupKey *key = lfirst(lc);
		SjLookupKey reversed = sj_reverse_loop_key(key, outer);

		if (key->nulls == SJ_NULL_MATCHES_NOTHING &&
			sj_lookup_key_column(key) != NULL &&
			sj_lookup_key_column(&reversed) != NULL &&
			sj_key_kind(key->opno, key->collation) != SJ_KIND_OTHER)
			return foreach_current_index(lc);
	}
	return -1;
}

bool
sj_attach_loop_lookup(const SjLookupSite *inner, NestLoop *loop)
{
	Plan *plan = &loop->join.plan;
	Plan *input = innerPlan(plan);
	JoinType type = loop->join.jointype;
	SjLookupSpec spec = {.kind = SJ_LOOKUP_LOOP,
						 .copies_matter =
							 type != JOIN_SEMI && type != JOIN_ANTI,
						 .handed_param = -1,
						 .filter_key = -1};
	Bitmapset *columns = NULL;
	SjKeeping keeping;

	Assert(loop->nestParams == NIL);
	spec.keys = find_keys(inner, loop);
	if (spec.keys == NIL)
		return false;
	keeping = sj_judge_site(inner, input, (Node *) loop->join.joinqual);
	if (keeping.verdict != SJ_ACCEPT)
		return false;

	spec.input_params = sj_params_below(inner->stmt, input);
	if (spec.input_params == NULL && !keeping.calls_stable)
		spec.filter_key = choose_filter_key(inner, loop, spec.keys);
	sj_columns_read(plan, input, &columns);
	spec.columns = sj_column_numbers(columns, NULL);
	innerPlan(plan) = sj_wrap_in_lookup(inner, input, &keeping, &spec);
	return true;
}
