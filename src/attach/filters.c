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
 * Hash, and our own join is told where its filters apply.
 */
#include "postgres.h"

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
#include "attach/filters.h"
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

typedef struct SjAttaching
{
	PlannedStmt *stmt;
	SjMode mode;
	int next_node_id; /* zero until it is needed */
	Bitmapset *harmless;
	Bitmapset *initplans;
} SjAttaching;

static SjRouteRequest
make_request(SjAttaching *state, Oid opno, Oid collation, SjReach reach)
{
	if (state->next_node_id == 0)
		state->next_node_id = sj_unused_node_id(state->stmt);
	return (SjRouteRequest){state->stmt, &state->next_node_id, opno, collation,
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
			make_request(state, list_nth_oid(key, SJ_KEY_OPERATOR),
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
judge_operator(const SjAttaching *state, HashJoin *join, Oid opno,
			   Oid collation)
{
	Oid hashes[SJ_NUM_SIDES];
	Oid types[SJ_NUM_SIDES];
	Oid within[SJ_NUM_SIDES];

	if (sj_key_kind(opno, collation) != SJ_KIND_OTHER)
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
	return sj_plan_sees_hidden_rows(state->stmt, outerPlan(join))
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

/* Add the filter for one column of the key to the collector's lists. */
static SjVerdict
filter_key(SjAttaching *state, PlannerInfo *root, HashJoin *join, int position,
		   bool runs_once, List **filters, List **keys)
{
	Hash *hash = castNode(Hash, innerPlan(join));
	Var *outer = sj_plain_var(list_nth(join->hashkeys, position));
	Node *key = list_nth(hash->hashkeys, position);
	SjRouteRequest request =
		make_request(state, list_nth_oid(join->hashoperators, position),
					 list_nth_oid(join->hashcollations, position),
					 sj_hash_join_filter_reach(runs_once));
	SjVerdict verdict =
		judge_operator(state, join, request.opno, request.collation);
	List *filter;

	if (verdict != SJ_ACCEPT)
		return verdict;
	if (outer == NULL || (sj_plain_var(key) == NULL &&
						  !may_compute_again(root, key, position == 0)))
		return SJ_REFUSE_COMPUTED_KEY;

	request.keeps_early_stops = true;
	request.even_next_to_join =
		state->mode == SJ_MODE_FORCE ||
		sj_key_kind(request.opno, request.collation) == SJ_KIND_INTEGER;
	if (state->mode != SJ_MODE_FORCE)
		request.min_rows = Max(MIN_TESTED_ROWS, hash->plan.plan_rows);

	filter = sj_route_filter(&request, outerPlan(join), outer->varattno);
	if (filter == NIL)
		return SJ_REFUSE_FEW_TESTED_ROWS;

	*filters = lappend(*filters, filter);
	*keys = lappend(*keys, copyObject(sj_plain_var(key) != NULL
										  ? (Node *) sj_plain_var(key)
										  : key));
	return SJ_ACCEPT;
}

static SjVerdict
add_collector(SjAttaching *state, HashJoin *join, bool runs_once)
{
	PlannerInfo *root = sj_root_below(state->stmt, &join->join.plan);
	SjVerdict verdict = SJ_ACCEPT;
	List *filters = NIL;
	List *keys = NIL;
	CustomScan *collector;

	if (root == NULL)
		return SJ_REFUSE_FEW_TESTED_ROWS;
	if (sj_plan_has_effects(state->stmt, root, outerPlan(join),
							&state->harmless) ||
		sj_planned_has_effects(root, (Node *) join->hashkeys))
		return SJ_REFUSE_VOLATILE;

	for (int i = 0;
		 i < list_length(join->hashkeys) && list_length(filters) < MAX_FILTERS;
		 i++)
		verdict = filter_key(state, root, join, i, runs_once, &filters, &keys);
	if (filters == NIL)
		return verdict;

	collector = sj_insert_filter_node(innerPlan(join), &sj_collector_methods,
									  &state->next_node_id);
	collector->scan.plan.parallel_aware = innerPlan(join)->parallel_aware;
	collector->custom_private = filters;
	collector->custom_exprs = keys;
	return SJ_ACCEPT;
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

/*
 * Scanning a row costs at least cpu_tuple_cost, so a cheap outer side has too
 * few.  That test spares a short statement all the others.
 */
static void
filter_hash_join(SjAttaching *state, HashJoin *join, bool runs_once)
{
	SjVerdict verdict;

	if (state->mode == SJ_MODE_OFF ||
		!sj_drops_unmatched_outer_rows(join->join.jointype) ||
		(state->mode != SJ_MODE_FORCE &&
		 outerPlan(join)->total_cost < MIN_TESTED_ROWS * cpu_tuple_cost))
		return;

	verdict = add_collector(state, join, runs_once);
	if (!sj_log_active())
		sj_count_verdict(SJ_JOIN_FILTER, verdict);
	else
		sj_decide(SJ_JOIN_FILTER, verdict, "hash join of %s to %s: %s",
				  name_input(state->stmt, outerPlan(join)),
				  name_input(state->stmt, innerPlan(join)),
				  verdict == SJ_ACCEPT ? "the hashed keys filter the outer side"
									   : sj_reason_text(verdict));
}

static bool
reruns_child(const Plan *plan, const Plan *child)
{
	if (IsA(plan, NestLoop) || IsA(plan, RecursiveUnion))
		return child == innerPlan(plan);
	return IsA(plan, CustomScan) && !sj_is_join_plan(plan);
}

/* Lower joins go first, so that the routes of higher ones see their nodes. */
static void
attach_below(SjAttaching *state, Plan *plan, bool runs_once)
{
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return;

	foreach (lc, plan->initPlan)
		state->initplans =
			bms_add_member(state->initplans, lfirst_node(SubPlan, lc)->plan_id);
	foreach (lc, sj_plan_children(plan))
		attach_below(state, lfirst(lc),
					 runs_once && !reruns_child(plan, lfirst(lc)));

	if (IsA(plan, HashJoin))
		filter_hash_join(state, (HashJoin *) plan, runs_once);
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

	attach_below(&state, stmt->planTree, true);
	for (int id = list_length(stmt->subplans); id > 0; id--)
	{
		Plan *plan = list_nth(stmt->subplans, id - 1);

		attach_below(&state, plan,
					 plan != NULL && bms_is_member(id, state.initplans) &&
						 bms_is_empty(plan->extParam));
	}
}
