/*
 * attach.c
 *		Gives the joins of a finished plan their key filters.
 *
 *		SELECT ... FROM sales JOIN items USING (item) WHERE items.red
 *
 * runs as if it also said "AND sales.item IN (SELECT item FROM items WHERE
 * red)" at the scan of sales.  Each column of a key has a filter of its own,
 * since the columns may come from different tables.
 *
 * No choice of the planner changes.  A hash join gets a collector under its
 * Hash, and our own join is told where its filters apply.  Any join whose outer
 * keys are known early, or can be read ahead, also filters its inner side by
 * those.  The index scans below a merge join seek to the other side's key.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "common/decision.h"
#include "filter/plan/ahead.h"
#include "filter/plan/attach.h"
#include "filter/plan/probed.h"
#include "filter/plan/route.h"
#include "filter/plan/source.h"
#include "nodes/filter.h"
#include "nodes/join.h"
#include "plantree/hazards.h"
#include "plantree/memo.h"
#include "plantree/node_traits.h"
#include "plantree/scan_notes.h"
#include "plantree/visits.h"
#include "plantree/walk.h"

/* Further columns of a key seldom reject a row that these have passed. */
#define MAX_FILTERS 3

/* A filter costs some microseconds to set up, and saves 20 ns or more a row. */
#define MIN_TESTED_ROWS 2000

/* A key that is not a column is computed again; this many operators of it. */
#define MAX_KEY_OPERATORS 4

/* A side of a merge join that has so many times the rows of the other. */
#define MIN_ROWS_PER_KEY 8

/*
 * What a hash table may cost if it could be needless: about 1 ms, or a share of
 * an outer side that no condition can leave empty.
 */
#define BUILD_FIRST_COST 250
#define BUILD_FIRST_SHARE 0.1

typedef struct FilterPass
{
	PlannedStmt *stmt;
	SjMode mode;	  /* of join_filter */
	SjMode keys_mode; /* of keys_to_index */

	/* Of the current join's filters so far: */
	bool has_use;
	bool filters_inner_side;
	bool read_ahead[SJ_NUM_SIDES];
} FilterPass;

static bool
is_forced(const FilterPass *pass)
{
	return pass->mode == SJ_MODE_FORCE || pass->keys_mode == SJ_MODE_FORCE;
}

static SjRouteRequest
make_request(const FilterPass *pass, const SjVisit *join, SjSideId built_from,
			 SjReach reach)
{
	return (SjRouteRequest){.stmt = pass->stmt,
							.join = join,
							.built_from = built_from,
							.reach = reach,
							.only_uses = pass->mode == SJ_MODE_OFF &&
										 !sj_is_join_plan(join->plan)};
}

static void
filter_own_join(FilterPass *pass, const SjVisit *visit)
{
	CustomScan *join = (CustomScan *) visit->plan;
	SjJoinSpec spec = sj_decode_join(join);
	SjReach reach = sj_right_filter_reach(
		list_nth(join->custom_exprs, SJ_EXPRS_NULL_AWARE_KEYS) != NIL);

	if (!(spec.flags & SJ_FLAG_BUILD_LEFT))
		return;

	for (int i = 0; i < Min(list_length(spec.keys), MAX_FILTERS); i++)
	{
		const SjJoinKeySpec *key = list_nth(spec.keys, i);
		int column =
			list_nth_int(spec.sides[SJ_RIGHT].columns, key->columns[SJ_RIGHT]);
		SjRouteRequest request = make_request(pass, visit, SJ_LEFT, reach);
		SjFilterSpec *filter = palloc0(sizeof(SjFilterSpec));

		request.opno = key->opno;
		request.collation = key->collation;
		request.types[SJ_LEFT] = key->types[SJ_LEFT];
		request.types[SJ_RIGHT] = key->types[SJ_RIGHT];
		request.nulls_match = key->nulls != SJ_NULL_MATCHES_NOTHING;
		if (spec.flags & SJ_FLAG_FILTER_RIGHT)
			sj_route_filter(&request, lsecond(join->custom_plans),
							(AttrNumber) (column + 1), filter);
		pass->has_use |= filter->has_uses;
		spec.filters = lappend(spec.filters, filter);
	}
	join->custom_private = sj_encode_join(&spec);
}

/* A clause of one of core's joins has the outer operand first. */
static void
use_clause(SjRouteRequest *request, const OpExpr *clause)
{
	request->opno = clause->opno;
	request->collation = clause->inputcollid;
	request->types[SJ_LEFT] = exprType(linitial(clause->args));
	request->types[SJ_RIGHT] = exprType(lsecond(clause->args));
}

/*
 * The Hash computes a key only if those before it are not NULL.  The caller has
 * ruled out side effects.
 */
static bool
may_compute_again(const PlannedStmt *stmt, Node *key, bool first)
{
	QualCost cost;

	if (contain_subplans(key) || (!first && sj_expr_can_fail(stmt, key)))
		return false;

	cost_qual_eval_node(&cost, key, NULL);
	return cost.per_tuple <= MAX_KEY_OPERATORS * cpu_operator_cost;
}

/* The filters that one collector is to make. */
typedef struct NewCollector
{
	Plan *reader;  /* its parent */
	double unread; /* the share of the filtered rows that is never reached */
	List *filters;
	List *keys;
	bool on_inner_side; /* of the reader, and not as its outer input */
} NewCollector;

static Plan **
collected_input(const NewCollector *collection)
{
	return collection->on_inner_side ? &innerPlan(collection->reader)
									 : &outerPlan(collection->reader);
}

/* Is it a scan that returns every row, as far as the planner knows? */
static bool
is_whole_table(const FilterPass *pass, Plan *plan)
{
	const SjScanNote *note = sj_scan_note(pass->stmt, sj_scanned_relid(plan));

	return note != NULL && note->rel->baserestrictinfo == NIL;
}

static bool
may_drop_rows(Plan *plan, const void *pass)
{
	return sj_scanned_relid(plan) != 0
			   ? !is_whole_table(pass, plan)
			   : plan->qual != NIL || innerPlan(plan) != NULL ||
					 IsA(plan, CustomScan) || IsA(plan, Result);
}

/*
 * If the outer side is empty, stock may never build its table.  Building it
 * first must then do no harm, and not take away the outer keys' chance.
 */
static bool
may_build_first(const FilterPass *pass, Plan *join)
{
	Cost cost = innerPlan(join)->total_cost;

	return !pass->filters_inner_side &&
		   (cost <= BUILD_FIRST_COST ||
			(cost <= outerPlan(join)->total_cost * BUILD_FIRST_SHARE &&
			 sj_find_in_plan(outerPlan(join), may_drop_rows, pass) == NULL)) &&
		   sj_may_start_early(pass->stmt, innerPlan(join));
}

/* Make a filter of a key in the reader's input, for a column of the target. */
static SjVerdict
collect_key(FilterPass *pass, SjRouteRequest *request, NewCollector *collection,
			Node *key, const Var *target)
{
	Plan *join = request->join->plan;
	SjVerdict verdict;
	SjFilterSpec *filter = palloc(sizeof(SjFilterSpec));

	request->even_next_to_join =
		pass->mode == SJ_MODE_FORCE ||
		sj_key_kind(request->opno, request->collation) == SJ_KIND_INTEGER;
	request->min_rows =
		Max(MIN_TESTED_ROWS, (*collected_input(collection))->plan_rows /
								 Max(1 - collection->unread, DBL_EPSILON));

	verdict = sj_route_filter(
		request, target->varno == OUTER_VAR ? outerPlan(join) : innerPlan(join),
		target->varattno, filter);
	if (verdict != SJ_ACCEPT)
		return verdict;

	filter->builds_first = filter->builds_first && IsA(join, HashJoin) &&
						   request->built_from == SJ_RIGHT &&
						   may_build_first(pass, join);
	pass->has_use |= filter->has_uses;
	pass->filters_inner_side |= request->built_from == SJ_LEFT;
	pass->read_ahead[request->built_from] |=
		request->collecting != SJ_COLLECT_IN_PASSING;
	collection->filters = lappend(collection->filters, filter);
	collection->keys = lappend(collection->keys, copyObject(key));
	return SJ_ACCEPT;
}

static void
add_collector(const FilterPass *pass, const NewCollector *collection)
{
	CustomScan *collector;

	if (collection->filters == NIL)
		return;

	collector = sj_insert_filter_node(pass->stmt, collection->reader,
									  collected_input(collection),
									  &sj_collector_methods);
	collector->scan.plan.parallel_aware = collection->reader->parallel_aware;
	collector->custom_private = sj_encode_filters(collection->filters);
	collector->custom_exprs = collection->keys;
}

static SjVerdict
collect_hashed_key(FilterPass *pass, const SjVisit *visit, int position,
				   NewCollector *collection)
{
	HashJoin *join = (HashJoin *) visit->plan;
	Var *outer = sj_plain_var(list_nth(join->hashkeys, position));
	Node *key = list_nth(castNode(Hash, innerPlan(join))->hashkeys, position);
	SjRouteRequest request = make_request(
		pass, visit, SJ_RIGHT, sj_hash_join_filter_reach(visit->once));

	use_clause(&request, list_nth(join->hashclauses, position));
	if (sj_plain_var(key) != NULL)
		key = (Node *) sj_plain_var(key);
	else if (!may_compute_again(pass->stmt, key, position == 0))
		return SJ_REFUSE_COMPUTED_KEY;
	if (outer == NULL)
		return SJ_REFUSE_COMPUTED_KEY;
	return collect_key(pass, &request, collection, key, outer);
}

/*
 * The join also evaluates its clauses on rows whose hash values merely collide,
 * so a filter could spare a volatile clause some calls.
 */
static SjVerdict
filter_outer_side(FilterPass *pass, const SjVisit *visit)
{
	HashJoin *join = (HashJoin *) visit->plan;
	NewCollector collection = {innerPlan(join), 1 - visit->fraction};
	SjVerdict verdict = SJ_ACCEPT;

	if (sj_skipping_shows(pass->stmt, join->hashclauses))
		return SJ_REFUSE_VOLATILE;

	for (int i = 0; i < list_length(join->hashkeys) &&
					list_length(collection.filters) < MAX_FILTERS;
		 i++)
		verdict = collect_hashed_key(pass, visit, i, &collection);

	add_collector(pass, &collection);
	return collection.filters != NIL ? SJ_ACCEPT : verdict;
}

/* A join's equalities of two columns, each with the outer one first. */
static List *
column_equalities(Join *join)
{
	List *equalities = NIL;
	ListCell *lc;

	foreach (lc, IsA(join, HashJoin)	? ((HashJoin *) join)->hashclauses
				 : IsA(join, MergeJoin) ? ((MergeJoin *) join)->mergeclauses
										: join->joinqual)
	{
		OpExpr *clause = lfirst(lc);
		Var *first;
		Var *second;

		if (!IsA(clause, OpExpr) || list_length(clause->args) != 2)
			continue;
		first = sj_plain_var(linitial(clause->args));
		second = sj_plain_var(lsecond(clause->args));
		if (first == NULL || second == NULL || first->varno == second->varno)
			continue;
		if (IsA(join, NestLoop) &&
			(!op_hashjoinable(clause->opno, first->vartype) ||
			 !op_strict(clause->opno) ||
			 !OidIsValid(get_commutator(clause->opno))))
			continue;
		if (first->varno == INNER_VAR)
		{
			clause = copyObject(clause);
			CommuteOpExpr(clause);
		}
		equalities = lappend(equalities, clause);
	}
	return equalities;
}

/* Each column of the key may be collected at another node. */
static bool
collect_outer_keys(FilterPass *pass, SjRouteRequest *request)
{
	Join *join = (Join *) request->join->plan;
	NewCollector collection = {0};
	int nfilters = 0;
	ListCell *lc;

	foreach (lc, column_equalities(join))
	{
		OpExpr *clause = lfirst(lc);
		Var *outer = sj_plain_var(linitial(clause->args));
		SjCollectorPlace source = {&join->plan, outer};

		use_clause(request, clause);
		if (request->collecting == SJ_COLLECT_IN_PASSING)
			source = sj_find_source(request, outerPlan(join), outer);
		if (source.reader == NULL || nfilters == MAX_FILTERS)
			continue;

		if (source.reader != collection.reader)
		{
			add_collector(pass, &collection);
			collection = (NewCollector){source.reader};
		}
		nfilters +=
			collect_key(pass, request, &collection, (Node *) source.column,
						sj_plain_var(lsecond(clause->args))) == SJ_ACCEPT;
	}
	add_collector(pass, &collection);
	return nfilters > 0;
}

/*
 * Filter a join's inner side by its outer keys.  A join whose inner side the
 * filter empties may leave its outer side unread, so neither side may have a
 * side effect.
 */
static bool
filter_inner_side(FilterPass *pass, const SjVisit *visit)
{
	Join *join = (Join *) visit->plan;
	SjRouteRequest passing =
		make_request(pass, visit, SJ_LEFT, SJ_REACH_WORKERS);
	SjRouteRequest ahead = passing;
	bool may_read_ahead;

	if (sj_skipping_rows_shows(pass->stmt, &join->plan))
		return false;

	may_read_ahead = sj_may_read_outer_side_ahead(&ahead);
	if (may_read_ahead && !ahead.needs_use)
		return collect_outer_keys(pass, &ahead);
	return (!IsA(join, NestLoop) && sj_reads_outer_row_first(join) &&
			collect_outer_keys(pass, &passing)) ||
		   (may_read_ahead && collect_outer_keys(pass, &ahead));
}

/*
 * A merge join begins with its outer side.  If that sorts many rows first, the
 * few inner rows are read ahead, below the node that keeps the join's marks.
 */
static bool
filter_merged_outer_side(FilterPass *pass, const SjVisit *visit)
{
	MergeJoin *join = (MergeJoin *) visit->plan;
	Plan *inner = innerPlan(join);
	bool keeps_rows = IsA(inner, Sort) || IsA(inner, Material);
	SjRouteRequest request =
		make_request(pass, visit, SJ_RIGHT, SJ_REACH_WORKERS);
	NewCollector collection = {keeps_rows ? inner : visit->plan,
							   .on_inner_side = !keeps_rows};
	ListCell *lc;

	if (pass->keys_mode == SJ_MODE_OFF || !visit->once ||
		!sj_drops_unmatched_outer_rows(join->join.jointype) ||
		!(keeps_rows || join->skip_mark_restore) ||
		!sj_may_read_inner_side_ahead(&request))
		return false;

	foreach (lc, column_equalities(&join->join))
	{
		OpExpr *clause = lfirst(lc);
		Var *key = copyObject(sj_plain_var(lsecond(clause->args)));

		/* Neither a Sort nor a Material projects. */
		key->varno = OUTER_VAR;
		use_clause(&request, clause);
		if (list_length(collection.filters) < MAX_FILTERS)
			collect_key(pass, &request, &collection, (Node *) key,
						sj_plain_var(linitial(clause->args)));
	}
	add_collector(pass, &collection);
	return collection.filters != NIL;
}

static void
put_collector_above(const FilterPass *pass, const SjVisit *join, List *filters)
{
	CustomScan *collector = sj_wrap_plan(join->plan, &sj_collector_methods,
										 sj_new_node_id(pass->stmt));

	collector->custom_private = sj_encode_filters(filters);
	*join->slot = &collector->scan.plan;
}

/* Filter a nested loop's outer side by the keys that its probes can find. */
static bool
filter_by_probed_table(FilterPass *pass, const SjVisit *visit)
{
	SjRouteRequest request = make_request(
		pass, visit, SJ_RIGHT, sj_hash_join_filter_reach(visit->once));
	SjFilterSpec *filter = palloc(sizeof(SjFilterSpec));
	SjProbe probe;

	if (*visit->slot != visit->plan ||
		!sj_find_probe(pass->stmt, visit, is_forced(pass), &probe) ||
		sj_skipping_rows_shows(pass->stmt, visit->plan))
		return false;

	request.opno = probe.opno;
	request.collation = probe.collation;
	request.types[SJ_LEFT] = probe.outer->vartype;
	request.types[SJ_RIGHT] = probe.inner_type;
	request.collecting = SJ_COLLECT_FROM_TABLE;
	request.even_next_to_join = true;
	request.min_rows = MIN_TESTED_ROWS;
	if (sj_route_filter(&request, outerPlan(visit->plan), probe.outer->varattno,
						filter) != SJ_ACCEPT)
		return false;

	filter->table = probe.table;
	put_collector_above(pass, visit, list_make1(filter));
	pass->has_use |= filter->has_uses;
	return true;
}

/*
 * Let each side seek to the other's key.  A whole table that is not much
 * smaller seldom has the gaps for that.  While a side is read ahead, the other
 * is in the middle of a row, and has no current key.
 */
static void
follow_merge(FilterPass *pass, const SjVisit *visit)
{
	MergeJoin *join = (MergeJoin *) visit->plan;
	OpExpr *clause = linitial(column_equalities(&join->join));
	Plan *inputs[SJ_NUM_SIDES] = {outerPlan(join), innerPlan(join)};
	bool drops[SJ_NUM_SIDES] = {
		sj_drops_unmatched_outer_rows(join->join.jointype),
		sj_drops_unmatched_inner_rows(join->join.jointype)};
	List *filters = NIL;

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		SjSideId other = sj_other_side(side);
		SjRouteRequest request =
			make_request(pass, visit, other, SJ_REACH_GROUPS);
		SjFilterSpec *filter = palloc(sizeof(SjFilterSpec));

		use_clause(&request, clause);
		request.collecting = SJ_FOLLOW_MERGE;
		request.only_uses = true;
		if (drops[side] && !pass->read_ahead[side] &&
			(pass->keys_mode == SJ_MODE_FORCE || visit->limited ||
			 !is_whole_table(pass, inputs[other]) ||
			 inputs[other]->plan_rows * MIN_ROWS_PER_KEY <
				 inputs[side]->plan_rows) &&
			sj_route_filter(
				&request, inputs[side],
				sj_plain_var(list_nth(clause->args, side))->varattno,
				filter) == SJ_ACCEPT)
			filters = lappend(filters, filter);
	}
	if (filters == NIL)
		return;

	put_collector_above(pass, visit, filters);
	pass->has_use = true;
}

static bool
may_follow_merge(const FilterPass *pass, const SjVisit *visit)
{
	MergeJoin *join = (MergeJoin *) visit->plan;

	return IsA(join, MergeJoin) && pass->keys_mode != SJ_MODE_OFF &&
		   visit->once && *visit->slot == visit->plan &&
		   join->mergeclauses != NIL &&
		   list_member_ptr(column_equalities(&join->join),
						   linitial(join->mergeclauses)) &&
		   !sj_skipping_rows_shows(pass->stmt, visit->plan);
}

static const char *
name_input(const PlannedStmt *stmt, Plan *plan)
{
	const char *name = sj_first_table_name(stmt, plan);

	return name != NULL ? quote_identifier(name) : "a subquery";
}

static void
decide(const FilterPass *pass, Plan *join, SjFeature feature, SjVerdict verdict,
	   const char *success)
{
	List *inputs = sj_plan_children(join);

	if (!sj_log_active())
		sj_count_verdict(feature, verdict);
	else
		sj_decide(feature, verdict, "%s of %s to %s: %s",
				  IsA(join, HashJoin)	 ? "hash join"
				  : IsA(join, MergeJoin) ? "merge join"
				  : IsA(join, NestLoop)	 ? "nested loop"
										 : "join",
				  name_input(pass->stmt, linitial(inputs)),
				  name_input(pass->stmt, lsecond(inputs)),
				  verdict == SJ_ACCEPT ? success : sj_reason_text(verdict));
}

static void
decide_filter(const FilterPass *pass, Plan *join, SjVerdict verdict,
			  const char *success)
{
	if (pass->mode != SJ_MODE_OFF)
		decide(pass, join, SJ_JOIN_FILTER, verdict, success);
}

/*
 * Scanning a row costs at least cpu_tuple_cost, so a cheap input has too few.
 * That test spares a short statement all the others.
 */
static bool
may_be_large(const FilterPass *pass, const Plan *input)
{
	return is_forced(pass) ||
		   input->total_cost >= MIN_TESTED_ROWS * cpu_tuple_cost;
}

/*
 * A Parallel Hash Join filters no inner side: its table serves all
 * participants, and each of them knows only its own outer keys.
 */
static void
filter_core_join(FilterPass *pass, const SjVisit *visit)
{
	Join *join = (Join *) visit->plan;
	Plan *plan = visit->plan;

	if (IsA(join, NestLoop) && ((NestLoop *) join)->nestParams != NIL)
	{
		if (sj_drops_unmatched_outer_rows(join->jointype) &&
			may_be_large(pass, outerPlan(join)) &&
			filter_by_probed_table(pass, visit))
			decide_filter(pass, plan, SJ_ACCEPT,
						  "the probed table's keys filter the outer side");
		return;
	}

	/* Two sides that are both read ahead would each wait for the other. */
	if (IsA(join, MergeJoin) && may_be_large(pass, outerPlan(join)) &&
		filter_merged_outer_side(pass, visit))
		decide_filter(pass, plan, SJ_ACCEPT,
					  "the inner keys filter the outer side");
	else if (visit->once && !plan->parallel_aware &&
			 sj_drops_unmatched_inner_rows(join->jointype) &&
			 may_be_large(pass, innerPlan(join)) &&
			 filter_inner_side(pass, visit))
		decide_filter(pass, plan, SJ_ACCEPT,
					  "the outer keys filter the inner side");

	if (IsA(join, HashJoin) && sj_drops_unmatched_outer_rows(join->jointype) &&
		may_be_large(pass, outerPlan(join)))
		decide_filter(pass, plan, filter_outer_side(pass, visit),
					  "the hashed keys filter the outer side");

	if (may_be_large(pass, plan) && may_follow_merge(pass, visit))
		follow_merge(pass, visit);
}

/* Lower joins go first, so that the routes of higher ones see their nodes. */
void
sj_attach_filters(PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, sj_plan_visits(stmt))
	{
		const SjVisit *visit = lfirst(lc);
		FilterPass pass = {stmt, sj_feature_mode(SJ_JOIN_FILTER),
						   sj_feature_mode(SJ_KEYS_TO_INDEX)};

		CHECK_FOR_INTERRUPTS();
		if (sj_is_join_plan(visit->plan))
			filter_own_join(&pass, visit);
		else if (sj_is_core_join(visit->plan) &&
				 (pass.mode != SJ_MODE_OFF || pass.keys_mode != SJ_MODE_OFF))
			filter_core_join(&pass, visit);
		if (pass.has_use)
			decide(&pass, visit->plan, SJ_KEYS_TO_INDEX, SJ_ACCEPT,
				   "if its keys are few, they go to partitions, an index or a "
				   "shard");
	}
}
