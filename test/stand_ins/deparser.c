/*
 * deparser.c
 *		A stand-in for an extension that sends queries elsewhere as SQL.
 *
 * If a statement ends in "-- deparse", it turns the Query back into text, and
 * plans what the parser makes of that.  Version 14 exports no function for it.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/planner.h"
#include "tcop/tcopprot.h"
#include "utils/ruleutils.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static planner_hook_type next_planner;

static Query *
through_text(Query *query)
{
#if PG_VERSION_NUM >= 150000
	char *text = pg_get_querydef(copyObject(query), false);

	query = linitial(pg_analyze_and_rewrite_fixedparams(
		linitial(pg_parse_query(text)), text, NULL, 0, NULL));
#endif
	return query;
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo params)
{
	if (text != NULL && strstr(text, "-- deparse") != NULL)
		query = through_text(query);
	return next_planner(query, text, options, params);
}

void
_PG_init(void)
{
	next_planner = planner_hook != NULL ? planner_hook : standard_planner;
	planner_hook = plan_query;
}
