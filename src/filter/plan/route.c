/*
 * route.c
 *		Following a key column down a finished plan, to where it can be tested.
 *
 * The filters of core's joins and of ours all take this way.  reach.c says
 * which nodes leave the result the same, and step.c which do no harm.  Where a
 * filter has to stop, it tests that node's output.
 *
 * Rows that a policy or a security barrier hides must not show in any count.
 * So a filter passes no node that hides rows, and is applied before the
 * conditions of such a scan only where nothing can tell that from after them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analyze/equality.h"
#include "analyze/functions.h"
#include "common/compat.h"
#include "common/finder.h"
#include "common/settings.h"
#include "filter/plan/order.h"
#include "filter/plan/route.h"
#include "filter/plan/shards.h"
#include "filter/plan/step.h"
#include "filter/plan/uses.h"
#include "nodes/filter.h"
#include "nodes/join.h"
#include "nodes/lookup.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"
#include "plantree/memo.h"
#include "plantree/node_traits.h"
#include "plantree/scan_notes.h"
#include "plantree/visits.h"
#include "plantree/walk.h"

#define SELECTIVE_QUALS 0.25 /* the share of rows that pass */
#define WIDE_KEY 64

/* Sparing a subquery one run is worth as much as striking so many rows. */
#define ROWS_PER_SUBQUERY 32

/* Keeps the work for all routes together linear in the size of the plan. */
#define MAX_JOINS_PASSED 32

/* A route goes on in the workers of a Gather. */
typedef struct Crossing
{
	Plan *gather;
	SjTargetSpec *target; /* on the Gather; its column is not known yet */
	SjRouting below;
} Crossing;

static void route_output(SjRouting *route, SjStep step, AttrNumber column);

static bool
is_grouping(const Plan *plan)
{
	return IsA(plan, Agg) || IsA(plan, Group) || IsA(plan, Unique);
}

static void
route_input(SjRouting *route, const SjStep *from, Plan *input,
			AttrNumber column)
{
	SjStep step;

	if (sj_enter_input(route, from, input, &step))
		route_output(route, step, column);
}

static SjTargetSpec *
add_target(SjRouting *route, const SjStep *step, SjPlace place, int column,
		   Oid type, bool hidden)
{
	SjTargetSpec *target = sj_make_target(step, place, column, type);

	target->hidden = hidden;
	if (!route->request->only_uses || place == SJ_PLACE_WORKERS)
		route->targets = lappend(route->targets, target);
	return target;
}

static bool
is_deterministic(Oid collation)
{
	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

/* Does the filter treat all values alike that this operator calls equal? */
static bool
agrees_with_filter(const SjRouteRequest *key, Oid opno, Oid collation)
{
	Oid hashes[2];

	if (collation != key->collation &&
		!(is_deterministic(collation) && is_deterministic(key->collation)))
		return false;

	/* Sharing a btree family is not enough: so do "<" and "=". */
	return get_op_hash_functions(opno, &hashes[0], &hashes[1]) &&
		   equality_ops_are_compatible(opno, key->opno);
}

/* The first target below grouping cannot wait for a hash join to build. */
static void
route_grouping(SjRouting *route, SjStep step, const Var *var, int ncolumns,
			   const AttrNumber *columns, const Oid *operators,
			   const Oid *collations)
{
	for (int i = 0; i < ncolumns; i++)
	{
		if (columns[i] == var->varattno &&
			agrees_with_filter(route->request, operators[i], collations[i]))
		{
			step.grouping = sj_route_is_harmless(route) ? SJ_GROUPED_HARMLESSLY
														: SJ_GROUPED_FIRST;
			route->has_whole_groups |= step.grouping == SJ_GROUPED_FIRST;
			route_input(route, &step, outerPlan(step.visit.plan),
						var->varattno);
			return;
		}
	}
}

/* The column of the other input that one of the clauses equates with this. */
Var *
sj_equal_column(const SjRouteRequest *request, List *clauses, const Var *var)
{
	ListCell *lc;

	foreach (lc, clauses)
	{
		OpExpr *clause = lfirst(lc);
		Var *a;
		Var *b;

		if (!IsA(clause, OpExpr) || list_length(clause->args) != 2)
			continue;

		a = sj_plain_var(linitial(clause->args));
		b = sj_plain_var(lsecond(clause->args));
		if (a == NULL || b == NULL || a->varno == b->varno ||
			(a->varno == var->varno ? a : b)->varattno != var->varattno)
			continue;

		/* The filter can hash only its own type, or integers of any width. */
		if ((a->vartype == b->vartype ||
			 (sj_key_kind(request->opno, request->collation) ==
				  SJ_KIND_INTEGER &&
			  sj_is_integer_type(a->vartype) &&
			  sj_is_integer_type(b->vartype))) &&
			agrees_with_filter(request, clause->opno, clause->inputcollid))
			return a->varno == var->varno ? b : a;
	}
	return NULL;
}

/*
 * With an outer row's first match hidden, a join could fail on the next.  With
 * its table emptied, a hash join would begin its next run in another way.
 */
static bool
may_hide_inner_rows(const SjRouting *route, const SjVisit *visit)
{
	Join *join = (Join *) visit->plan;

	if (sj_can_fail_before_match(route->request->stmt, visit->plan,
								 innerPlan(join)))
		return false;
	return visit->once || !IsA(join, HashJoin) ||
		   !sj_reads_outer_row_first(join);
}

static void
route_join_input(SjRouting *route, const SjStep *step, const Var *var)
{
	Plan *join = step->visit.plan;

	if (var->varno == OUTER_VAR)
		route_input(route, step, outerPlan(join), var->varattno);
	else if (may_hide_inner_rows(route, &step->visit))
		route_input(route, step, innerPlan(join), var->varattno);
}

static void
route_join(SjRouting *route, const SjStep *step, const Var *var,
		   List *equalities)
{
	JoinType type = ((Join *) step->visit.plan)->jointype;
	SjReach reach = route->request->reach;
	Var *other;

	if (!sj_filter_enters_join(type, var->varno == OUTER_VAR, reach))
		return;
	route_join_input(route, step, var);

	if (reach >= SJ_REACH_ROWS && (type == JOIN_INNER || type == JOIN_SEMI) &&
		(other = sj_equal_column(route->request, equalities, var)) != NULL)
		route_join_input(route, step, other);
}

/* Another of our joins filters its own right side, by the left rows it gets. */
static void
route_own_join(SjRouting *route, const SjStep *step, const Var *var)
{
	CustomScan *join = (CustomScan *) step->visit.plan;
	List *columns = sj_decode_join(join).sides[SJ_LEFT].columns;

	if (var->varattno <= list_length(columns))
		route_input(
			route, step, linitial(join->custom_plans),
			(AttrNumber) (list_nth_int(columns, var->varattno - 1) + 1));
}

/* Below grouping, either every child gets a target or none does. */
static void
route_children(SjRouting *route, const SjStep *step, const Var *var)
{
	Plan *plan = step->visit.plan;
	List *children = sj_plan_children(plan);
	SjStep below;
	ListCell *lc;

	foreach (lc, children)
	{
		Plan *child = lfirst(lc);

		if ((child->async_capable && (!IsA(child, ForeignScan) ||
									  step->grouping == SJ_GROUPED_FIRST)) ||
			!sj_enter_input(route, step, child, &below))
			return;
	}
	foreach (lc, children)
		route_input(route, step, lfirst(lc), var->varattno);
}

/* The leader does the waiting, and then passes the filter on to the workers. */
static void
route_gather(SjRouting *route, const SjStep *step, const Var *var)
{
	Crossing *crossing = palloc(sizeof(Crossing));
	Plan *input = outerPlan(step->visit.plan);
	SjStep in_workers = *step;

	if (sj_follows_merge(route->request))
		return;
	if (sj_is_custom_plan(input, &sj_relay_methods))
		input = outerPlan(input);

	*crossing = (Crossing){
		step->visit.plan, NULL, {route->request, route->kind, route->trust}};
	in_workers.awaited_joins = NIL;
	in_workers.last_wait_is_optional = false;
	route_input(&crossing->below, &in_workers, input, var->varattno);
	route->met_hidden_rows |= crossing->below.met_hidden_rows;
	if (crossing->below.targets == NIL && crossing->below.uses == NIL)
		return;

	crossing->target =
		add_target(route, step, SJ_PLACE_WORKERS, 0, var->vartype, false);
	route->rows += crossing->below.rows;
	route->has_whole_groups |= crossing->below.has_whole_groups;
	route->has_uses |= crossing->below.has_uses;
	route->use_rows += crossing->below.use_rows;
	route->gathers = lappend(route->gathers, crossing);
}

/* Does the node's qual run a subquery for each row? */
static bool
has_costly_qual(const Plan *plan)
{
	ListCell *lc;

	foreach (lc, sj_subplans_in(plan->qual))
		if (sj_is_run_per_row(lfirst(lc)))
			return true;
	return false;
}

/*
 * Some keys take longer to hash than the quals take to discard their rows.  A
 * test of hidden rows cannot rest, so it has to be cheaper still.
 */
static bool
quals_should_go_first(const SjRouting *route, const Scan *scan, const Var *var,
					  double rows, bool hidden)
{
	Oid table = rt_fetch(scan->scanrelid, route->request->stmt->rtable)->relid;

	if (scan->plan.qual == NIL ||
		scan->plan.plan_rows > rows * SELECTIVE_QUALS ||
		has_costly_qual(&scan->plan))
		return false;
	return route->kind == SJ_KIND_OTHER ||
		   (route->kind == SJ_KIND_BYTES &&
			(hidden || get_attavgwidth(table, var->varattno) > WIDE_KEY));
}

/* The server counts toasted values' pages, and a user's function calls. */
static bool
is_counted(Node *node, SjFinder *finder)
{
	if (IsA(node, Var))
		return TypeIsToastable(((Var *) node)->vartype);
	return check_functions_in_node(node, sj_is_users_function, NULL);
}

/*
 * Whether a hidden row was struck would show in the work of the scan's
 * conditions, in their errors, and in a bitmap's rechecks.  Below grouping, the
 * filter itself fetches toasted keys.
 */
static bool
may_strike_hidden_rows(SjRouting *route, const SjStep *step, const Var *key)
{
	Plan *scan = step->visit.plan;

	if (route->trust == SJ_TRUST_HIDDEN_ROWS && IsA(scan, SeqScan) &&
		!sj_expr_can_fail(route->request->stmt, scan->qual) &&
		!sj_find_in_expr(scan->qual, is_counted, NULL) &&
		!(step->grouping == SJ_GROUPED_FIRST && TypeIsToastable(key->vartype)))
		return true;
	route->met_hidden_rows = true;
	return false;
}

/* A Bitmap Heap Scan may let a row by untested. */
static void
route_table(SjRouting *route, const SjStep *step, const Var *var)
{
	const PlannedStmt *stmt = route->request->stmt;
	Scan *scan = (Scan *) step->visit.plan;
	const SjScanNote *note = sj_scan_note(stmt, scan->scanrelid);
	bool hidden = sj_scan_sees_hidden_rows(stmt, scan->scanrelid);
	double rows;

	if (note == NULL || step->cut_short ||
		(IsA(scan, BitmapHeapScan) && step->grouping == SJ_GROUPED_FIRST) ||
		(hidden && !may_strike_hidden_rows(route, step, var)))
		return;

	rows = IsA(scan, SeqScan) ? note->rel->tuples : outerPlan(scan)->plan_rows;
	if (quals_should_go_first(route, scan, var, rows, hidden))
		return;

	add_target(route, step, SJ_PLACE_TABLE, var->varattno, var->vartype,
			   hidden);
	route->rows +=
		rows * (has_costly_qual(&scan->plan) ? ROWS_PER_SUBQUERY : 1);
}

/*
 * A Seq Scan's rows are struck before its qual in any case.  Returns whether
 * another scan has got a target there.
 */
static bool
route_before_qual(SjRouting *route, const SjStep *step, const Var *var)
{
	const PlannedStmt *stmt = route->request->stmt;
	const Plan *scan = step->visit.plan;
	Index relid = sj_scanned_relid(scan);

	if (relid == 0 || IsA(scan, SeqScan) || IsA(scan, CustomScan) ||
		IsA(scan, ForeignScan) || step->cut_short ||
		step->grouping == SJ_GROUPED_FIRST || !has_costly_qual(scan) ||
		sj_scan_sees_hidden_rows(stmt, relid))
		return false;

	add_target(route, step, SJ_PLACE_QUAL, var->varattno, var->vartype, false);
	route->rows +=
		scan->plan_rows * ROWS_PER_SUBQUERY *
		Max(step->visit.runs / Max(route->request->join->runs, 1), 1);
	return true;
}

static bool
is_lookup(const Plan *plan, SjLookupKind kind)
{
	return sj_is_custom_plan(plan, &sj_lookup_methods) &&
		   sj_decode_lookup((const CustomScan *) plan).kind == kind;
}

/*
 * A lookup on partitions keeps no row of its child, which it reads as stock
 * does or not at all.  Skipping most of them may spare it the build.
 */
static void
route_lookup(SjRouting *route, SjStep step, const Var *var)
{
	Plan *child = outerPlan(step.visit.plan);

	if (child == NULL || !IsA(child, Append) ||
		sj_needs_whole_groups(step.grouping) ||
		!is_lookup(step.visit.plan, SJ_LOOKUP_TABLE))
		return;
	step.visit.plan = child;
	route_output(route, step, var->varattno);
}

/* Take the filter to the input that a column comes from, if that is allowed. */
static void
route_through(SjRouting *route, SjStep step, const Var *var)
{
	Plan *plan = step.visit.plan;

	step.joins += sj_is_any_join(plan);
	if (sj_reach_to_pass(nodeTag(plan)) > route->request->reach ||
		step.joins > MAX_JOINS_PASSED ||
		sj_may_hide_input_rows(route->request->stmt, plan))
		return;

	step.work |= !IsA(plan, Append) && !IsA(plan, MergeAppend) &&
				 !IsA(plan, Result) && !IsA(plan, SubqueryScan);

	switch (nodeTag(plan))
	{
		case T_Agg:
		{
			Agg *agg = (Agg *) plan;

			if (agg->groupingSets == NIL && agg->chain == NIL)
				route_grouping(route, step, var, agg->numCols, agg->grpColIdx,
							   agg->grpOperators, agg->grpCollations);
			break;
		}
		case T_Group:
		{
			Group *group = (Group *) plan;

			route_grouping(route, step, var, group->numCols, group->grpColIdx,
						   group->grpOperators, group->grpCollations);
			break;
		}
		case T_Unique:
		{
			Unique *unique = (Unique *) plan;

			route_grouping(route, step, var, unique->numCols,
						   unique->uniqColIdx, unique->uniqOperators,
						   unique->uniqCollations);
			break;
		}
		case T_WindowAgg:
		{
			WindowAgg *window = (WindowAgg *) plan;

			route_grouping(route, step, var, window->partNumCols,
						   window->partColIdx, window->partOperators,
						   window->partCollations);
			break;
		}
		case T_HashJoin:
			route_join(route, &step, var, ((HashJoin *) plan)->hashclauses);
			break;
		case T_MergeJoin:
			route_join(route, &step, var, ((MergeJoin *) plan)->mergeclauses);
			break;
		case T_NestLoop:
			route_join(route, &step, var, ((Join *) plan)->joinqual);
			break;
		case T_Gather:
		case T_GatherMerge:
			route_gather(route, &step, var);
			break;
		case T_CustomScan:
			if (sj_is_join_plan(plan))
				route_own_join(route, &step, var);
			else if (sj_is_custom_plan(plan, &sj_collector_methods))
				route_children(route, &step, var);
			else
				route_lookup(route, step, var);
			break;
		default:
			route_children(route, &step, var);
			break;
	}
}

static void
test_output(SjRouting *route, const SjStep *step, AttrNumber column, Oid type)
{
	add_target(route, step, SJ_PLACE_OUTPUT, column, type, false);
	route->rows += step->visit.plan->plan_rows;
}

/*
 * A Parallel Hash Join's output can be tested only by a relay or by our join,
 * which attach their targets late; see filter/exec/scan_filter.c.  It is only
 * through one of those that a filter gets there from above grouping.
 */
static bool
is_worth_testing(const SjRouting *route, const SjStep *step)
{
	const Plan *plan = step->visit.plan;

	return (step->work || route->request->even_next_to_join) &&
		   !step->cut_short && !IsA(plan, Hash) && !plan->async_capable &&
		   !(IsA(plan, HashJoin) && plan->parallel_aware);
}

static void
route_output(SjRouting *route, SjStep step, AttrNumber column)
{
	Plan *plan = step.visit.plan;
	Node *expr =
		(Node *) list_nth_node(TargetEntry, plan->targetlist, column - 1)->expr;
	Var *var = sj_plain_var(expr);
	int ntargets = list_length(route->targets);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	route->nodes = lappend_int(route->nodes, plan->plan_node_id);

	/* Further down, the targets are then free to wait and to rest. */
	if (step.grouping == SJ_GROUPED_FIRST && sj_is_any_join(plan))
	{
		test_output(route, &step, column, exprType(expr));
		step.grouping = SJ_GROUPED_BELOW;
	}

	if (var != NULL)
		sj_route_uses(route, &step, var);
	if (var != NULL && route_before_qual(route, &step, var) &&
		!IsA(plan, SubqueryScan))
		return;
	if (var != NULL && (IsA(plan, SeqScan) || IsA(plan, BitmapHeapScan)))
		route_table(route, &step, var);
	else if (var != NULL)
		route_through(route, step, var);

	if (list_length(route->targets) == ntargets &&
		(step.grouping == SJ_GROUPED_FIRST || is_worth_testing(route, &step)))
		test_output(route, &step, column, exprType(expr));
}

/* Put a node that returns the same rows between a parent and its child. */
CustomScan *
sj_insert_filter_node(PlannedStmt *stmt, const Plan *parent, Plan **child,
					  const CustomScanMethods *methods)
{
	CustomScan *node = sj_wrap_plan(*child, methods, sj_new_node_id(stmt));
	Plan *plan = &node->scan.plan;

	/* A Hash's keys may use parameters that its child does not. */
	plan->extParam = bms_add_members(plan->extParam, parent->extParam);
	plan->allParam = bms_add_members(plan->allParam, parent->allParam);
	*child = plan;
	return node;
}

static SjFilterSpec
describe(const SjRouting *route)
{
	const SjRouteRequest *request = route->request;
	double rows = route->has_uses ? route->use_rows : 0;

	if (sj_is_core_join(request->join->plan))
		rows = Max(rows, (request->built_from == SJ_LEFT
							  ? innerPlan(request->join->plan)
							  : outerPlan(request->join->plan))
							 ->plan_rows);
	rows /= SJ_INNER_ROWS_PER_ROW_AHEAD;
	if (request->collecting == SJ_COLLECT_AHEAD)
		rows = Min(rows, request->max_rows_ahead);
	return (SjFilterSpec){.opno = request->opno,
						  .collation = request->collation,
						  .join_id = request->join->plan->plan_node_id,
						  .built_from = request->built_from,
						  .collecting = request->collecting,
						  .rows_ahead = (int) Min(rows, PG_INT32_MAX),
						  .calls_stable = request->calls_stable,
						  .has_uses = route->has_uses,
						  .joins_above = request->joins_above,
						  .route = route->nodes,
						  .targets =
							  list_concat_copy(route->targets, route->uses)};
}

/* All filters that cross a Gather share one relay. */
static void
add_to_relay(PlannedStmt *stmt, const Crossing *crossing)
{
	CustomScan *relay = (CustomScan *) outerPlan(crossing->gather);
	SjFilterSpec filter = describe(&crossing->below);
	List *filters = NIL;

	if (sj_is_custom_plan(&relay->scan.plan, &sj_relay_methods))
		filters = sj_decode_filters(relay);
	else
		relay = sj_insert_filter_node(stmt, crossing->gather,
									  &outerPlan(crossing->gather),
									  &sj_relay_methods);
	relay->scan.plan.parallel_aware = true;
	crossing->target->column = (AttrNumber) list_length(filters);
	relay->custom_private = sj_encode_filters(lappend(filters, &filter));
}

/* By way of nothing but grouping and merging. */
static bool
comes_from_sorts(Plan *plan)
{
	ListCell *lc;

	check_stack_depth();
	if (!is_grouping(plan) && !IsA(plan, MergeJoin) && !IsA(plan, Material) &&
		!IsA(plan, SubqueryScan))
		return IsA(plan, Sort);
	foreach (lc, sj_plan_children(plan))
	{
		if (!comes_from_sorts(lfirst(lc)))
			return false;
	}
	return true;
}

/*
 * A hash join has no filter for its outer side until it has built.  Our join
 * stops early only at a right row that matches, which the filter lets through.
 * All of its right side is safe to read, or the plan would not have passed its
 * check.  Reading on costs little where the rows have been sorted already.  A
 * merge join reads all the rows that a seek to its other side's key jumps over.
 */
static void
route_from_join(SjRouting *route, Plan *input, AttrNumber column)
{
	const SjVisit *join = route->request->join;
	SjStep step = {sj_visit_input(route->request->stmt, join, input)};

	if (sj_is_join_plan(join->plan))
	{
		if (comes_from_sorts(input))
			step.visit.extent = SJ_FINISHED;
	}
	else if (IsA(join->plan, HashJoin) && input == outerPlan(join->plan) &&
			 join->once)
		step.visit.extent = join->extent;
	else if (sj_follows_merge(route->request))
		step.visit.extent = SJ_FINISHED;
	else if (!sj_enter_input(route, &(SjStep){*join}, input, &step))
		return;

	/* A nested loop's lookup keeps its child's rows as they are. */
	if (IsA(join->plan, NestLoop) && input == innerPlan(join->plan) &&
		is_lookup(input, SJ_LOOKUP_LOOP))
	{
		route->nodes = lappend_int(route->nodes, input->plan_node_id);
		step.visit.plan = linitial(sj_plan_children(input));
	}

	step.visit.parent = join;
	route_output(route, step, column);
}

static bool
is_worth_having(const SjRouting *route)
{
	const SjRouteRequest *request = route->request;

	if (route->has_uses && (route->use_rows >= request->min_rows ||
							sj_feature_mode(SJ_KEYS_TO_INDEX) == SJ_MODE_FORCE))
		return true;
	return !request->needs_use && !request->only_uses &&
		   route->targets != NIL &&
		   (route->rows >= request->min_rows ||
			sj_feature_mode(SJ_JOIN_FILTER) == SJ_MODE_FORCE);
}

/*
 * Place a filter on one output column of a join's input.  If that is accepted,
 * *filter is filled in.  Its builds_first only says that this would help.
 */
SjVerdict
sj_route_filter(const SjRouteRequest *request, Plan *input, AttrNumber column,
				SjFilterSpec *filter)
{
	SjRouting route = {request, sj_key_kind(request->opno, request->collation)};
	ListCell *lc;

	if (sj_skipping_rows_shows(request->stmt, input))
		return SJ_REFUSE_VOLATILE;
	if (sj_may_hide_input_rows(request->stmt, request->join->plan))
		return SJ_REFUSE_HIDDEN_ROWS;

	route.trust = sj_trust_stand_in(request->opno, request->collation,
									request->types[SJ_LEFT],
									request->types[SJ_RIGHT], SJ_BY_HASH);
	if (route.trust == SJ_TRUST_NEVER)
		return SJ_REFUSE_UNTRUSTED_HASH;

	route_from_join(&route, input, column);
	if (!is_worth_having(&route))
		return route.met_hidden_rows ? SJ_REFUSE_HIDDEN_ROWS
									 : SJ_REFUSE_FEW_TESTED_ROWS;

	foreach (lc, route.gathers)
		add_to_relay(request->stmt, lfirst(lc));
	foreach (lc, route.shards)
		sj_add_shard_condition(request->stmt, lfirst(lc));
	*filter = describe(&route);
	filter->builds_first = route.shards != NIL || route.has_whole_groups;
	return SJ_ACCEPT;
}
