/*
 * keeping.c
 *		May a node keep what a plan gives, from one run to the next?
 *
 * It may if a rescan with the same parameters would give the same rows,
 * and if the executor will say when those change.  A stable function may read a
 * setting or the role, and a volatile function of the statement may change
 * those between two runs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"

#include "common/compat.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/keeping.h"
#include "plantree/node_traits.h"
#include "plantree/params.h"
#include "plantree/visits.h"
#include "plantree/walk.h"

/* Material and Sort keep their rows only if told that they will be rewound. */
static bool
surely_keeps_input(const SjVisit *visit)
{
	if (IsA(visit->plan, Material) || IsA(visit->plan, Sort))
		return visit->parent != NULL
				   ? sj_is_loop_inner(visit) &&
						 ((NestLoop *) visit->parent->plan)->nestParams == NIL
				   : visit->subplan != NULL;
	return IsA(visit->plan, Hash) || IsA(visit->plan, Agg);
}

/* Does the server keep the result of a node or subplan above the scan? */
static bool
is_kept(const PlannedStmt *stock, const SjVisit *visit)
{
	for (; visit->parent != NULL; visit = visit->parent)
	{
		if ((visit->traits & SJ_INPUT_KEPT) &&
			surely_keeps_input(visit->parent) &&
			bms_is_empty(sj_params_below(stock, visit->parent->plan)))
			return true;
	}
	return visit->subplan != NULL && !visit->repeated &&
		   bms_is_empty(sj_params_below(stock, visit->plan));
}

/* The entry is that of another plan of the statement, so go by its names. */
static bool
stock_scans_once(PlannedStmt *stock, const RangeTblEntry *table)
{
	bool found = false;
	ListCell *lc;

	foreach (lc, sj_plan_visits(stock))
	{
		const SjVisit *visit = lfirst(lc);
		Index relid = sj_scanned_relid(visit->plan);
		const RangeTblEntry *entry =
			relid != 0 ? rt_fetch(relid, stock->rtable) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (entry == NULL || entry->relid != table->relid ||
			strcmp(entry->eref->aliasname, table->eref->aliasname) != 0)
			continue;
		if (!is_kept(stock, visit))
			return false;
		found = true;
	}
	return found;
}

/*
 * A Hash keeps its rows even if a stable function has chosen them.  A node that
 * takes its place must do so too, or be slower with every rescan.  So a stable
 * call counts only if stock would repeat it.  The argument is our statement and
 * stock's.
 */
static bool
stock_calls_again(Plan *plan, const void *arg)
{
	PlannedStmt *const *stmts = arg;
	Index relid = sj_scanned_relid(plan);

	if (!(sj_expr_hazards(stmts[0], sj_plan_expressions(stmts[0], plan)) &
		  SJ_CALLS_STABLE))
		return false;
	return relid == 0 ||
		   !stock_scans_once(stmts[1], rt_fetch(relid, stmts[0]->rtable));
}

SjKeeping
sj_judge_keeping(const PlannedStmt *stmt, const PlannedStmt *stock, Plan *plan,
				 const void *exprs)
{
	const PlannedStmt *stmts[] = {stmt, stock};
	SjHazards hazards = sj_plan_hazards(stmt, plan);
	SjKeeping keeping = {.verdict = SJ_ACCEPT,
						 .params = bms_join(sj_params_below(stmt, plan),
											sj_params_in(stmt, exprs))};

	if (stock != NULL && (hazards & SJ_CALLS_STABLE) &&
		sj_find_in_plan(plan, stock_calls_again, stmts) == NULL)
		hazards &= ~SJ_CALLS_STABLE;
	hazards |= sj_expr_hazards(stmt, exprs);
	keeping.calls_stable = (hazards & SJ_CALLS_STABLE) != 0;

	if ((hazards & (SJ_CALLS_VOLATILE | SJ_LOCKS_ROWS)) ||
		(keeping.calls_stable && sj_stable_calls_may_change(stmt)))
		keeping.verdict = SJ_REFUSE_VOLATILE;
	else if ((hazards & SJ_READS_UNREPEATABLY) ||
			 !sj_params_are_announced(stmt, keeping.params))
		keeping.verdict = SJ_REFUSE_UNREPEATABLE_INPUT;
	return keeping;
}
