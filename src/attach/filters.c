/*
 * filters.c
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

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/regproc.h"

#include "analyze/effects.h"
#include "analyze/failures.h"
#include "attach/filter_hazards.h"
#include "attach/filter_route.h"
#include "attach/filter_source.h"
#include "attach/filters.h"
#include "attach/scan_notes.h"
#include "compat.h"
#include "decision.h"
#include "plan_tree.h"
#include "spec/filter.h"
#include "spec/join.h"

#define MAX_FILTERS 3

/* A filter costs some microseconds to set up, and saves 20 ns or more a row. */
#define MIN_TESTED_ROWS 2000

/* A key that is not a column is computed again; this many operators of it. */
#define MAX_KEY_OPERATORS 4

#define NEARLY_ALL 0.9

/* How a node is read. */
typedef struct SjReading
{
	bool once;
	bool in_full; /* once begun, unless a hash join above has an empty table */
	double share; /* of its rows, as far as a LIMIT or an EXISTS shows */
} SjReading;

typedef struct SjAttaching
{
	PlannedStmt *stmt;
	SjMode mode;
	int next_node_id; /* zero until it is needed */
	Bitmapset *harmless;
	Bitmapset *initplans;
	Bitmapset *tests; /* those of them that are an EXISTS */
} SjAttaching;

static SjRouteRequest
make_request(SjAttaching *state, Plan *join, SjSideId built_from, Oid opno,
			 Oid collation, SjReach reach)
{
	if (state->next_node_id == 0)
		state->next_node_id = sj_unused_node_id(state->stmt);
	return (SjRouteRequest){
		state->stmt, &state->next_node_id, join, built_from, opno, collation,
		reach};
}

/* The planner has checked its right side for side effects and hidden rows. */
static void
filter_own_join(SjAttaching *state, CustomScan *join)
{
	List *keys = list_nth(join->custom_private, SJ_PRIVATE_KEYS);
	List *columns = list_nth(join->custom_private, SJ_PRIVATE_RIGHT_COLUMNS);
	int flags = sj_plan_flags(join);
	SjReach reach = sj_right_filter_reach(
		list_nth(join->custom_exprs, SJ_EXPRS_NULL_AWARE_KEYS) != NIL, flags);
	List *filters = NIL;

	if (!(flags & SJ_FLAG_BUILD_LEFT))
		return;

	for (int i = 0; i < Min(list_length(keys), MAX_FILTERS); i++)
	{
		List *key = list_nth(keys, i);
		int column =
			list_nth_int(columns, (int) list_nth_oid(key, SJ_KEY_RIGHT_COLUMN));
		SjRouteRequest request =
			make_request(state, &join->scan.plan, SJ_LEFT,
						 list_nth_oid(key, SJ_KEY_OPERATOR),
						 list_nth_oid(key, SJ_KEY_COLLATION), reach);

		filters =
			lappend(filters,
					flags & SJ_FLAG_FILTER_RIGHT
						? sj_route_filter(&request, lsecond(join->custom_plans),
										  (AttrNumber) (column + 1))
						: NIL);
	}
	lfirst(list_nth_cell(join->custom_private, SJ_PRIVATE_FILTERS)) = filters;
}

/*
 * The filter hashes values that the scan's quals would have kept from the join.
 * Built-in hash functions take any value, unless they call an element type's.
 */
static SjVerdict
judge_operator(const SjRouteRequest *request)
{
	Oid opno = request->opno;
	Oid hashes[SJ_NUM_SIDES];
	Oid types[SJ_NUM_SIDES];
	Oid within[SJ_NUM_SIDES];

	if (sj_key_kind(opno, request->collation) != SJ_KIND_OTHER)
		return SJ_ACCEPT;
	if (!op_strict(opno) ||
		!get_op_hash_functions(opno, &hashes[SJ_LEFT], &hashes[SJ_RIGHT]) ||
		!get_compatible_hash_operators(opno, &within[SJ_LEFT],
									   &within[SJ_RIGHT]))
		return SJ_REFUSE_UNTRUSTED_HASH;
	if (get_func_leakproof(hashes[SJ_LEFT]) &&
		get_func_leakproof(hashes[SJ_RIGHT]))
		return SJ_ACCEPT;

	op_input_types(opno, &types[SJ_LEFT], &types[SJ_RIGHT]);
	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		if (hashes[side] >= FirstGenbkiObjectId ||
			get_typtype(types[side]) == TYPTYPE_PSEUDO)
			return SJ_REFUSE_UNTRUSTED_HASH;
	}
	return sj_plan_sees_hidden_rows(request->stmt,
									request->built_from == SJ_RIGHT
										? outerPlan(request->join)
										: request->join)
			   ? SJ_REFUSE_HIDDEN_ROWS
			   : SJ_ACCEPT;
}

/* The Hash computes a key only if those before it are not NULL. */
static bool
may_compute_again(PlannerInfo *root, Node *key, bool first)
{
	QualCost cost;

	if (contain_subplans(key) || sj_planned_has_effects(root, key) ||
		(!first && sj_planned_can_fail(root, key)))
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
	List *filter;

	request->keeps_early_stops = true;
	request->even_next_to_join =
		state->mode == SJ_MODE_FORCE ||
		sj_key_kind(request->opno, request->collation) == SJ_KIND_INTEGER;
	if (state->mode != SJ_MODE_FORCE)
		request->min_rows =
			Max(MIN_TESTED_ROWS, outerPlan(collection->reader)->plan_rows /
									 Max(1 - collection->unread, DBL_EPSILON));

	filter =
		sj_route_filter(request,
						target->varno == OUTER_VAR ? outerPlan(request->join)
												   : innerPlan(request->join),
						target->varattno);
	if (filter == NIL)
		return SJ_REFUSE_FEW_TESTED_ROWS;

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
	collector->custom_private = collection->filters;
	collector->custom_exprs = collection->keys;
}

static SjVerdict
collect_hashed_key(SjAttaching *state, PlannerInfo *root, HashJoin *join,
				   int position, bool runs_once, SjCollection *collection)
{
	Var *outer = sj_plain_var(list_nth(join->hashkeys, position));
	Node *key = list_nth(castNode(Hash, innerPlan(join))->hashkeys, position);
	SjRouteRequest request =
		make_request(state, &join->join.plan, SJ_RIGHT,
					 list_nth_oid(join->hashoperators, position),
					 list_nth_oid(join->hashcollations, position),
					 sj_hash_join_filter_reach(runs_once));
	SjVerdict verdict = judge_operator(&request);

	if (verdict != SJ_ACCEPT)
		return verdict;
	if (sj_plain_var(key) != NULL)
		key = (Node *) sj_plain_var(key);
	else if (!may_compute_again(root, key, position == 0))
		return SJ_REFUSE_COMPUTED_KEY;
	if (outer == NULL)
		return SJ_REFUSE_COMPUTED_KEY;
	return collect_key(state, &request, collection, key, outer);
}

static SjVerdict
filter_outer_side(SjAttaching *state, PlannerInfo *root, HashJoin *join,
				  SjReading reading)
{
	SjCollection collection = {innerPlan(join), 1 - reading.share};
	SjVerdict verdict = SJ_ACCEPT;

	if (sj_plan_has_effects(state->stmt, root, outerPlan(join),
							&state->harmless) ||
		sj_planned_has_effects(root, (Node *) join->hashkeys))
		return SJ_REFUSE_VOLATILE;

	for (int i = 0; i < list_length(join->hashkeys) &&
					list_length(collection.filters) < MAX_FILTERS;
		 i++)
		verdict =
			collect_hashed_key(state, root, join, i, reading.once, &collection);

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

/* The columns of the key may come from different sources. */
static bool
filter_inner_side(SjAttaching *state, PlannerInfo *root, Join *join,
				  bool read_in_full)
{
	List *clauses = IsA(join, HashJoin) ? ((HashJoin *) join)->hashclauses
										: ((MergeJoin *) join)->mergeclauses;
	SjCollection collection = {0};
	bool ahead = read_in_full && should_read_ahead(state, join);
	int nfilters = 0;

	if (!ahead && !sj_reads_outer_row_first(join))
		return false;

	for (int i = 0; i < list_length(clauses) && nfilters < MAX_FILTERS; i++)
	{
		OpExpr *clause = list_nth_node(OpExpr, clauses, i);
		Var *outer = sj_plain_var(linitial(clause->args));
		Var *inner = sj_plain_var(lsecond(clause->args));
		SjRouteRequest request =
			make_request(state, &join->plan, SJ_LEFT, clause->opno,
						 clause->inputcollid, SJ_REACH_WORKERS);
		SjSource source;

		if (outer == NULL || inner == NULL)
			continue;
		request.reads_ahead = ahead;
		source = ahead ? (SjSource){&join->plan, outer}
					   : sj_find_source(&request, outerPlan(join), outer);
		if (source.reader == NULL || judge_operator(&request) != SJ_ACCEPT ||
			sj_plan_has_effects(state->stmt, root, &join->plan,
								&state->harmless))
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
filter_core_join(SjAttaching *state, Join *join, SjReading reading)
{
	bool outer = IsA(join, HashJoin) &&
				 sj_drops_unmatched_outer_rows(join->jointype) &&
				 may_be_large(state, outerPlan(join));
	bool inner = reading.once && !join->plan.parallel_aware &&
				 sj_drops_unmatched_inner_rows(join->jointype) &&
				 may_be_large(state, innerPlan(join));
	PlannerInfo *root;

	if (state->mode == SJ_MODE_OFF || !(outer || inner) ||
		(root = sj_root_below(state->stmt, &join->plan)) == NULL)
		return;

	if (inner && filter_inner_side(state, root, join, reading.in_full))
		decide(state, join, SJ_ACCEPT, "the outer keys filter the inner side");
	if (outer)
		decide(state, join,
			   filter_outer_side(state, root, (HashJoin *) join, reading),
			   "the hashed keys filter the outer side");
}

static bool
reruns_child(const Plan *plan, const Plan *child)
{
	if (IsA(plan, NestLoop) || IsA(plan, RecursiveUnion))
		return child == innerPlan(plan);
	return IsA(plan, CustomScan) && !sj_is_join_plan(plan);
}

static bool
reads_child_in_full(const Plan *plan, const Plan *child, bool in_full)
{
	switch (nodeTag(plan))
	{
		case T_HashJoin:
		case T_NestLoop:
			return in_full && child == outerPlan(plan);
		case T_Append:
		case T_Group:
		case T_Result:
		case T_SubqueryScan:
		case T_Unique:
			return in_full;
		default:
			return sj_reads_all_input(plan) || (IsA(plan, Agg) && in_full);
	}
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

/* Lower joins go first, so that the routes of higher ones see their nodes. */
static void
attach_below(SjAttaching *state, Plan *plan, SjReading reading)
{
	ListCell *lc;

	check_stack_depth();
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
			attach_below(
				state, child,
				(SjReading){reading.once && !reruns_child(plan, child),
							reads_child_in_full(plan, child, reading.in_full),
							share_of_child(plan, child, reading.share)});
	}

	if (IsA(plan, HashJoin) || IsA(plan, MergeJoin))
		filter_core_join(state, (Join *) plan, reading);
	else if (sj_is_join_plan(plan))
		filter_own_join(state, (CustomScan *) plan);
}

/*
 * An InitPlan or a CTE runs again only when a parameter changes.  A subplan has
 * a lower number than the one that it stands in.
 */
void
sj_attach_filters(PlannedStmt *stmt)
{
	SjAttaching state = {stmt, sj_feature_mode(SJ_JOIN_FILTER)};

	attach_below(&state, stmt->planTree, (SjReading){.once = true, .share = 1});
	for (int id = list_length(stmt->subplans); id > 0; id--)
	{
		Plan *plan = list_nth(stmt->subplans, id - 1);

		if (plan != NULL)
			attach_below(
				&state, plan,
				(SjReading){.once = bms_is_member(id, state.initplans) &&
									bms_is_empty(plan->extParam),
							.share = bms_is_member(id, state.tests)
										 ? 1 / Max(plan->plan_rows, 1)
										 : 1});
	}
}
