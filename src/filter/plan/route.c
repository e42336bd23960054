/*
 * route.c
 *		Following a key column down a finished plan, to where it can be tested.
 *
 * The filters of core's joins and of ours all take this way.  reach.c
 * says which nodes leave the result the same.  Where a filter has to stop, it
 * tests that node's output.
 *
 * A filter must also make no node read further than it would without, which
 * takes time and could raise an error.  That holds while each node fetches rows
 * only as it needs them: wherever the join is stopped, the scan stands at the
 * same row.  It also holds for whatever is read to its end.  Any other input
 * may end at a row that the filter would hide; see enter_input().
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

/* A remote row costs as much as many local ones, and the estimate is often 0.
 */
#define SHARD_ROWS 100000

/* Keeps the work for all routes together linear in the size of the plan. */
#define MAX_JOINS_PASSED 32

/* The part of a route that runs in one process. */
typedef struct Route
{
	const SjRouteRequest *request;
	SjKeyKind kind;
	SjTrust trust;
	bool met_hidden_rows; /* and may not hash them */
	List *nodes;
	List *targets;
	double rows;   /* that the targets are expected to test */
	List *gathers; /* Crossing */

	List *uses;			   /* SjTargetSpec; no row is tested in their place */
	bool has_uses;		   /* here or in the workers */
	double use_rows;	   /* that they could spare */
	bool has_whole_groups; /* so it applies from the first row or never */
	List *shards;		   /* Shard */
} Route;

/* A foreign scan that is to be changed if the filter is accepted. */
typedef struct Shard
{
	SjKeyedScan keyed;
	SjUseSpec *use;
} Shard;

/* A route goes on in the workers of a Gather. */
typedef struct Crossing
{
	Plan *gather;
	SjTargetSpec *target; /* on the Gather; its column is not known yet */
	Route below;
} Crossing;

/* A node on the route, and what lies between it and the join. */
typedef struct Step
{
	SjVisit visit; /* as it is once the awaited joins have built */
	int joins;
	bool work;			 /* enough to be worth testing rows one at a time */
	bool cut_short;		 /* its reader may end at a row that would be hidden */
	bool needs_all_rows; /* see SjTargetSpec */
	SjGrouping grouping; /* of the next target */
	List *awaited_joins; /* the ids of hash joins that must build first */
	bool last_wait_is_optional; /* not waiting for the last does no harm */
} Step;

static void route_output(Route *route, Step step, AttrNumber column);

static bool
is_join(const Plan *plan)
{
	return sj_is_core_join(plan) || sj_is_join_plan(plan);
}

static bool
is_grouping(const Plan *plan)
{
	return IsA(plan, Agg) || IsA(plan, Group) || IsA(plan, Unique);
}

/*
 * Can nothing fail between the scans and the join's test of the key?  Then the
 * rows that it will drop may change in any way.  The side that has the keys
 * does not count if it has been read by then.
 */
static bool
is_harmless(const Route *route)
{
	const SjRouteRequest *request = route->request;
	const PlannedStmt *stmt = request->stmt;
	Plan *join = request->join->plan;

	if (sj_expr_can_fail(stmt, sj_input_expressions(join)))
		return false;
	if (sj_is_join_plan(join))
		return !sj_plan_can_fail(stmt,
								 lsecond(((CustomScan *) join)->custom_plans));
	return !sj_plan_can_fail(stmt, outerPlan(join)) &&
		   ((IsA(join, HashJoin) && request->built_from == SJ_RIGHT) ||
			!sj_plan_can_fail(stmt, innerPlan(join)));
}

/*
 * Our join has an order of its own, which the check of the plan has allowed.
 * That check took the nodes below the join to pick the rows that stock picks.
 */
static bool
may_reorder(const Route *route, Step *step, const SjVisit *visit)
{
	const SjRouteRequest *request = route->request;

	if (!sj_is_join_plan(request->join->plan))
		return sj_order_is_free(request->stmt, visit, &step->needs_all_rows);
	while (visit->plan != request->join->plan &&
		   !sj_picks_among_rows(request->stmt, visit->plan))
		visit = visit->parent;
	return visit->plan == request->join->plan;
}

/*
 * A hash join may fetch one outer row, find its table empty, and end.  Whether
 * it fetches that row depends on whether its last run had any.  So the filter
 * waits until the join has its table and an outer row.
 */
static void
wait_for_join(Step *step, const SjVisit *join)
{
	step->awaited_joins =
		lappend_int(list_copy(step->awaited_joins), join->plan->plan_node_id);
	step->last_wait_is_optional = join->once;
	step->visit.extent = join->extent;
}

/*
 * Step from a node to an input, unless hiding rows there could do harm.
 *
 * Below an input that is cut short, there is no target until a node that reads
 * all of its own input first.  The nodes on the way return other rows than they
 * would have, so they must be cheap and unable to fail.
 */
static bool
enter_input(const Route *route, const Step *from, Plan *input, Step *step)
{
	const PlannedStmt *stmt = route->request->stmt;
	const SjVisit *parent = &from->visit;
	SjInputTraits traits;

	*step = *from;
	step->visit = sj_visit_input(stmt, parent, input);
	traits = step->visit.traits;
	if ((from->cut_short || from->last_wait_is_optional) &&
		(is_join(parent->plan) || sj_plan_node_can_fail(stmt, parent->plan)))
	{
		if (from->cut_short)
			return false;
		step->last_wait_is_optional = false;
	}

	/* A merge join's current key is of use only while rows come in order. */
	if (sj_follows_merge(route->request) &&
		((traits & SJ_INPUT_ALL_FIRST) || IsA(parent->plan, HashJoin) ||
		 ((traits & SJ_INPUT_REORDERED) && !is_harmless(route))))
		return false;

	if ((traits & SJ_INPUT_REORDERED) && !may_reorder(route, step, parent))
		return false;
	if (traits & SJ_INPUT_ALL_FIRST)
	{
		if (step->last_wait_is_optional)
			step->awaited_joins =
				list_delete_last(list_copy(step->awaited_joins));
		step->cut_short = step->last_wait_is_optional = false;
		return true;
	}

	/* A hash join puts a row off for its own key, whatever came before. */
	if (IsA(parent->plan, HashJoin))
	{
		if (traits & SJ_INPUT_STOPPED_IF_EMPTY)
			wait_for_join(step, parent);
	}
	else if ((traits & (SJ_INPUT_STOPPED | SJ_INPUT_STOPPED_IF_EMPTY |
						SJ_INPUT_MARKED)) ||
			 ((traits & SJ_INPUT_READ_AHEAD) &&
			  !sj_count_on_end(parent, &step->needs_all_rows)))
		step->cut_short = true;

	/* Below grouping there has to be a target; see nodes/filter.h. */
	return step->grouping != SJ_GROUPED_FIRST ||
		   (!step->cut_short && step->awaited_joins == NIL) ||
		   (IsA(input, Sort) &&
			list_length(step->awaited_joins) ==
				(step->last_wait_is_optional ? 1 : 0) &&
			may_reorder(route, step, &step->visit));
}

static void
route_input(Route *route, const Step *from, Plan *input, AttrNumber column)
{
	Step step;

	if (enter_input(route, from, input, &step))
		route_output(route, step, column);
}

static SjTargetSpec *
make_target(const Step *step, SjPlace place, int column, Oid type)
{
	SjTargetSpec *target = palloc(sizeof(SjTargetSpec));

	*target = (SjTargetSpec){.node_id = step->visit.plan->plan_node_id,
							 .place = place,
							 .column = (AttrNumber) column,
							 .width = get_typlen(type),
							 .grouping = step->grouping,
							 .needs_all_rows = step->needs_all_rows,
							 .awaited_joins = step->awaited_joins};
	return target;
}

static SjTargetSpec *
add_target(Route *route, const Step *step, SjPlace place, int column, Oid type,
		   bool hidden)
{
	SjTargetSpec *target = make_target(step, place, column, type);

	target->hidden = hidden;
	if (!route->request->only_uses || place == SJ_PLACE_WORKERS)
		route->targets = lappend(route->targets, target);
	return target;
}

static SjTargetSpec *
add_use(Route *route, const Step *step, SjPlace place, const Var *var,
		const SjUseSpec *use)
{
	SjTargetSpec *target =
		make_target(step, place, var->varattno, var->vartype);

	if (target->grouping == SJ_GROUPED_FIRST)
		target->grouping = SJ_GROUPED_BELOW;
	target->use = *use;
	route->uses = lappend(route->uses, target);
	route->has_uses = true;
	return target;
}

/*
 * A shard may return its rows in another order.  It also reads ahead, so it has
 * to be read to its end, unless our join's check has found all of it safe.
 */
static void
route_shard(Route *route, Step step, const SjKeyedScan *keyed, SjUseSpec *use)
{
	const SjRouteRequest *request = route->request;
	const SjVisit *parent = step.visit.parent;
	Shard *shard;
	SjTargetSpec *target;

	if (!step.visit.once || !request->join->once ||
		sj_needs_whole_groups(step.grouping) ||
		(IsA(request->join->plan, NestLoop) &&
		 request->collecting != SJ_COLLECT_AHEAD &&
		 request->collecting != SJ_COLLECT_AHEAD_IF_SURE) ||
		!(sj_is_join_plan(request->join->plan) ||
		  sj_count_on_end(&step.visit, &step.needs_all_rows)) ||
		!may_reorder(route, &step, &step.visit) || !sj_use_shard(keyed, use))
		return;

	/* An asynchronous child is not read by way of its usual function. */
	target = add_use(route, &step, SJ_PLACE_SHARD, keyed->column, use);
	if (step.visit.plan->async_capable)
		target->node_id = parent->plan->plan_node_id;
	shard = palloc(sizeof(Shard));
	*shard = (Shard){*keyed, &target->use};
	route->shards = lappend(route->shards, shard);
}

/*
 * A seek stops at the last key, so it may also be where the scan is cut short.
 * After it a rescan finds no NULL.  It loses a mark, which does no harm only if
 * that is the followed join's own: the join has gone past it.
 */
static bool
may_seek(const Route *route, const Step *step)
{
	const SjRouteRequest *request = route->request;

	if (sj_follows_merge(request))
		return step->visit.once &&
			   (!step->visit.marked || step->visit.parent == request->join) &&
			   (!step->cut_short || is_harmless(route));
	return !step->visit.marked &&
		   (step->visit.once ||
			(request->join->once && step->awaited_joins == NIL)) &&
		   (!step->cut_short ||
			(!IsA(request->join->plan, MergeJoin) && is_harmless(route)));
}

/*
 * May a use do without a target that tests every row?  A scan that follows a
 * merge join drops all the rows of a key or none, but only its own.
 */
static bool
keeps_groups_whole(const Route *route, const Step *step)
{
	if (!sj_needs_whole_groups(step->grouping))
		return true;
	if (!sj_follows_merge(route->request) || step->grouping != SJ_GROUPED_FIRST)
		return false;
	for (const SjVisit *visit = &step->visit; visit != route->request->join;
		 visit = visit->parent)
	{
		if (IsA(visit->plan, Append) || IsA(visit->plan, MergeAppend))
			return false;
	}
	return true;
}

/*
 * How many rows an index finds shows in the time and the pages read, so it gets
 * no keys where some are hidden.  A partition is skipped by its bounds alone.
 */
static void
route_uses(Route *route, const Step *step, const Var *var)
{
	const SjRouteRequest *request = route->request;
	Scan *scan = (Scan *) step->visit.plan;
	SjKeyedScan keyed = {request, scan,
						 sj_scan_note(request->stmt, scan->scanrelid), var};
	bool collects = !sj_follows_merge(request) && !step->cut_short;
	int before = list_length(route->uses);
	SjUseSpec use;

	if (sj_feature_mode(SJ_KEYS_TO_INDEX) == SJ_MODE_OFF ||
		request->nulls_match || keyed.note == NULL ||
		(keyed.note->rel->indexlist == NIL && keyed.note->levels == NIL &&
		 !IsA(scan, ForeignScan)) ||
		(request->only_uses && !keeps_groups_whole(route, step)) ||
		!sj_begin_use(&keyed, &use))
		return;

	use.reads_all = step->visit.extent != SJ_UNFINISHED;
	use.probe_each = sj_is_join_plan(request->join->plan);
	if (collects && sj_use_partitions(&keyed, &use))
		add_use(route, step, SJ_PLACE_PARTITION, var, &use);
	use.partitions = NIL;

	if (!sj_scan_sees_hidden_rows(request->stmt, scan->scanrelid))
	{
		if (collects && sj_use_index(&keyed, BTREE_AM_OID, &use))
			add_use(route, step, SJ_PLACE_INDEX, var, &use);
		if (collects && sj_use_index(&keyed, BRIN_AM_OID, &use))
			add_use(route, step, SJ_PLACE_INDEX, var, &use);
		if (may_seek(route, step) && sj_use_seeks(&keyed, &use))
			add_use(route, step, SJ_PLACE_SEEK, var, &use);
		if (collects && IsA(scan, ForeignScan))
			route_shard(route, *step, &keyed, &use);
	}
	if (list_length(route->uses) > before)
		route->use_rows += IsA(scan, ForeignScan)
							   ? Max(keyed.note->rel->tuples, SHARD_ROWS)
							   : Max(keyed.note->rel->tuples, 0);
}

static bool
may_have_uses(const Plan *plan)
{
	return IsA(plan, SeqScan) || IsA(plan, IndexScan) ||
		   IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan) ||
		   (IsA(plan, ForeignScan) && sj_scanned_relid(plan) != 0);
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
route_grouping(Route *route, Step step, const Var *var, int ncolumns,
			   const AttrNumber *columns, const Oid *operators,
			   const Oid *collations)
{
	for (int i = 0; i < ncolumns; i++)
	{
		if (columns[i] == var->varattno &&
			agrees_with_filter(route->request, operators[i], collations[i]))
		{
			step.grouping =
				is_harmless(route) ? SJ_GROUPED_HARMLESSLY : SJ_GROUPED_FIRST;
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
may_hide_inner_rows(const Route *route, const SjVisit *visit)
{
	Join *join = (Join *) visit->plan;

	if (sj_can_fail_before_match(route->request->stmt, visit->plan,
								 innerPlan(join)))
		return false;
	return visit->once || !IsA(join, HashJoin) ||
		   !sj_reads_outer_row_first(join);
}

static void
route_join_input(Route *route, const Step *step, const Var *var)
{
	Plan *join = step->visit.plan;

	if (var->varno == OUTER_VAR)
		route_input(route, step, outerPlan(join), var->varattno);
	else if (may_hide_inner_rows(route, &step->visit))
		route_input(route, step, innerPlan(join), var->varattno);
}

static void
route_join(Route *route, const Step *step, const Var *var, List *equalities)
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
route_own_join(Route *route, const Step *step, const Var *var)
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
route_children(Route *route, const Step *step, const Var *var)
{
	Plan *plan = step->visit.plan;
	List *children = sj_plan_children(plan);
	Step below;
	ListCell *lc;

	foreach (lc, children)
	{
		Plan *child = lfirst(lc);

		if ((child->async_capable && (!IsA(child, ForeignScan) ||
									  step->grouping == SJ_GROUPED_FIRST)) ||
			!enter_input(route, step, child, &below))
			return;
	}
	foreach (lc, children)
		route_input(route, step, lfirst(lc), var->varattno);
}

/* The leader does the waiting, and then passes the filter on to the workers. */
static void
route_gather(Route *route, const Step *step, const Var *var)
{
	Crossing *crossing = palloc(sizeof(Crossing));
	Plan *input = outerPlan(step->visit.plan);
	Step in_workers = *step;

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
quals_should_go_first(const Route *route, const Scan *scan, const Var *var,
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
may_strike_hidden_rows(Route *route, const Step *step, const Var *key)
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
route_table(Route *route, const Step *step, const Var *var)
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
route_before_qual(Route *route, const Step *step, const Var *var)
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

/* Take the filter to the input that a column comes from, if that is allowed. */
static void
route_through(Route *route, Step step, const Var *var)
{
	Plan *plan = step.visit.plan;

	step.joins += is_join(plan);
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
			break;
		default:
			route_children(route, &step, var);
			break;
	}
}

static void
test_output(Route *route, const Step *step, AttrNumber column, Oid type)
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
is_worth_testing(const Route *route, const Step *step)
{
	const Plan *plan = step->visit.plan;

	return (step->work || route->request->even_next_to_join) &&
		   !step->cut_short && !IsA(plan, Hash) && !plan->async_capable &&
		   !(IsA(plan, HashJoin) && plan->parallel_aware);
}

static void
route_output(Route *route, Step step, AttrNumber column)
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
	if (step.grouping == SJ_GROUPED_FIRST && is_join(plan))
	{
		test_output(route, &step, column, exprType(expr));
		step.grouping = SJ_GROUPED_BELOW;
	}

	if (var != NULL && may_have_uses(plan))
		route_uses(route, &step, var);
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
describe(const Route *route)
{
	const SjRouteRequest *request = route->request;
	double rows = route->has_uses ? route->use_rows : 0;

	if (sj_is_core_join(request->join->plan))
		rows = Max(rows, innerPlan(request->join->plan)->plan_rows);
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
route_from_join(Route *route, Plan *input, AttrNumber column)
{
	const SjVisit *join = route->request->join;
	Step step = {sj_visit_input(route->request->stmt, join, input)};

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
	else if (!enter_input(route, &(Step){*join}, input, &step))
		return;

	/* A nested loop's lookup keeps its child's rows as they are. */
	if (sj_is_custom_plan(input, &sj_lookup_methods) &&
		IsA(join->plan, NestLoop) && input == innerPlan(join->plan) &&
		sj_decode_lookup((CustomScan *) input).kind == SJ_LOOKUP_LOOP)
	{
		route->nodes = lappend_int(route->nodes, input->plan_node_id);
		step.visit.plan = linitial(sj_plan_children(input));
	}

	step.visit.parent = join;
	route_output(route, step, column);
}

static bool
is_worth_having(const Route *route)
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
 * *filter is filled in.
 */
SjVerdict
sj_route_filter(const SjRouteRequest *request, Plan *input, AttrNumber column,
				SjFilterSpec *filter)
{
	Route route = {request, sj_key_kind(request->opno, request->collation)};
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
		sj_add_shard_condition(request->stmt, &((Shard *) lfirst(lc))->keyed,
							   ((Shard *) lfirst(lc))->use);
	*filter = describe(&route);
	filter->builds_first = request->may_build_first &&
						   (route.shards != NIL || route.has_whole_groups);
	return SJ_ACCEPT;
}
