/*
 * targets.h
 *		Finding, in a running plan, the places that the planner chose for a
 *		key filter.
 */
#ifndef SJ_FILTER_EXEC_TARGETS_H
#define SJ_FILTER_EXEC_TARGETS_H

#include "commands/explain.h"

#include "filter/exec/target.h"

/* The targets of all the filters that one plan node makes or relays. */
typedef struct SjTargets
{
	List *targets;	 /* SjTarget */
	List *route;	 /* their PlanStates, and those on the way to them */
	uint64 *removed; /* where they count the rows that they remove */
} SjTargets;

extern void sj_find_targets(SjTargets *found, SjFilter *filter,
							const SjFilterSpec *spec, PlanState *node,
							PlanState *input);
extern void sj_count_spared_rows(const SjTargets *found, EState *estate);
extern void sj_explain_targets(const SjTargets *found, ExplainState *es);

#endif /* SJ_FILTER_EXEC_TARGETS_H */
