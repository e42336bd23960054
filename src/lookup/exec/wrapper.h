/*
 * wrapper.h
 *		What a lookup and a result cache share: an input that they may not run.
 */
#ifndef SJ_LOOKUP_EXEC_WRAPPER_H
#define SJ_LOOKUP_EXEC_WRAPPER_H

#include "commands/explain.h"
#include "nodes/execnodes.h"

#include "nodes/lookup.h"
#include "runtime/multimap.h"
#include "verify/run.h"

typedef struct SjWrapper
{
	CustomScanState scan;
	PlanState *input;
	bool input_is_stale; /* it must be rescanned before it is read */
	SjMultimap *map;	 /* or NULL */
	SjMapUsage usage;
	Size memory; /* as set at the start, since it is divided up then */
	SjLifetime lifetime;
	uint64 fetch; /* of the last run */

	/* The statement's rows are being counted, and some of them are hidden. */
	bool discreet;
#ifdef USE_ASSERT_CHECKING
	SjRunCheck check;
#endif
} SjWrapper;

extern void sj_wrapper_begin(SjWrapper *wrapper, const SjWrapperSpec *spec,
							 int eflags);
extern void sj_wrapper_end(SjWrapper *wrapper);
extern void sj_wrapper_note_rescan(SjWrapper *wrapper);
extern bool sj_wrapper_has_expired(SjWrapper *wrapper);
extern bool sj_wrapper_may_keep(const SjWrapper *wrapper);
extern void sj_wrapper_rewind(SjWrapper *wrapper);
extern void sj_wrapper_drop_map(SjWrapper *wrapper);
extern void sj_wrapper_explain_usage(const SjWrapper *wrapper,
									 ExplainState *es);
extern Size sj_wrapper_memory(void);

#endif /* SJ_LOOKUP_EXEC_WRAPPER_H */
