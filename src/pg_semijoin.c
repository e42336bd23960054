/*
 * pg_semijoin.c
 *		Entry point and hooks.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"

#include "compat.h"
#include "decision.h"
#include "exec/spec.h"
#include "plan/offer.h"
#include "rewrite/driver.h"
#include "settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static planner_hook_type next_planner;
static set_join_pathlist_hook_type next_join_pathlist;

static void
sj_join_pathlist(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer,
				 RelOptInfo *inner, JoinType jointype, JoinPathExtraData *extra)
{
	if (next_join_pathlist != NULL)
		next_join_pathlist(root, joinrel, outer, inner, jointype, extra);

	/* There is no log if something has gone round the planner hook. */
	if (sj_enabled && sj_log != NULL)
		sj_offer_paths(root, joinrel, outer, inner, jointype, extra);
}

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
	next_join_pathlist = set_join_pathlist_hook;
	set_join_pathlist_hook = sj_join_pathlist;
	RegisterCustomScanMethods(&sj_scan_methods);
}
