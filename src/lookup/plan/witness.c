/*
 * witness.c
 *		Where one row of each key can stand for the others.
 *
 *		EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.v)
 *		(SELECT max(v) FROM r WHERE r.k = l.k)
 *		(SELECT id FROM r WHERE r.k = l.k ORDER BY v DESC LIMIT 1)
 *
 * Each needs only the row with the greatest v.  A row gives way only to one
 * that has the same bytes in all columns that other quals read, and so passes
 * those whenever it does.  Rows that tie are all kept if the parent could tell
 * them apart, so that it picks the one that it picks in stock's plan.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/syscache.h"

#include "common/compat.h"
#include "common/finder.h"
#include "lookup/plan/clauses.h"
#include "lookup/plan/like_scans.h"
#include "lookup/plan/witness.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"

/*
 * Under EXISTS, "column > x" needs only the greatest value of each key, if no
 * other qual reads that column.
 */
static void
witness_for_exists(SjScanMatch *match)
{
	List *quals = match->spec.probe_qual;
	Bitmapset *seen = NULL;
	Bitmapset *shared = NULL;
	ListCell *lc;

	foreach (lc, quals)
	{
		Bitmapset *columns = sj_columns_in(lfirst(lc), SJ_ANY_VARNO);

		CHECK_FOR_INTERRUPTS();
		shared = bms_join(shared, bms_intersect(seen, columns));
		seen = bms_join(seen, columns);
	}
	foreach (lc, quals)
	{
		SjNullPolicy nulls;
		const OpExpr *comparison = sj_comparison_in(lfirst(lc), &nulls);
		SjSideId side;

		if (comparison != NULL && nulls == SJ_NULL_MATCHES_NOTHING &&
			sj_find_row_side(match, comparison, &side) &&
			!bms_overlap(sj_columns_in(lfirst(lc), SJ_ANY_VARNO), shared) &&
			sj_choose_witness(&match->spec, comparison, side,
							  list_nth(comparison->args, side), true))
			return;
	}
}

/* The min() or max() that a call is, if any. */
static SjPick
pick_of_call(const Aggref *call)
{
	HeapTuple tuple;
	Var *column;
	Oid order;

	if (call->aggfnoid >= FirstGenbkiObjectId || call->aggfilter != NULL ||
		list_length(call->args) != 1 ||
		(column = sj_plain_var(
			 (Node *) linitial_node(TargetEntry, call->args)->expr)) == NULL)
		return (SjPick){0};

	tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	order = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop;
	ReleaseSysCache(tuple);
	return (SjPick){order, column->varattno, call->inputcollid};
}

static bool
picks_otherwise(Node *node, SjFinder *finder)
{
	SjPick *all = finder->arg;
	SjPick pick;

	if (!IsA(node, Aggref))
		return false;
	pick = pick_of_call((Aggref *) node);
	if (!OidIsValid(all->order))
		*all = pick;
	return !OidIsValid(pick.order) || pick.order != all->order ||
		   pick.column != all->column || pick.collation != all->collation;
}

/* A Result between a Limit and a Sort only projects. */
static bool
only_first_row_is_read(const SjVisit *visit)
{
	const Limit *limit;
	const Const *count;

	while (visit->parent != NULL && IsA(visit->parent->plan, Result) &&
		   visit->parent->plan->qual == NIL)
		visit = visit->parent;
	if (visit->parent == NULL || !IsA(visit->parent->plan, Limit))
		return false;

	limit = (const Limit *) visit->parent->plan;
	count = (const Const *) limit->limitCount;
	return limit->limitOffset == NULL &&
		   limit->limitOption == LIMIT_OPTION_COUNT && count != NULL &&
		   IsA(count, Const) && !count->constisnull &&
		   DatumGetInt64(count->constvalue) == 1;
}

/* By which of the scan's output columns is one row picked from each run? */
static SjPick
find_pick(const SjScanMatch *match)
{
	const SjVisit *visit = &match->site->visit;
	Plan *parent = visit->parent != NULL ? visit->parent->plan : NULL;
	SjPick pick = {0};

	if (parent == NULL)
		return pick;
	if (sj_is_plain_aggregate(parent))
		return sj_find_in_expr(list_make2(parent->targetlist, parent->qual),
							   picks_otherwise, &pick)
				   ? (SjPick){0}
				   : pick;
	if (IsA(parent, Sort) && only_first_row_is_read(visit->parent))
		return (SjPick){((Sort *) parent)->sortOperators[0],
						((Sort *) parent)->sortColIdx[0],
						((Sort *) parent)->collations[0]};
	if (match->spec.order == SJ_ORDER_UNKNOWN && only_first_row_is_read(visit))
		return sj_order_of_scans(match->stmt, match->scan);
	return pick;
}

static void
witness_for_pick(SjScanMatch *match)
{
	SjLookupSpec *spec = &match->spec;
	SjPick pick = find_pick(match);
	Expr *value;

	if (!OidIsValid(pick.order))
		return;
	value = list_nth_node(TargetEntry, match->tlist, pick.column - 1)->expr;
	if (bms_overlap(sj_columns_in(value, SJ_ANY_VARNO),
					sj_columns_in(spec->probe_qual, SJ_ANY_VARNO)) ||
		sj_needs_plan_state((Node *) match->tlist) ||
		sj_skipping_shows(match->stmt, match->tlist) ||
		!sj_choose_witness(spec,
						   (OpExpr *) make_opclause(pick.order, BOOLOID, false,
													value, value, InvalidOid,
													pick.collation),
						   SJ_LEFT, value, true))
		return;

	spec->witness_output = pick.column;
	spec->picks_nulls = !IsA(match->site->visit.parent->plan, Agg);
	spec->copies_matter = false;
}

/* Call once the keys are known.  Also says whether any output is needed. */
void
sj_find_witness(SjScanMatch *match)
{
	SjLookupSpec *spec = &match->spec;

	spec->output_is_unused = match->site->visit.only_tested &&
							 !sj_expr_can_fail(match->stmt, match->tlist) &&
							 !sj_skipping_shows(match->stmt, match->tlist);
	if (spec->probes_with_whole_qual || spec->key_is_list)
		return;
	if (spec->output_is_unused)
		witness_for_exists(match);
	else if (spec->keys != NIL)
		witness_for_pick(match);
}
