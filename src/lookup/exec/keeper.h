/*
 * keeper.h
 *		What Lookup and Result Cache share: kept rows that stand in for a child.
 */
#ifndef SJ_LOOKUP_EXEC_KEEPER_H
#define SJ_LOOKUP_EXEC_KEEPER_H

#include "commands/explain.h"
#include "executor/executor.h"

#include "common/stats.h"
#include "nodes/lookup.h"
#include "runtime/fetch.h"
#include "runtime/multimap.h"
#include "verify/run.h"

typedef struct SjKeeper
{
	CustomScanState css;
	PlanState *child;
	bool child_needs_rescan; /* before it is next read */
	SjMultimap *map;		 /* the kept rows, or NULL */
	SjMapUsage usage;
	Size memory; /* hash memory, as it was set when the node started */
	SjLifetime lifetime;
	uint64 fetch; /* in which the last run began; see runtime/fetch.h */

	bool near_hidden_rows; /* the statement has a policy or a barrier view */

	/* It is instrumented too.  No counter may then depend on hidden rows. */
	bool counts_could_leak;
#ifdef USE_ASSERT_CHECKING
	SjRunCheck check;
#endif
} SjKeeper;

extern void sj_keeper_begin(SjKeeper *keeper, const SjKeeperSpec *spec,
							int eflags);
extern void sj_keeper_count(const SjKeeper *keeper, SjCounter counter,
							uint64 count);
extern void sj_keeper_end(SjKeeper *keeper);
extern void sj_keeper_drop_map(SjKeeper *keeper);
extern void sj_keeper_explain_usage(const SjKeeper *keeper, ExplainState *es);

/*
 * Pass the node's rescan on, to take effect when the child is next needed.  The
 * set of changed parameters would be freed next, so it is moved if it can be.
 */
static inline void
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

static inline void
sj_keeper_rescan_child(SjKeeper *keeper)
{
	if (keeper->child_needs_rescan)
		ExecReScan(keeper->child);
	keeper->child_needs_rescan = false;
}

/* Asked at the start of each run: must the kept rows be dropped? */
static inline bool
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
static inline bool
sj_keeper_may_keep(const SjKeeper *keeper)
{
	return keeper->lifetime != SJ_FOR_LAST_FETCH || !sj_fetch.may_pause;
}

#endif /* SJ_LOOKUP_EXEC_KEEPER_H */
