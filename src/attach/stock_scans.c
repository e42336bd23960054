/*
 * stock_scans.c
 *		Which tables stock's plan scans only once, however often it is run.
 *
 * A hash table keeps its rows even if a stable function has chosen them.  A
 * node that takes its place must do so too, or be slower with every run.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"

#include "attach/plan_exprs.h"
#include "attach/stock_scans.h"
#include "compat.h"
#include "plan_tree.h"

#define SCANNED_ONCE 0x01
#define SCANNED_AGAIN 0x02

/* Some nodes do only if they are told that they will be rewound. */
static bool
keeps_rows(const Plan *parent, const Plan *plan)
{
	if (IsA(plan, Material) || IsA(plan, Sort))
		return IsA(parent, NestLoop) && plan == innerPlan(parent) &&
			   ((const NestLoop *) parent)->nestParams == NIL;
	return IsA(plan, Hash) ||
		   (IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_HASHED);
}

static bool
is_same_table(const RangeTblEntry *a, const RangeTblEntry *b)
{
	return a->relid == b->relid &&
		   strcmp(a->eref->aliasname, b->eref->aliasname) == 0;
}

/* The server keeps the result of a subquery that has no parameters. */
static int
find_scans(const PlannedStmt *stock, const Plan *parent, List *plans, bool kept,
		   const RangeTblEntry *table)
{
	int found = 0;
	ListCell *lc;

	check_stack_depth();
	foreach (lc, plans)
	{
		Plan *plan = lfirst(lc);
		bool once;

		CHECK_FOR_INTERRUPTS();
		if (plan == NULL)
			continue;
		once = kept || ((parent != NULL ? keeps_rows(parent, plan)
										: plan != stock->planTree) &&
						bms_is_empty(sj_params_below(stock, plan)));
		if (sj_scanned_relid(plan) != 0 &&
			is_same_table(rt_fetch(sj_scanned_relid(plan), stock->rtable),
						  table))
			found |= once ? SCANNED_ONCE : SCANNED_AGAIN;
		found |= find_scans(stock, plan, sj_plan_children(plan), once, table);
	}
	return found;
}

bool
sj_stock_scans_once(const PlannedStmt *stock, const RangeTblEntry *table)
{
	List *trees = lcons(stock->planTree, list_copy(stock->subplans));

	return find_scans(stock, NULL, trees, false, table) == SCANNED_ONCE;
}
