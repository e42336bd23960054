/*
 * keeper.c
 *		What Lookup and Result Cache share: kept rows that stand in for a child.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "common/compat.h"
#include "lookup/exec/keeper.h"

/*
 * The child's state goes in custom_ps.  Were it the outer plan's, ExecReScan()
 * would set its chgParam, and it would start again in the middle of a build.
 */
void
sj_keeper_begin(SjKeeper *keeper, const SjKeeperSpec *spec, int eflags)
{
	PlanState *node = &keeper->css.ss.ps;

	Assert((eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)) == 0);
	keeper->child = ExecInitNode(outerPlan(node->plan), node->state, eflags);
	keeper->css.custom_ps = list_make1(keeper->child);
	keeper->memory = Min(get_hash_memory_limit(), SIZE_MAX / 2);
	keeper->lifetime = spec->lifetime;
	keeper->near_hidden_rows = spec->near_hidden_rows;
	keeper->counts_could_leak =
		spec->near_hidden_rows && node->state->es_instrument;

	/* A row comes in the child's slot or in a virtual one. */
	node->resultopsfixed = false;
}

/* Hidden rows can decide a build or a spill, and the user may read the view. */
void
sj_keeper_count(const SjKeeper *keeper, SjCounter counter, uint64 count)
{
	if (!keeper->near_hidden_rows)
		sj_stats_add(keeper->css.ss.ps.state, SJ_SUBQUERY_LOOKUP, counter,
					 count);
}

void
sj_keeper_end(SjKeeper *keeper)
{
	sj_keeper_count(keeper, SJ_STAT_SPILLS, keeper->usage.spills);
	sj_keeper_drop_map(keeper);
	ExecEndNode(keeper->child);
}

void
sj_keeper_drop_map(SjKeeper *keeper)
{
	if (keeper->map != NULL)
		sj_multimap_destroy(keeper->map);
	keeper->map = NULL;
}

static void
explain_size(const char *label, uint64 bytes, ExplainState *es)
{
	if (bytes > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyInteger(label, "kB", (int64) ((bytes + 1023) / 1024),
							   es);
}

void
sj_keeper_explain_usage(const SjKeeper *keeper, ExplainState *es)
{
	if (keeper->counts_could_leak)
		return;
	explain_size("Peak Memory Usage", keeper->usage.memory, es);
	explain_size("Disk Usage", keeper->usage.disk, es);
}
