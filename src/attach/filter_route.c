/*
 * filter_route.c
 *		Following a key column down a finished plan, to where it can be tested.
 *
 * filter_reach.c says which nodes a filter may pass.  Where it has to stop, it
 * tests that node's output.  The caller has made sure that nothing on the way
 * has a side effect, and that the key's functions may see any row.
 *
 * Some nodes stop reading an input early.  A merge join ends with its shorter
 * side, and a hash join reads one outer row and ends if its table is empty.  A
 * filter that hides the row at which they would stop makes the scan read on,
 * which takes time and could raise an error.  So below a hash join it waits for
 * the table, and below the others it applies only to what is read in full.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analyze/failures.h"
#include "attach/filter_route.h"
#include "attach/scan_notes.h"
#include "compat.h"
#include "plan_tree.h"
#include "spec/filter.h"
#include "spec/join.h"

#define SELECTIVE_QUALS 0.25 /* the share of rows that pass */
#define WIDE_KEY 64

/* The part of a route that runs in one process. */
typedef struct SjRoute
{
	const SjRouteRequest *request;
	SjKeyKind kind;
	List *nodes;
	List *targets;
	double rows;   /* that the targets are expected to test */
	List *gathers; /* SjCrossing */
} SjRoute;

/* A route goes on in the workers of a Gather. */
typedef struct SjCrossing
{
	Plan *gather;
	List *target; /* on the Gather; its column is not known yet */
	SjRoute below;
} SjCrossing;

/* What lies between the node that is being looked at and the join. */
typedef struct SjAbove
{
	bool work; /* enough to be worth testing rows one at a time */
	bool stops_early;
	SjGrouping grouping; /* of the next target */
	List *hash_joins;	 /* that may read a row before they build */
} SjAbove;

static void route_output(SjRoute *route, Plan *plan, AttrNumber column,
						 SjAbove above);

static List *
add_target(SjRoute *route, const Plan *plan, SjPlace place, int column,
		   Oid type, SjAbove above)
{
	List *target = list_concat(list_make5_int(plan->plan_node_id, place, column,
											  get_typlen(type), above.grouping),
							   above.hash_joins);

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

/*
 * The first target below grouping must test every row from the first on.  So it
 * cannot wait for a hash join, nor be left out because of an early stop.
 */
static bool
route_grouping(SjRoute *route, Plan *plan, const Var *var, SjAbove above,
			   int ncolumns, const AttrNumber *columns, const Oid *operators,
			   const Oid *collations)
{
	if (above.hash_joins != NIL ||
		(above.stops_early && !sj_reads_all_input(outerPlan(plan))))
		return false;

	for (int i = 0; i < ncolumns; i++)
	{
		if (columns[i] == var->varattno &&
			agrees_with_filter(route->request, operators[i], collations[i]))
		{
			above.grouping = SJ_GROUPED_FIRST;
			route_output(route, outerPlan(plan), var->varattno, above);
			return true;
		}
	}
	return false;
}

static bool
is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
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
			  is_integer_type(a->vartype) && is_integer_type(b->vartype))) &&
			agrees_with_filter(request, clause->opno, clause->inputcollid))
			return a->varno == var->varno ? b : a;
	}
	return NULL;
}

static bool
may_end_on_empty_table(const Join *join)
{
	return (join->jointype == JOIN_INNER || join->jointype == JOIN_SEMI ||
			sj_is_right_semi(join->jointype)) &&
		   sj_reads_outer_row_first(join);
}

static bool
may_leave_unread(const Join *join, bool outer)
{
	if (IsA(join, MergeJoin))
		return true;
	return IsA(join, NestLoop) && !outer &&
		   (join->inner_unique || join->jointype == JOIN_SEMI);
}

/* With an outer row's first match hidden, could the join fail on the next? */
static bool
can_fail_past_match(const Join *join)
{
	return (join->inner_unique || join->jointype == JOIN_SEMI) &&
		   sj_planned_can_fail(NULL, (Node *) join->joinqual);
}

static void
route_join_input(SjRoute *route, Join *join, const Var *var, SjAbove above)
{
	bool outer = var->varno == OUTER_VAR;

	if (route->request->keeps_early_stops)
	{
		above.stops_early |= may_leave_unread(join, outer);
		if (outer && IsA(join, HashJoin) && may_end_on_empty_table(join))
			above.hash_joins = lappend_int(list_copy(above.hash_joins),
										   join->plan.plan_node_id);
	}
	route_output(route, outer ? outerPlan(join) : innerPlan(join),
				 var->varattno, above);
}

static bool
route_join(SjRoute *route, Join *join, const Var *var, List *equalities,
		   SjAbove above)
{
	SjReach reach = route->request->reach;
	bool outer = var->varno == OUTER_VAR;
	bool spares_inner =
		route->request->keeps_early_stops && can_fail_past_match(join);
	Var *other;

	if (!sj_filter_enters_join(join->jointype, outer, reach) ||
		(spares_inner && !outer))
		return false;
	route_join_input(route, join, var, above);

	if (reach >= SJ_REACH_ROWS && !spares_inner &&
		(join->jointype == JOIN_INNER || join->jointype == JOIN_SEMI) &&
		(other = sj_equal_column(route->request, equalities, var)) != NULL)
		route_join_input(route, join, other, above);
	return true;
}

/* Another of our joins filters its own right side, by the left rows it gets. */
static bool
route_own_join(SjRoute *route, CustomScan *join, const Var *var, SjAbove above)
{
	List *columns = list_nth(join->custom_private, SJ_PRIVATE_LEFT_COLUMNS);

	if (var->varattno > list_length(columns))
		return false;

	route_output(route, linitial(join->custom_plans),
				 (AttrNumber) (list_nth_int(columns, var->varattno - 1) + 1),
				 above);
	return true;
}

static bool
route_children(SjRoute *route, Plan *plan, const Var *var, SjAbove above)
{
	List *children = outerPlan(plan) != NULL ? list_make1(outerPlan(plan))
											 : sj_plan_children(plan);
	ListCell *lc;

	/* An asynchronous child is not read by way of its usual function. */
	foreach (lc, children)
	{
		if (lfirst(lc) == NULL || ((Plan *) lfirst(lc))->async_capable)
			return false;
	}
	foreach (lc, children)
		route_output(route, lfirst(lc), var->varattno, above);
	return children != NIL;
}

static bool
route_gather(SjRoute *route, Plan *gather, const Var *var, SjAbove above)
{
	SjCrossing *crossing = palloc(sizeof(SjCrossing));
	Plan *input = outerPlan(gather);
	SjAbove in_workers = above;

	if (sj_is_filter_plan(input, &sj_relay_methods))
		input = outerPlan(input);

	*crossing = (SjCrossing){gather, NIL, {route->request, route->kind}};
	in_workers.hash_joins = NIL;
	route_output(&crossing->below, input, var->varattno, in_workers);
	if (crossing->below.targets == NIL)
		return false;

	crossing->target =
		add_target(route, gather, SJ_PLACE_WORKERS, 0, var->vartype, above);
	route->rows += crossing->below.rows;
	route->gathers = lappend(route->gathers, crossing);
	return true;
}

/* Some keys take longer to hash than the quals take to discard their rows. */
static bool
quals_should_go_first(const SjRoute *route, const Scan *scan, const Var *var,
					  double rows)
{
	Oid table = rt_fetch(scan->scanrelid, route->request->stmt->rtable)->relid;

	if (scan->plan.qual == NIL || scan->plan.plan_rows > rows * SELECTIVE_QUALS)
		return false;
	return route->kind == SJ_KIND_OTHER ||
		   (route->kind == SJ_KIND_BYTES &&
			get_attavgwidth(table, var->varattno) > WIDE_KEY);
}

/* A Bitmap Heap Scan may let a row by untested. */
static bool
route_table(SjRoute *route, Scan *scan, const Var *var, SjAbove above)
{
	const SjScanNote *note =
		sj_scan_note(route->request->stmt, scan->scanrelid);
	double rows;

	if (note == NULL || above.stops_early ||
		(IsA(scan, BitmapHeapScan) && above.grouping == SJ_GROUPED_FIRST))
		return false;

	rows = IsA(scan, SeqScan) ? note->rel->tuples : outerPlan(scan)->plan_rows;
	if (quals_should_go_first(route, scan, var, rows))
		return false;

	add_target(route, &scan->plan, SJ_PLACE_TABLE, var->varattno, var->vartype,
			   above);
	route->rows += rows;
	return true;
}

static bool
is_join(const Plan *plan)
{
	return IsA(plan, HashJoin) || IsA(plan, MergeJoin) || IsA(plan, NestLoop) ||
		   sj_is_join_plan(plan);
}

/* Could the node fail on a row that comes after its reader would have ended? */
static bool
can_fail_later(Plan *plan)
{
	return is_join(plan) || sj_planned_can_fail(NULL, (Node *) plan->qual) ||
		   sj_planned_can_fail(NULL, (Node *) plan->targetlist);
}

/* Take the filter to the input that a column comes from, if that is allowed. */
static bool
route_input(SjRoute *route, Plan *plan, const Var *var, SjAbove above)
{
	if (IsA(plan, SeqScan) || IsA(plan, BitmapHeapScan))
		return route_table(route, (Scan *) plan, var, above);
	if (sj_reach_to_pass(nodeTag(plan)) > route->request->reach ||
		(above.stops_early && can_fail_later(plan)))
		return false;

	above.stops_early &= !sj_reads_all_input(plan);
	above.work |= !IsA(plan, Append) && !IsA(plan, MergeAppend) &&
				  !IsA(plan, Result) && !IsA(plan, SubqueryScan);

	switch (nodeTag(plan))
	{
		case T_Agg:
		{
			Agg *agg = (Agg *) plan;

			return agg->groupingSets == NIL && agg->chain == NIL &&
				   route_grouping(route, plan, var, above, agg->numCols,
								  agg->grpColIdx, agg->grpOperators,
								  agg->grpCollations);
		}
		case T_Group:
		{
			Group *group = (Group *) plan;

			return route_grouping(route, plan, var, above, group->numCols,
								  group->grpColIdx, group->grpOperators,
								  group->grpCollations);
		}
		case T_Unique:
		{
			Unique *unique = (Unique *) plan;

			return route_grouping(route, plan, var, above, unique->numCols,
								  unique->uniqColIdx, unique->uniqOperators,
								  unique->uniqCollations);
		}
		case T_HashJoin:
			return route_join(route, (Join *) plan, var,
							  ((HashJoin *) plan)->hashclauses, above);
		case T_MergeJoin:
			return route_join(route, (Join *) plan, var,
							  ((MergeJoin *) plan)->mergeclauses, above);
		case T_NestLoop:
			return route_join(route, (Join *) plan, var,
							  ((Join *) plan)->joinqual, above);
		case T_Gather:
		case T_GatherMerge:
			return route_gather(route, plan, var, above);
		case T_CustomScan:
			if (sj_is_join_plan(plan))
				return route_own_join(route, (CustomScan *) plan, var, above);
			return sj_is_filter_plan(plan, &sj_collector_methods) &&
				   route_children(route, plan, var, above);
		default:
			return route_children(route, plan, var, above);
	}
}

static void
test_output(SjRoute *route, Plan *plan, AttrNumber column, Oid type,
			SjAbove above)
{
	add_target(route, plan, SJ_PLACE_OUTPUT, column, type, above);
	route->rows += plan->plan_rows;
}

/*
 * A Parallel Hash Join's output can be tested only by a relay or by our join,
 * which attach their targets late; see filter/scan_filter.c.  It is only
 * through one of those that a filter gets there from above grouping.
 */
static bool
is_worth_testing(const SjRoute *route, const Plan *plan, SjAbove above)
{
	return (above.work || route->request->even_next_to_join) &&
		   !above.stops_early && !IsA(plan, Hash) &&
		   !(IsA(plan, HashJoin) && plan->parallel_aware);
}

static void
route_output(SjRoute *route, Plan *plan, AttrNumber column, SjAbove above)
{
	Node *expr =
		(Node *) list_nth_node(TargetEntry, plan->targetlist, column - 1)->expr;
	Var *var = sj_plain_var(expr);
	bool tested = above.grouping == SJ_GROUPED_FIRST && is_join(plan);

	check_stack_depth();
	route->nodes = lappend_int(route->nodes, plan->plan_node_id);

	/* Further down, the targets are then free to wait and to rest. */
	if (tested)
	{
		test_output(route, plan, column, exprType(expr), above);
		above.grouping = SJ_GROUPED_BELOW;
	}
	if ((var == NULL || !route_input(route, plan, var, above)) && !tested &&
		(above.grouping == SJ_GROUPED_FIRST ||
		 is_worth_testing(route, plan, above)))
		test_output(route, plan, column, exprType(expr), above);
}

/* Put a node that returns the same rows between a parent and its child. */
CustomScan *
sj_insert_filter_node(Plan *parent, const CustomScanMethods *methods,
					  int *next_node_id)
{
	CustomScan *node = makeNode(CustomScan);
	Plan *plan = &node->scan.plan;

	node->methods = methods;
	sj_pass_rows_through(plan, outerPlan(parent), (*next_node_id)++);

	/* A Hash's keys may use parameters that its child does not. */
	plan->extParam = bms_add_members(plan->extParam, parent->extParam);
	plan->allParam = bms_add_members(plan->allParam, parent->allParam);
	outerPlan(parent) = plan;
	return node;
}

static List *
describe(const SjRoute *route)
{
	const SjRouteRequest *request = route->request;

	return list_make4(list_make2_oid(request->opno, request->collation),
					  list_make3_int(request->join->plan_node_id,
									 request->built_from, request->reads_ahead),
					  route->nodes, route->targets);
}

/* All filters that cross a Gather share one relay. */
static void
add_to_relay(const SjCrossing *crossing, int *next_node_id)
{
	CustomScan *relay = (CustomScan *) outerPlan(crossing->gather);

	if (!sj_is_filter_plan(&relay->scan.plan, &sj_relay_methods))
		relay = sj_insert_filter_node(crossing->gather, &sj_relay_methods,
									  next_node_id);
	relay->scan.plan.parallel_aware = true;
	lfirst_int(list_nth_cell(crossing->target, SJ_TARGET_COLUMN)) =
		list_length(relay->custom_private);
	relay->custom_private =
		lappend(relay->custom_private, describe(&crossing->below));
}

/*
 * Place a filter on one output column of a join's input.  Returns it as
 * spec/filter.h describes, or NIL if there is too little to test.
 */
List *
sj_route_filter(const SjRouteRequest *request, Plan *input, AttrNumber column)
{
	SjRoute route = {request, sj_key_kind(request->opno, request->collation)};
	ListCell *lc;

	route_output(&route, input, column,
				 (SjAbove){.stops_early = IsA(request->join, MergeJoin)});
	if (route.targets == NIL || route.rows < request->min_rows)
		return NIL;

	foreach (lc, route.gathers)
		add_to_relay(lfirst(lc), request->next_node_id);
	return describe(&route);
}
