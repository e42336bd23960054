/*
 * nested_loop.c
 *		A lookup on the inner side of a nested loop that tests an equality.
 *
 * The planner picks such a loop when it expects about one row on either side.
 * The lookup leaves out only rows that the loop's join filter would reject, and
 * the loop still tests the others, so the kind of join does not matter.
 *
 * Once it has all the inner rows, their keys can also filter the outer side.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "common/compat.h"
#include "filter/plan/route.h"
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

/* Choose a key by which the outer side is filtered, if there is one. */
static void
route_outer_filter(const SjLookupSite *inner, NestLoop *loop,
				   SjLookupSpec *spec)
{
	ListCell *lc;

	if (!sj_drops_unmatched_outer_rows(loop->join.jointype))
		return;
	foreach (lc, spec->keys)
	{
		const SjLookupKey *key = lfirst(lc);
		const Var *column = sj_plain_var((Node *) key->outer_value);
		SjRouteRequest request = {.stmt = inner->stmt,
								  .join = inner->visit.parent,
								  .built_from = key->row_side,
								  .opno = key->opno,
								  .collation = key->collation,
								  .reach = SJ_REACH_ROWS};

		request.types[key->row_side] = exprType((Node *) key->row_value);
		request.types[sj_other_side(key->row_side)] =
			exprType((Node *) key->outer_value);
		if (key->nulls == SJ_NULL_MATCHES_NOTHING && column != NULL &&
			sj_lookup_key_column(key) != NULL &&
			sj_key_kind(key->opno, key->collation) != SJ_KIND_OTHER &&
			sj_route_filter(&request, outerPlan(loop), column->varattno,
							&spec->outer_route) == SJ_ACCEPT)
		{
			spec->filter_key = foreach_current_index(lc);
			return;
		}
	}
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
		route_outer_filter(inner, loop, &spec);
	sj_columns_read(plan, input, &columns);
	spec.columns = sj_column_numbers(columns, NULL);
	innerPlan(plan) = sj_wrap_in_lookup(inner, input, &keeping, &spec);
	return true;
}
