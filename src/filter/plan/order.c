/*
 * order.c
 *		May a filter change the order of a node's rows?
 *
 * With fewer rows, a sort gives its ties in another order, and a hash table all
 * of its rows.  Each node above passes that on, even another sort.  One that
 * stops early or picks among rows then meets others, on which something could
 * fail.  Only grouping of sorted rows restores the order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "analyze/build.h"
#include "analyze/functions.h"
#include "common/compat.h"
#include "filter/plan/order.h"
#include "plantree/exprs.h"
#include "plantree/keeping.h"
#include "plantree/walk.h"

/* May the filter count on a node's being read to its end? */
bool
sj_count_on_end(const SjReading *reading, bool *needs_all_rows)
{
	*needs_all_rows |= reading->extent == SJ_FINISHED_WITH_STATEMENT;
	return reading->extent != SJ_UNFINISHED;
}

/*
 * May its parent read a fallible input by the order of this one's rows?  After
 * a pick they are other rows, and then even a hash join or an Append may.
 */
static bool
steers_fallible_input(const SjHazards *hazards, const SjReading *reading,
					  bool has_picked)
{
	Plan *parent = reading->parent->plan;

	if (innerPlan(parent) == NULL)
		return has_picked && outerPlan(parent) == NULL &&
			   !IsA(parent, SubqueryScan) &&
			   sj_plan_can_fail(hazards->stmt, parent);
	return (has_picked || !IsA(parent, HashJoin)) &&
		   sj_plan_can_fail(hazards->stmt, reading->plan == innerPlan(parent)
											   ? outerPlan(parent)
											   : innerPlan(parent));
}

/* It tests a row against those of one input in order, until one passes. */
bool
sj_can_fail_before_match(const SjHazards *hazards, const Plan *plan,
						 const Plan *input)
{
	const Join *join = (const Join *) plan;

	return sj_is_core_join(plan) &&
		   (input != innerPlan(plan)
				? sj_is_right_semi(join->jointype)
				: join->inner_unique || join->jointype == JOIN_SEMI ||
					  join->jointype == JOIN_ANTI) &&
		   sj_expr_can_fail(hazards, (Node *) join->joinqual);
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
can_fail_on_own_pick(SjHazards *hazards, Plan *plan)
{
	return sj_expr_can_fail(
		hazards, without_aggregated_values(
					 (Node *) sj_plan_expressions(hazards->stmt, plan), NULL));
}

static bool
groups_sorted_rows(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;

	return IsA(plan, Group) || IsA(plan, Unique) ||
		   (IsA(plan, Agg) && agg->groupingSets == NIL &&
			(agg->aggstrategy == AGG_PLAIN || agg->aggstrategy == AGG_SORTED));
}

/* An array keeps the order, and ANY or ALL stops at the deciding row. */
static bool
subplan_order_is_free(SjHazards *hazards, const Plan *root,
					  bool *needs_all_rows)
{
	int place = 0;
	SjReaders *readers;
	ListCell *lc;

	while (list_nth(hazards->stmt->subplans, place) != root)
		place++;
	if (hazards->readers == NULL)
		hazards->readers = sj_find_readers(hazards->stmt);
	readers = &hazards->readers[place];

	if (!readers->order_is_free)
	{
		foreach (lc, readers->calls)
			if (lfirst_node(SubPlan, lc)->subLinkType == ARRAY_SUBLINK ||
				sj_expr_can_fail(hazards, lfirst_node(SubPlan, lc)->testexpr))
				return false;
		foreach (lc, readers->scans)
			if (!sj_order_is_free(hazards, lfirst(lc),
								  &readers->needs_all_rows))
				return false;
		readers->order_is_free = true;
	}
	*needs_all_rows |= readers->needs_all_rows;
	return true;
}

/*
 * A node that can fail must be read to its end, so that it meets all the same
 * rows.  Once a node has picked among them, nothing may be able to fail.
 */
bool
sj_order_is_free(SjHazards *hazards, const SjReading *reading,
				 bool *needs_all_rows)
{
	bool has_picked = false;

	check_stack_depth();
	for (;; reading = reading->parent)
	{
		Plan *plan = reading->plan;

		CHECK_FOR_INTERRUPTS();

		/* A write checks the table's constraints on the picked rows. */
		if (IsA(plan, ModifyTable) &&
			(has_picked || sj_plan_node_picks(hazards, plan)))
			return false;
		if (!has_picked && sj_plan_node_picks(hazards, plan))
		{
			if (can_fail_on_own_pick(hazards, plan))
				return false;
			has_picked = true;
		}
		else if (!has_picked && groups_sorted_rows(plan))
			return true;
		else if (sj_plan_node_can_fail(hazards, plan) &&
				 (has_picked || !sj_count_on_end(reading, needs_all_rows)))
			return false;

		if (reading->parent == NULL)
			return plan == hazards->stmt->planTree ||
				   (!has_picked &&
					subplan_order_is_free(hazards, plan, needs_all_rows));
		if (sj_can_fail_before_match(hazards, reading->parent->plan, plan) ||
			(steers_fallible_input(hazards, reading, has_picked) &&
			 (has_picked || !sj_count_on_end(reading->parent, needs_all_rows))))
			return false;
	}
}
