/*
 * cte_copies.c
 *		Gives each reference to a rewritten CTE a copy of its own.
 *
 * A key filter may not enter a shared CTE, which so aggregates the whole table.
 * A copy takes another scan, but may aggregate only the few keys asked for.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "exec/spec.h"
#include "fallible.h"
#include "plan_tree.h"
#include "rewrite/cte_copies.h"
#include "rewrite/reads.h"

/* Shared CTEs are copied for at most this many references. */
#define MAX_CTE_COPIES 4

/* Inlining lets the planner push conditions down to rows they never saw. */
static bool
outputs_are_only_compared(SjLevel *level)
{
	ListCell *lc;
	ListCell *op;

	foreach (lc, level->query->targetList)
	{
		const SjUse *use = sj_output_use(level, lfirst(lc));

		if (use->exposed)
			return false;
		foreach (op, use->operators)
			if (sj_operator_can_fail(((OpExpr *) lfirst(op))->opno))
				return false;
	}
	return true;
}

/* The shared CTE around a level, if each reference may have its own copy. */
CommonTableExpr *
sj_find_copyable_cte(SjLevel *level)
{
	while (level->cte == NULL && level->references != NIL)
		level = level->parent;

	/* Copies of CTEs that read CTEs would multiply. */
	if (level->cte == NULL || level->reads_cte ||
		level->cte->ctematerialized != CTEMaterializeDefault ||
		level->cte->cterefcount < 2 ||
		level->cte->cterefcount > MAX_CTE_COPIES ||
		level->query->commandType != CMD_SELECT ||
		!outputs_are_only_compared(level))
		return NULL;
	return level->cte;
}

static void
set_materialized(List *ctes, CTEMaterialize materialized)
{
	ListCell *lc;

	foreach (lc, ctes)
		lfirst_node(CommonTableExpr, lc)->ctematerialized = materialized;
}

/* A copy of the statement in which these CTEs are NOT MATERIALIZED. */
Query *
sj_copy_ctes(Query *statement, List *ctes)
{
	Query *copy;

	set_materialized(ctes, CTEMaterializeNever);
	copy = copyObject(statement);
	set_materialized(ctes, CTEMaterializeDefault);
	return copy;
}

/* What the aggregates with a HAVING clause cost, beyond their input. */
static Cost
cost_of_aggregating(List *plans)
{
	Cost cost = 0;
	ListCell *lc;

	check_stack_depth();
	foreach (lc, plans)
	{
		Plan *plan = lfirst(lc);

		if (plan == NULL)
			continue;
		if (IsA(plan, Agg) && plan->qual != NIL)
			cost += plan->total_cost - outerPlan(plan)->total_cost;
		cost += cost_of_aggregating(sj_plan_children(plan));
	}
	return cost;
}

/* What the key filter saves shows as a join that costs less than its inputs. */
static bool
filters_an_aggregate(Plan *join)
{
	Plan *left;
	Plan *right;
	Cost aggregating;

	if (!sj_is_join_plan(join))
		return false;

	left = list_nth(sj_plan_children(join), SJ_LEFT);
	right = list_nth(sj_plan_children(join), SJ_RIGHT);
	aggregating = cost_of_aggregating(list_make1(right));
	return aggregating > 0 && join->total_cost < left->total_cost +
													 right->total_cost -
													 aggregating / 2;
}

/*
 * Does a key filter spare each copy most of its work?  Then the copies win,
 * whatever the costs say: they price a scan of cached pages far above an
 * aggregate over its rows, which takes several times as long.
 */
bool
sj_copies_are_filtered(PlannedStmt *stmt, List *ctes)
{
	int copies = 0;
	ListCell *lc;

	foreach (lc, ctes)
		copies += lfirst_node(CommonTableExpr, lc)->cterefcount;
	return sj_count_plan_nodes(stmt, filters_an_aggregate) >= copies;
}
