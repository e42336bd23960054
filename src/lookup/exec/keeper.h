/*
 * keeper.h
 *		What Lookup and Result Cache share: kept rows that stand in for a child.
 */
#ifndef SJ_LOOKUP_EXEC_KEEPER_H
#define SJ_LOOKUP_EXEC_KEEPER_H

#include "commands/explain.h"
#include "nodes/execnodes.h"

#include "nodes/lookup.h"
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

	/*
	 * The statement is instrumented, and has a policy or a barrier view.  No
	 * counter may then depend on the values in hidden rows.
	 */
	bool counts_could_leak;
#ifdef USE_ASSERT_CHECKING
	SjRunCheck check;
#endif
} SjKeeper;

extern void sj_keeper_begin(SjKeeper *keeper, const SjKeeperSpec *spec,
							int eflags);
extern void sj_keeper_end(SjKeeper *keeper);
extern void sj_keeper_defer_rescan(SjKeeper *keeper);
extern void sj_keeper_rescan_child(SjKeeper *keeper);
extern bool sj_keeper_has_expired(SjKeeper *keeper);
extern bool sj_keeper_may_keep(const SjKeeper *keeper);
extern void sj_keeper_drop_map(SjKeeper *keeper);
extern void sj_keeper_explain_usage(const SjKeeper *keeper, ExplainState *es);

#endif /* SJ_LOOKUP_EXEC_KEEPER_H */
