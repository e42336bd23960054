/*
 * step.c
 *		One step of a route: from a node to one of its inputs.
 *
 * A filter must make no node read further than it would without, which
 * takes time and could raise an error.  That holds while each node fetches rows
 * only as it needs them: wherever the join is stopped, the scan stands at the
 * same row.  It also holds for whatever is read to its end.  Any other input
 * may end at a row that the filter would hide; see sj_enter_input().
 */
#include "postgres.h"

#include "filter/plan/order.h"
#include "filter/plan/step.h"
#include "nodes/join.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/walk.h"

bool
sj_is_any_join(const Plan *plan)
{
	return sj_is_core_join(plan) || sj_is_join_plan(plan);
}

/*
 * Can nothing fail between the scans and the join's test of the key?  Then the
 * rows that it will drop may change in any way.  The side that has the keys
 * does not count if it has been read by then.
 */
bool
sj_route_is_harmless(const SjRouting *route)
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
bool
sj_route_may_reorder(const SjRouting *route, SjStep *step, const SjVisit *visit)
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
wait_for_join(SjStep *step, const SjVisit *join)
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
bool
sj_enter_input(const SjRouting *route, const SjStep *from, Plan *input,
			   SjStep *step)
{
	const PlannedStmt *stmt = route->request->stmt;
	const SjVisit *parent = &from->visit;
	SjInputTraits traits;

	*step = *from;
	step->visit = sj_visit_input(stmt, parent, input);
	traits = step->visit.traits;
	if ((from->cut_short || from->last_wait_is_optional) &&
		(sj_is_any_join(parent->plan) ||
		 sj_plan_node_can_fail(stmt, parent->plan)))
	{
		if (from->cut_short)
			return false;
		step->last_wait_is_optional = false;
	}

	/* With fewer rows from one child, an Append would go on to the next. */
	if (from->cut_short &&
		(IsA(parent->plan, Append) || IsA(parent->plan, MergeAppend)))
		return false;

	/* A merge join's current key is of use only while rows come in order. */
	if (sj_follows_merge(route->request) &&
		((traits & SJ_INPUT_ALL_FIRST) || IsA(parent->plan, HashJoin) ||
		 ((traits & SJ_INPUT_REORDERED) && !sj_route_is_harmless(route))))
		return false;

	if ((traits & SJ_INPUT_REORDERED) &&
		!sj_route_may_reorder(route, step, parent))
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
			sj_route_may_reorder(route, step, &step->visit));
}

SjTargetSpec *
sj_make_target(const SjStep *step, SjPlace place, int column, Oid type)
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
