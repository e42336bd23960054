/*
 * lower_bound.c
 *		The least that a statement can cost as written, without planning it.
 *
 * A rewritten plan that costs less than one part of the plain plan has won, and
 * the time to plan the plain variant is saved.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "spec/join.h"
#include "plan_tree.h"
#include "choose/lower_bound.h"
#include "analyze/protection.h"

/*
 * The body of a shared CTE that the variant rewrote, or NULL.  It can be
 * planned by itself, and the statement is charged the whole of it.
 */
Query *
sj_shared_cte_as_written(const Query *statement, const SjVariant *variant)
{
	ListCell *written;
	ListCell *rewritten;

	forboth (written, statement->cteList, rewritten, variant->query->cteList)
	{
		if (list_member_ptr(variant->needs.copyable_ctes, lfirst(rewritten)))
			return castNode(Query,
							lfirst_node(CommonTableExpr, written)->ctequery);
	}
	return NULL;
}

static bool
is_uncorrelated_not_in(const Plan *plan)
{
	List *exprs;

	if (!sj_is_join_plan(plan))
		return false;
	exprs = ((const CustomScan *) plan)->custom_exprs;
	return list_nth(exprs, SJ_EXPRS_NULL_AWARE_KEYS) != NIL &&
		   list_nth(exprs, SJ_EXPRS_KEYS) == NIL &&
		   list_nth(exprs, SJ_EXPRS_RESIDUAL) == NIL;
}

/*
 * What the NOT INs of a rewritten plan would cost as written.  One that is too
 * large to hash reads half of its subquery for each row.
 */
Cost
sj_cost_of_rescans(Plan *plan)
{
	List *children;
	Cost cost = 0;
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL || IsA(plan, Limit))
		return 0;

	children = sj_plan_children(plan);
	if (is_uncorrelated_not_in(plan))
	{
		const Plan *left = list_nth(children, SJ_LEFT);
		const Plan *right = list_nth(children, SJ_RIGHT);

		if (!sj_fits_hashed_subplan(right))
			cost =
				left->plan_rows * (right->total_cost - right->startup_cost) / 2;
	}

	foreach (lc, children)
		cost += sj_cost_of_rescans(lfirst(lc));
	return cost;
}
