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
 * Hash, and our own join is told where its filters apply.  A hash or merge join
 * whose outer keys are known early also filters its inner side by those.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"

#include "common/compat.h"
#include "common/decision.h"
#include "filter/plan/attach.h"
#include "filter/plan/route.h"
#include "filter/plan/source.h"
#include "nodes/filter.h"
#include "nodes/join.h"
#include "plantree/exprs.h"
#include "plantree/keeping.h"
#include "plantree/node_traits.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

#define MAX_FILTERS 3

/* A filter costs some microseconds to set up, and saves 20 ns or more a row. */
#define MIN_TESTED_ROWS 2000

/* A key that is not a column is computed again; this many operators of it. */
#define MAX_KEY_OPERATORS 4

#define NEARLY_ALL 0.9

typedef struct SjAttaching
{
	PlannedStmt *stmt;
	SjMode mode;
	SjHazards hazards;
	int next_node_id; /* zero until it is needed */
	Bitmapset *initplans;
	Bitmapset *tests; /* those of them that are an EXISTS */
} SjAttaching;

static SjRouteRequest
make_request(SjAttaching *state, const SjReading *join, SjSideId built_from,
			 SjReach reach)
{
	if (state->next_node_id == 0)
		state->next_node_id = sj_unused_node_id(state->stmt);
	return (SjRouteRequest){.hazards = &state->hazards,
							.next_node_id = &state->next_node_id,
							.join = join,
							.built_from = built_from,
							.reach = reach};
}

static void
filter_own_join(SjAttaching *state, const SjReading *reading)
{
	CustomScan *join = (CustomScan *) reading->plan;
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
		SjRouteRequest request = make_request(state, reading, SJ_LEFT, reach);
		SjFilterSpec *filter = palloc0(sizeof(SjFilterSpec));

		request.opno = key->opno;
		request.collation = key->collation;
		request.types[SJ_LEFT] = key->types[SJ_LEFT];
		request.types[SJ_RIGHT] = key->types[SJ_RIGHT];
		if (spec.flags & SJ_FLAG_FILTER_RIGHT)
			sj_route_filter(&request, lsecond(join->custom_plans),
							(AttrNumber) (column + 1), filter);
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
may_compute_again(SjHazards *hazards, Node *key, bool first)
{
	QualCost cost;

	if (contain_subplans(key) || (!first && sj_expr_can_fail(hazards, key)))
		return false;

	cost_qual_eval_node(&cost, key, NULL);
	return cost.per_tuple <= MAX_KEY_OPERATORS * cpu_operator_cost;
}

/* The filters that one collector is to make. */
typedef struct SjCollection
{
	Plan *reader;  /* its parent */
	double unread; /* the share of the filtered rows that is never reached */
	List *filters;
	List *keys;
} SjCollection;

/* Make a filter of a key in the reader's input, for a column of the target. */
static SjVerdict
collect_key(const SjAttaching *state, SjRouteRequest *request,
			SjCollection *collection, Node *key, const Var *target)
{
	Plan *join = request->join->plan;
	SjVerdict verdict;
	SjFilterSpec *filter = palloc(sizeof(SjFilterSpec));

	request->even_next_to_join =
		state->mode == SJ_MODE_FORCE ||
		sj_key_kind(request->opno, request->collation) == SJ_KIND_INTEGER;
	if (state->mode != SJ_MODE_FORCE)
		request->min_rows =
			Max(MIN_TESTED_ROWS, outerPlan(collection->reader)->plan_rows /
									 Max(1 - collection->unread, DBL_EPSILON));

	verdict = sj_route_filter(
		request, target->varno == OUTER_VAR ? outerPlan(join) : innerPlan(join),
		target->varattno, filter);
	if (verdict != SJ_ACCEPT)
		return verdict;

	collection->filters = lappend(collection->filters, filter);
	collection->keys = lappend(collection->keys, copyObject(key));
	return SJ_ACCEPT;
}

static void
add_collector(SjAttaching *state, const SjCollection *collection)
{
	CustomScan *collector;

	if (collection->filters == NIL)
		return;

	collector = sj_insert_filter_node(collection->reader, &sj_collector_methods,
									  &state->next_node_id);
	collector->scan.plan.parallel_aware = collection->reader->parallel_aware;
	collector->custom_private = sj_encode_filters(collection->filters);
	collector->custom_exprs = collection->keys;
}

static SjVerdict
collect_hashed_key(SjAttaching *state, const SjReading *reading, int position,
				   SjCollection *collection)
{
	HashJoin *join = (HashJoin *) reading->plan;
	Var *outer = sj_plain_var(list_nth(join->hashkeys, position));
	Node *key = list_nth(castNode(Hash, innerPlan(join))->hashkeys, position);
	SjRouteRequest request = make_request(
		state, reading, SJ_RIGHT, sj_hash_join_filter_reach(reading->once));

	use_clause(&request, list_nth(join->hashclauses, position));
	if (sj_plain_var(key) != NULL)
		key = (Node *) sj_plain_var(key);
	else if (!may_compute_again(&state->hazards, key, position == 0))
		return SJ_REFUSE_COMPUTED_KEY;
	if (outer == NULL)
		return SJ_REFUSE_COMPUTED_KEY;
	return collect_key(state, &request, collection, key, outer);
}

/* The clauses also run on rows whose hash values merely collide. */
static SjVerdict
filter_outer_side(SjAttaching *state, const SjReading *reading, double share)
{
	HashJoin *join = (HashJoin *) reading->plan;
	SjCollection collection = {innerPlan(join), 1 - share};
	SjVerdict verdict = SJ_ACCEPT;

	if (sj_evaluation_shows(state->stmt, (Node *) join->hashclauses))
		return SJ_REFUSE_VOLATILE;

	for (int i = 0; i < list_length(join->hashkeys) &&
					list_length(collection.filters) < MAX_FILTERS;
		 i++)
		verdict = collect_hashed_key(state, reading, i, &collection);

	add_collector(state, &collection);
	return collection.filters != NIL ? SJ_ACCEPT : verdict;
}

/*
 * Rows that are read ahead miss the filter from the hashed keys.  That is a
 * small loss if the join has none, or if it hashes nearly a whole table.
 */
static bool
should_read_ahead(const SjAttaching *state, Join *join)
{
	Plan *hashed = outerPlan(innerPlan(join));
	const SjScanNote *note;

	if (!IsA(join, HashJoin) ||
		outerPlan(join)->plan_rows * SJ_INNER_ROWS_PER_ROW_AHEAD >
			hashed->plan_rows)
		return false;
	if (!sj_drops_unmatched_outer_rows(join->jointype))
		return true;

	note = sj_scan_note(state->stmt, sj_scanned_relid(hashed));
	return IsA(hashed, SeqScan) && note != NULL &&
		   hashed->plan_rows >= note->rel->tuples * NEARLY_ALL;
}

/*
 * Does some node above want all of a join's rows before it does anything else,
 * unless a hash join on the way has an empty table?  Those joins' ids are added
 * to *joins.  A write does not count, as it fires triggers meanwhile.
 */
static bool
all_rows_are_wanted(const SjReading *reading, List **joins)
{
	for (; reading->parent != NULL; reading = reading->parent)
	{
		const Plan *parent = reading->parent->plan;
		SjInputTraits traits =
			sj_input_traits(parent, reading->plan, reading->parent->once);

		if (traits & SJ_INPUT_ALL_FIRST)
			return !IsA(parent, ModifyTable);
		if ((traits & SJ_INPUT_STOPPED_IF_EMPTY) && IsA(parent, HashJoin))
			*joins = lappend_int(*joins, parent->plan_node_id);
		else if (!sj_input_is_finished(traits, true))
			return false;
	}
	return false;
}

/*
 * The columns of the key may come from different sources.
 *
 * Without its inner rows a join may leave its outer side unread.  Rows that are
 * read ahead would miss what a side effect anywhere changes in the meantime.
 */
static bool
filter_inner_side(SjAttaching *state, const SjReading *reading)
{
	Join *join = (Join *) reading->plan;
	List *clauses = IsA(join, HashJoin) ? ((HashJoin *) join)->hashclauses
										: ((MergeJoin *) join)->mergeclauses;
	SjRouteRequest request =
		make_request(state, reading, SJ_LEFT, SJ_REACH_WORKERS);
	SjCollection collection = {0};
	int nfilters = 0;

	request.reads_ahead =
		should_read_ahead(state, join) &&
		all_rows_are_wanted(reading, &request.joins_above) &&
		!sj_plan_has_effects(&state->hazards, state->stmt->planTree);
	if ((!request.reads_ahead && !sj_reads_outer_row_first(join)) ||
		sj_plan_has_effects(&state->hazards, &join->plan))
		return false;

	for (int i = 0; i < list_length(clauses) && nfilters < MAX_FILTERS; i++)
	{
		OpExpr *clause = list_nth_node(OpExpr, clauses, i);
		Var *outer = sj_plain_var(linitial(clause->args));
		Var *inner = sj_plain_var(lsecond(clause->args));
		SjSource source;

		if (outer == NULL || inner == NULL)
			continue;
		use_clause(&request, clause);
		source = request.reads_ahead
					 ? (SjSource){&join->plan, outer}
					 : sj_find_source(&request, outerPlan(join), outer);
		if (source.reader == NULL)
			continue;

		if (source.reader != collection.reader)
		{
			add_collector(state, &collection);
			collection = (SjCollection){source.reader};
		}
		nfilters += collect_key(state, &request, &collection,
								(Node *) source.column, inner) == SJ_ACCEPT;
	}
	add_collector(state, &collection);
	return nfilters > 0;
}

/* The first relation that a plan reads. */
static const char *
name_input(const PlannedStmt *stmt, Plan *plan)
{
	List *children;

	while (plan != NULL && sj_scanned_relid(plan) == 0 &&
		   (children = sj_plan_children(plan)) != NIL)
		plan = linitial(children);
	if (plan == NULL || sj_scanned_relid(plan) == 0)
		return "a subquery";
	return quote_identifier(
		rt_fetch(sj_scanned_relid(plan), stmt->rtable)->eref->aliasname);
}

static void
decide(const SjAttaching *state, Join *join, SjVerdict verdict,
	   const char *success)
{
	if (!sj_log_active())
		sj_count_verdict(SJ_JOIN_FILTER, verdict);
	else
		sj_decide(SJ_JOIN_FILTER, verdict, "%s join of %s to %s: %s",
				  IsA(join, HashJoin) ? "hash" : "merge",
				  name_input(state->stmt, outerPlan(join)),
				  name_input(state->stmt, innerPlan(join)),
				  verdict == SJ_ACCEPT ? success : sj_reason_text(verdict));
}

/*
 * Scanning a row costs at least cpu_tuple_cost, so a cheap input has too few.
 * That test spares a short statement all the others.
 */
static bool
may_be_large(const SjAttaching *state, const Plan *input)
{
	return state->mode == SJ_MODE_FORCE ||
		   input->total_cost >= MIN_TESTED_ROWS * cpu_tuple_cost;
}

/*
 * The rows under a Parallel Hash are for all participants, each of which knows
 * only its own outer keys.
 */
static void
filter_core_join(SjAttaching *state, const SjReading *reading, double share)
{
	Join *join = (Join *) reading->plan;

	if (reading->once && !join->plan.parallel_aware &&
		sj_drops_unmatched_inner_rows(join->jointype) &&
		may_be_large(state, innerPlan(join)) &&
		filter_inner_side(state, reading))
		decide(state, join, SJ_ACCEPT, "the outer keys filter the inner side");

	if (IsA(join, HashJoin) && sj_drops_unmatched_outer_rows(join->jointype) &&
		may_be_large(state, outerPlan(join)))
		decide(state, join, filter_outer_side(state, reading, share),
			   "the hashed keys filter the outer side");
}

/* Elsewhere the share is unknown, and a filter is given the benefit of that. */
static double
share_of_child(const Plan *plan, const Plan *child, double share)
{
	if (IsA(plan, Limit) && ((const Limit *) plan)->limitOffset == NULL)
		return Min(share * plan->plan_rows / Max(child->plan_rows, 1), 1);
	if (IsA(plan, SubqueryScan) ||
		(child == outerPlan(plan) &&
		 (IsA(plan, HashJoin) || IsA(plan, NestLoop) || IsA(plan, Result))))
		return share;
	return 1;
}

/*
 * Lower joins go first, so that the routes of higher ones see their nodes.  The
 * share is that of the node's rows which a LIMIT or an EXISTS lets it return.
 */
static void
attach_below(SjAttaching *state, SjReading reading, double share)
{
	Plan *plan = reading.plan;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach (lc, plan->initPlan)
	{
		const SubPlan *initplan = lfirst(lc);

		state->initplans = bms_add_member(state->initplans, initplan->plan_id);
		if (initplan->subLinkType == EXISTS_SUBLINK)
			state->tests = bms_add_member(state->tests, initplan->plan_id);
	}
	foreach (lc, sj_plan_children(plan))
	{
		Plan *child = lfirst(lc);

		if (child != NULL)
			attach_below(state, sj_input_reading(&reading, child),
						 share_of_child(plan, child, share));
	}

	if (sj_is_join_plan(plan))
		filter_own_join(state, &reading);
	else if ((IsA(plan, HashJoin) || IsA(plan, MergeJoin)) &&
			 state->mode != SJ_MODE_OFF)
		filter_core_join(state, &reading, share);
}

/*
 * An InitPlan or a CTE runs again only when a parameter changes.  A subplan has
 * a lower number than the one that it stands in.
 */
void
sj_attach_filters(PlannedStmt *stmt)
{
	SjAttaching state = {stmt, sj_feature_mode(SJ_JOIN_FILTER), {stmt}};

	attach_below(&state, sj_result_reading(stmt), 1);
	for (int id = list_length(stmt->subplans); id > 0; id--)
	{
		SjReading reading = {.plan = sj_subplan_tree(stmt, id)};

		if (reading.plan == NULL)
			continue;
		reading.once = bms_is_member(id, state.initplans) &&
					   bms_is_empty(sj_params_below(stmt, reading.plan));
		attach_below(&state, reading,
					 bms_is_member(id, state.tests)
						 ? 1 / Max(reading.plan->plan_rows, 1)
						 : 1);
	}
}
