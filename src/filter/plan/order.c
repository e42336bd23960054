/*
 * order.c
 *		May a filter change the order of a node's rows?
 *
 * With fewer input rows, a Sort returns its ties in another order, and a hashed
 * Agg all of its groups.  Each node above passes that on, even another Sort.  A
 * node that stops early, or that picks among rows as LIMIT and DISTINCT ON do,
 * then meets other rows than stock's, on which an expression could fail.  Only
 * the grouping of sorted rows restores the order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "analyze/build.h"
#include "analyze/functions.h"
#include "common/compat.h"
#include "filter/plan/order.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/memo.h"
#include "plantree/node_traits.h"
#include "plantree/walk.h"

/*
 * May the filter count on a node's being read to its end?  Sets *needs_all_rows
 * if that holds only while the executor is asked for the whole result.
 */
bool
sj_count_on_end(const SjVisit *visit, bool *needs_all_rows)
{
	*needs_all_rows |= visit->extent == SJ_FINISHED_WITH_STATEMENT;
	return visit->extent != SJ_UNFINISHED;
}

/*
 * Does the order of this node's rows decide how far its parent reads another
 * input, one that can fail?  In a merge join or a nested loop it does.  Above a
 * node that has picked among rows, the rows themselves may differ, and then
 * even a hash join or an Append may read further.
 */
static bool
steers_fallible_input(const PlannedStmt *stmt, const SjVisit *visit,
					  bool has_picked)
{
	Plan *parent = visit->parent->plan;

	if (innerPlan(parent) == NULL)
		return has_picked && outerPlan(parent) == NULL &&
			   !IsA(parent, SubqueryScan) && sj_plan_can_fail(stmt, parent);
	return (has_picked || !IsA(parent, HashJoin)) &&
		   sj_plan_can_fail(stmt, visit->plan == innerPlan(parent)
									  ? outerPlan(parent)
									  : innerPlan(parent));
}

/* Does a join stop at this input's first match, with a qual that can fail? */
bool
sj_can_fail_before_match(const PlannedStmt *stmt, const Plan *plan,
						 const Plan *input)
{
	const Join *join = (const Join *) plan;

	return sj_is_core_join(plan) &&
		   (input != innerPlan(plan)
				? sj_is_right_semi(join->jointype)
				: join->inner_unique || join->jointype == JOIN_SEMI ||
					  join->jointype == JOIN_ANTI) &&
		   sj_expr_can_fail(stmt, join->joinqual);
}

/* An aggregate's arguments meet the same rows in any order. */
static Node *
without_aggregated_values(Node *node, void *unused)
{
	Aggref *call;
	ListCell *lc;

	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_mutator(node, without_aggregated_values, NULL);
	if (sj_ignores_order(((Aggref *) node)->aggfnoid))
		return sj_make_null(node);

	call = copyObjectImpl(node);
	call->aggfilter = NULL;
	foreach (lc, call->args)
	{
		TargetEntry *value = lfirst(lc);

		value->expr = (Expr *) sj_make_null((Node *) value->expr);
	}
	return (Node *) call;
}

static bool
can_fail_on_own_pick(const PlannedStmt *stmt, Plan *plan)
{
	if (IsA(plan, WindowAgg))
		return sj_plan_node_can_fail(stmt, plan);
	return sj_expr_can_fail(
		stmt, without_aggregated_values(
				  (Node *) sj_plan_expressions(stmt, plan), NULL));
}

static bool
groups_sorted_rows(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;

	return IsA(plan, Group) || IsA(plan, Unique) ||
		   (IsA(plan, Agg) && agg->groupingSets == NIL &&
			(agg->aggstrategy == AGG_PLAIN || agg->aggstrategy == AGG_SORTED));
}

/* ARRAY(...) shows the order, and ANY or ALL tests rows until one decides. */
static bool
subplan_order_is_free(const PlannedStmt *stmt, const SjVisit *top,
					  bool *needs_all_rows)
{
	SjNodeMemo *memo = sj_node_memo(stmt, top->plan);
	ListCell *lc;

	if (!memo->order_is_free)
	{
		foreach (lc, top->subplan->calls)
		{
			const SubPlan *call = ((SjSubplanCall *) lfirst(lc))->subplan;

			if (call->subLinkType == ARRAY_SUBLINK ||
				sj_expr_can_fail(stmt, call->testexpr))
				return false;
		}
		foreach (lc, top->subplan->cte_scans)
		{
			if (!sj_order_is_free(stmt, lfirst(lc), &memo->needs_all_rows))
				return false;
		}
		memo->order_is_free = true;
	}
	*needs_all_rows |= memo->needs_all_rows;
	return true;
}

/*
 * A node that can fail must be read to its end, so that it meets all the same
 * rows.  Once a node has picked among them, nothing may be able to fail.
 */
bool
sj_order_is_free(const PlannedStmt *stmt, const SjVisit *visit,
				 bool *needs_all_rows)
{
	bool has_picked = false;

	check_stack_depth();
	for (;; visit = visit->parent)
	{
		Plan *plan = visit->plan;

		CHECK_FOR_INTERRUPTS();

		/* A write checks the table's constraints on the picked rows. */
		if (IsA(plan, ModifyTable) &&
			(has_picked || sj_picks_among_rows(stmt, plan)))
			return false;
		if (!has_picked && sj_picks_among_rows(stmt, plan))
		{
			if (can_fail_on_own_pick(stmt, plan))
				return false;
			has_picked = true;
		}
		else if (!has_picked && groups_sorted_rows(plan))
			return true;
		else if (sj_plan_node_can_fail(stmt, plan) &&
				 (has_picked || !sj_count_on_end(visit, needs_all_rows)))
			return false;

		if (visit->parent == NULL)
			return visit->subplan == NULL ||
				   (!has_picked &&
					subplan_order_is_free(stmt, visit, needs_all_rows));
		if (sj_can_fail_before_match(stmt, visit->parent->plan, plan) ||
			(steers_fallible_input(stmt, visit, has_picked) &&
			 (has_picked || !sj_count_on_end(visit->parent, needs_all_rows))))
			return false;
	}
}
