/*
 * pg_semijoin.c
 *		Entry point and hooks.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "fmgr.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "tcop/utility.h"

#include "common/compat.h"
#include "common/decision.h"
#include "common/settings.h"
#include "common/skip_list.h"
#include "common/stats.h"
#include "filter/exec/collector.h"
#include "join/plan/offer.h"
#include "lookup/exec/link.h"
#include "lookup/exec/node.h"
#include "lookup/plan/limited_exists.h"
#include "nodes/filter.h"
#include "nodes/join.h"
#include "nodes/keyscan.h"
#include "nodes/registry.h"
#include "planner/caller.h"
#include "planner/driver.h"
#include "planner/fallback.h"
#include "planner/jit.h"
#include "planner/stamp.h"
#include "plantree/scan_notes.h"
#include "runtime/fetch.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static planner_hook_type next_planner;
static set_rel_pathlist_hook_type next_rel_pathlist;
static set_join_pathlist_hook_type next_join_pathlist;
static ExecutorStart_hook_type next_executor_start;
static ProcessUtility_hook_type next_utility;

/*
 * Count a call of a pathlist hook, and say whether we may act in it.  There is
 * no context if another extension has called standard_planner() directly.
 */
static bool
may_act(void)
{
	if (sj_context == NULL)
		return false;

	sj_context->planning.steps++;
	sj_context->planning.switched_off |= !sj_enabled;
	return !sj_context->planning.switched_off;
}

static void
sj_rel_pathlist(PlannerInfo *root, RelOptInfo *rel, Index relid,
				RangeTblEntry *entry)
{
	if (next_rel_pathlist != NULL)
		next_rel_pathlist(root, rel, relid, entry);

	if (!may_act())
		return;
	sj_note_relation(root, rel, entry);
	if (!sj_context->planning.hands_off)
		sj_prefer_probes_under_limit(root);
}

static void
sj_join_pathlist(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer,
				 RelOptInfo *inner, JoinType jointype, JoinPathExtraData *extra)
{
	if (next_join_pathlist != NULL)
		next_join_pathlist(root, joinrel, outer, inner, jointype, extra);

	if (may_act() && !sj_context->planning.hands_off)
		sj_offer_paths(root, joinrel, outer, inner, jointype, extra);
}

/* Has it at most one table, and no subquery?  Then no feature can apply. */
static bool
is_trivial(const Query *query)
{
	return !query->hasSubLinks && query->cteList == NIL &&
		   (query->rtable == NIL ||
			(list_length(query->rtable) == 1 &&
			 linitial_node(RangeTblEntry, query->rtable)->rtekind ==
				 RTE_RELATION));
}

static PlannedStmt *
plan_unless_skipped(Query *parse, const char *query_string, int cursor_options,
					ParamListInfo params)
{
	if (sj_enabled && !sj_is_skipped(parse->queryId))
		return sj_plan_best_variant(next_planner, parse, query_string,
									cursor_options, params);

	for (int i = 0; i < SJ_NUM_FEATURES; i++)
	{
		if (sj_feature_mode((SjFeature) i) != SJ_MODE_OFF)
			sj_decide((SjFeature) i, SJ_REFUSE_SKIPPED, "%s",
					  sj_reason_text(SJ_REFUSE_SKIPPED));
	}
	sj_context->planning.switched_off = true;
	return next_planner(parse, query_string, cursor_options, params);
}

/* Planning may run a function that plans, so contexts nest. */
static PlannedStmt *
plan_in_context(Query *parse, const char *query_string, int cursor_options,
				ParamListInfo params)
{
	SjContext *outer = sj_context;
	List **reader = sj_log_reader;
	SjContext context = {
		.memory = CurrentMemoryContext,
		.params = params,
		.is_cursor = (cursor_options & CURSOR_OPT_FAST_PLAN) != 0,
		.in_block = IsTransactionBlock(),
		.explain_only = reader != NULL,
		.logging = reader != NULL || message_level_is_interesting(DEBUG1)};
	PlannedStmt *result;

	sj_log_reader = NULL;
	sj_context = &context;
	PG_TRY();
	{
		result =
			plan_unless_skipped(parse, query_string, cursor_options, params);
	}
	PG_FINALLY();
	{
		sj_context = outer;
	}
	PG_END_TRY();

	if (reader != NULL)
		*reader = context.decisions;
	else
		sj_stats_count_plan(result->queryId, &context.tally);
	sj_log_report(context.decisions);
	return result;
}

static PlannedStmt *
sj_planner(Query *parse, const char *query_string, int cursor_options,
		   ParamListInfo params)
{
	if (sj_plan_cache_is_stale && !is_trivial(parse))
		sj_reset_plan_cache();

	/* Within another statement's planning, our hooks need a fresh context. */
	if (sj_context == NULL && sj_log_reader == NULL &&
		(!sj_enabled || is_trivial(parse)))
		return next_planner(parse, query_string, cursor_options, params);
	return plan_in_context(parse, query_string, cursor_options, params);
}

static void
sj_executor_start(QueryDesc *query, int flags)
{
	sj_check_stamp(query);
	if (sj_plan_cache_is_stale && list_length(query->plannedstmt->rtable) > 1)
		sj_reset_plan_cache();

	flags = sj_fall_back_if_needed(query, flags);
	if ((flags & EXEC_FLAG_EXPLAIN_ONLY) == 0)
		sj_stats_count_execution(query->plannedstmt);
	sj_restore_jit(query, flags);
	next_executor_start(query, flags);
	sj_start_filters(query->planstate);
	sj_link_lookups(query);
}

/* These may come before the SET LOCAL of a transaction, and use no plan. */
static bool
is_session_command(const Node *stmt)
{
	return IsA(stmt, TransactionStmt) || IsA(stmt, VariableSetStmt) ||
		   IsA(stmt, VariableShowStmt) || IsA(stmt, PrepareStmt) ||
		   IsA(stmt, DeallocateStmt);
}

static void
sj_utility(PlannedStmt *stmt, const char *query_string, bool read_only_tree,
		   ProcessUtilityContext context, ParamListInfo params,
		   QueryEnvironment *environment, DestReceiver *dest,
		   QueryCompletion *completion)
{
	SjUtility outer = sj_utility_call;

	if (sj_plan_cache_is_stale && !is_session_command(stmt->utilityStmt))
		sj_reset_plan_cache();

	sj_utility_call = (SjUtility){true, error_context_stack};
	PG_TRY();
	{
		next_utility(stmt, query_string, read_only_tree, context, params,
					 environment, dest, completion);
	}
	PG_FINALLY();
	{
		sj_utility_call = outer;
	}
	PG_END_TRY();
}

void
_PG_init(void)
{
	sj_define_settings();
	sj_stats_init();

	sj_register_node(&sj_scan_methods);
	sj_register_lookups();
	sj_register_node(&sj_collector_methods);
	sj_register_node(&sj_relay_methods);
	sj_register_node(&sj_keys_methods);
	sj_register_node(&sj_fallback_methods);
	sj_register_node(&sj_jit_methods);
	sj_register_node(&sj_stamp_methods);
	sj_register_retired_nodes();

	next_planner = planner_hook ? planner_hook : standard_planner;
	planner_hook = sj_planner;
	next_rel_pathlist = set_rel_pathlist_hook;
	set_rel_pathlist_hook = sj_rel_pathlist;
	next_join_pathlist = set_join_pathlist_hook;
	set_join_pathlist_hook = sj_join_pathlist;
	next_executor_start =
		ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = sj_executor_start;
	sj_watch_fetches();
	sj_watch_run_times();
	next_utility =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = sj_utility;
}
