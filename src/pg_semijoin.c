/*
 * pg_semijoin.c
 *		Entry point and hooks.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"

#include "attach/scan_notes.h"
#include "compat.h"
#include "decision.h"
#include "spec/join.h"
#include "plan/offer.h"
#include "choose/driver.h"
#include "settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static planner_hook_type next_planner;
static set_join_pathlist_hook_type next_join_pathlist;
static set_rel_pathlist_hook_type next_rel_pathlist;

/* There is no context if something has gone round the planner hook. */
static bool
is_planning(void)
{
	return sj_enabled && sj_context != NULL;
}

static void
sj_rel_pathlist(PlannerInfo *root, RelOptInfo *rel, Index relid,
				RangeTblEntry *entry)
{
	if (next_rel_pathlist != NULL)
		next_rel_pathlist(root, rel, relid, entry);

	if (is_planning())
		sj_note_relation(root, rel, entry);
}

static void
sj_join_pathlist(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer,
				 RelOptInfo *inner, JoinType jointype, JoinPathExtraData *extra)
{
	if (next_join_pathlist != NULL)
		next_join_pathlist(root, joinrel, outer, inner, jointype, extra);

	if (is_planning())
		sj_offer_paths(root, joinrel, outer, inner, jointype, extra);
}

static PlannedStmt *
sj_planner(Query *parse, const char *query_string, int cursor_options,
		   ParamListInfo params)
{
	PlannedStmt *result;
	SjContext context;
	List **reader;

	if (!sj_enabled)
		return next_planner(parse, query_string, cursor_options, params);

	sj_enter_context(&context);
	reader = sj_log_open();
	PG_TRY();
	{
		result = sj_plan_best_variant(next_planner, parse, query_string,
									  cursor_options, params);
	}
	PG_FINALLY();
	{
		sj_leave_context(&context);
	}
	PG_END_TRY();

	sj_log_report(context.decisions, reader);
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
	next_rel_pathlist = set_rel_pathlist_hook;
	set_rel_pathlist_hook = sj_rel_pathlist;
	RegisterCustomScanMethods(&sj_scan_methods);
}
