/*
 * keeper.c
 *		What Lookup and Result Cache share: kept rows that stand in for a child.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "common/compat.h"
#include "common/stats.h"
#include "lookup/exec/keeper.h"
#include "runtime/fetch.h"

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
	keeper->counts_could_leak =
		spec->near_hidden_rows && node->state->es_instrument;

	/* A row comes in the child's slot or in a virtual one. */
	node->resultopsfixed = false;
}

void
sj_keeper_end(SjKeeper *keeper)
{
	sj_stats_add(keeper->css.ss.ps.state, SJ_SUBQUERY_LOOKUP, SJ_STAT_SPILLS,
				 keeper->usage.spills);
	sj_keeper_drop_map(keeper);
	ExecEndNode(keeper->child);
}

/*
 * Pass the node's rescan on, to take effect when the child is next needed.  The
 * set of changed parameters would be freed next, so it is moved if it can be.
 */
void
sj_keeper_defer_rescan(SjKeeper *keeper)
{
	PlanState *node = &keeper->css.ss.ps;
	PlanState *child = keeper->child;

	if (child->chgParam == NULL &&
		bms_is_subset(node->chgParam, child->plan->allParam))
	{
		child->chgParam = node->chgParam;
		node->chgParam = NULL;
	}
	else if (!bms_is_subset(node->chgParam, child->chgParam))
		UpdateChangedParamSet(child, node->chgParam);
	keeper->child_needs_rescan = true;
}

void
sj_keeper_rescan_child(SjKeeper *keeper)
{
	if (keeper->child_needs_rescan)
		ExecReScan(keeper->child);
	keeper->child_needs_rescan = false;
}

/* Asked at the start of each run: must the kept rows be dropped? */
bool
sj_keeper_has_expired(SjKeeper *keeper)
{
	bool new_fetch = keeper->fetch != sj_fetch.number;

	keeper->fetch = sj_fetch.number;
	return (new_fetch && keeper->lifetime != SJ_FOR_STATEMENT) ||
		   (keeper->map != NULL && sj_multimap_is_in_the_way(keeper->map));
}

/*
 * Not if the rows could expire in the middle of a run.  Having returned some
 * kept rows, the run could not take up the child's at the right place.
 */
bool
sj_keeper_may_keep(const SjKeeper *keeper)
{
	return keeper->lifetime != SJ_FOR_LAST_FETCH || !sj_fetch.may_pause;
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
