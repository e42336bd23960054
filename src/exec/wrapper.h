/*
 * wrapper.h
 *		What a lookup and a result cache share: an input that they may not run.
 */
#ifndef SJ_EXEC_WRAPPER_H
#define SJ_EXEC_WRAPPER_H

#include "commands/explain.h"
#include "nodes/execnodes.h"

#include "table/multimap.h"

typedef struct SjWrapper
{
	CustomScanState scan;
	PlanState *input;
	bool input_is_stale; /* it must be rescanned before it is read */
	SjMultimap *map;	 /* or NULL */
	SjMapUsage usage;
} SjWrapper;

extern void sj_wrapper_begin(SjWrapper *wrapper, int eflags);
extern void sj_wrapper_end(SjWrapper *wrapper);
extern void sj_wrapper_note_rescan(SjWrapper *wrapper);
extern void sj_wrapper_rewind(SjWrapper *wrapper);
extern void sj_wrapper_drop_map(SjWrapper *wrapper);
extern void sj_wrapper_explain_usage(const SjWrapper *wrapper,
									 ExplainState *es);
extern Size sj_wrapper_memory(void);

#endif /* SJ_EXEC_WRAPPER_H */
