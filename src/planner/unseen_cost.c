/*
 * unseen_cost.c
 *		Compares plans where a rewrite knows of work that the planner missed.
 *
 * Some of that work is certain, such as searching an array for each row.  Some
 * is only a risk: the first page of customers may be the ones with thousands of
 * orders.  A plan that avoids a risk must not lose much if it never comes
 * about.
 */
#include "postgres.h"

#include <float.h>

#include "optimizer/optimizer.h"

#include "common/compat.h"
#include "planner/compare.h"
#include "planner/unseen_cost.h"
#include "planner/work.h"

SjUnseenCost
sj_find_unseen_cost(const SjMatchId *id, PlannedStmt *written,
					int cursor_options)
{
	SjUnseenCost unseen = {id->rewrite};

	unseen.estimate = sj_statement_cost(written, cursor_options);
	if (id->rewrite->unseen_cost != NULL)
		unseen.cost = id->rewrite->unseen_cost(id->match, written);
	return unseen;
}

/*
 * The rows touched tell the time better than costs do, which price cached pages
 * as reads.  But only costs tell how soon a LIMIT is likely to be met.
 */
static bool
may_lose_too_much(double cost_ratio, SjAmount ours, SjAmount stock)
{
	return ours.expected > SJ_LOSS_IF_WRONG * stock.expected ||
		   ours.least > SJ_LOSS_IF_WRONG * stock.least ||
		   (stock.least < stock.expected && cost_ratio > SJ_LOSS_IF_WRONG);
}

/* Is a variant's plan better than that of the statement as written? */
bool
sj_beats_unseen_cost(const SjUnseenCost *unseen, const SjVariant *variant,
					 PlannedStmt *rewritten, PlannedStmt *written,
					 int cursor_options)
{
	Cost cost = sj_statement_cost(rewritten, cursor_options);
	Cost saved =
		list_member_ptr(variant->rewrites, unseen->rewrite) ? unseen->cost : 0;
	double saved_rows = saved / Max(cpu_tuple_cost, DBL_MIN);
	SjAmount ours = sj_plan_work(rewritten);
	SjAmount stock = sj_plan_work(written);

	if (sj_disabled_nodes(rewritten->planTree) >
		sj_disabled_nodes(written->planTree))
		return false;

	if (unseen->rewrite->unseen_cost_is_a_risk &&
		may_lose_too_much(cost / Max(unseen->estimate, DBL_MIN), ours, stock))
		return false;

	stock.expected += saved_rows;
	stock.least += saved_rows;
	return cost * SJ_LOSS_IF_RIGHT < unseen->estimate + saved &&
		   sj_keeps_loss_bounded(ours, stock);
}
