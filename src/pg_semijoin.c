/*
 * pg_semijoin.c
 *		Entry point and hooks.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/planner.h"

#include "compat.h"
#include "decision.h"
#include "rewrite/driver.h"
#include "settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static planner_hook_type next_planner;

static PlannedStmt *
sj_planner(Query *parse, const char *query_string, int cursor_options,
		   ParamListInfo params)
{
	PlannedStmt *result;
	SjLog log;

	if (!sj_enabled)
		return next_planner(parse, query_string, cursor_options, params);

	sj_log_open(&log);
	PG_TRY();
	{
		result = sj_plan_best_form(next_planner, parse, query_string,
								   cursor_options, params);
	}
	PG_FINALLY();
	{
		sj_log_close(&log);
	}
	PG_END_TRY();

	sj_log_report(&log);
	return result;
}

void
_PG_init(void)
{
	sj_define_settings();

	next_planner = planner_hook ? planner_hook : standard_planner;
	planner_hook = sj_planner;
}
