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
#include "utils/builtins.h"
#include "utils/hsearch.h"

#include "common/compat.h"
#include "common/context.h"
#include "plantree/exprs.h"
#include "plantree/stock_scans.h"
#include "plantree/walk.h"

#define SCANNED_ONCE 0x01
#define SCANNED_AGAIN 0x02

typedef struct Table
{
	Oid relid;
	NameData alias;
} Table;

typedef struct Scans
{
	Table table;
	int kinds;
} Scans;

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

static Scans *
scans_of(const RangeTblEntry *entry)
{
	Table table = {entry->relid};
	Scans *scans;
	bool found;

	namestrcpy(&table.alias, entry->eref->aliasname);
	scans = hash_search(sj_context->stock_scans, &table, HASH_ENTER, &found);
	if (!found)
		scans->kinds = 0;
	return scans;
}

/* The server keeps the result of a subquery that has no parameters. */
static void
note_scans(const PlannedStmt *stock, const Plan *parent, List *plans, bool kept)
{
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
		if (sj_scanned_relid(plan) != 0)
			scans_of(rt_fetch(sj_scanned_relid(plan), stock->rtable))->kinds |=
				once ? SCANNED_ONCE : SCANNED_AGAIN;
		note_scans(stock, plan, sj_plan_children(plan), once);
	}
}

/* A statement has only one plan of stock's, so that is walked once. */
bool
sj_stock_scans_once(const PlannedStmt *stock, const RangeTblEntry *table)
{
	if (sj_context->stock_scans == NULL)
	{
		HASHCTL layout = {.keysize = sizeof(Table),
						  .entrysize = sizeof(Scans),
						  .hcxt = sj_context->memory};

		sj_context->stock_scans =
			hash_create("pg_semijoin scans", 32, &layout,
						HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
		note_scans(stock, NULL,
				   lcons(stock->planTree, list_copy(stock->subplans)), false);
	}
	return scans_of(table)->kinds == SCANNED_ONCE;
}
