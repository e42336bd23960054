/*
 * trace.h
 *		Finding the places in a plan where a key filter may be applied.
 */
#ifndef SJ_EXEC_TRACE_H
#define SJ_EXEC_TRACE_H

#include "filter/scan_filter.h"

/* What a filter may pass on its way down. */
typedef enum SjReach
{
	SJ_REACH_STREAMING, /* only nodes that keep no rows */
	SJ_REACH_ROWS,		/* also sorts and the inner sides of joins */
	SJ_REACH_GROUPS /* also grouping; the filter must be on from the start */
} SjReach;

typedef struct SjTrace
{
	SjFilter *filter;
	SjReach reach;
	List *targets; /* out: SjTarget */
	List *passed;  /* out: every PlanState on the way to them */
} SjTrace;

extern void sj_trace(SjTrace *trace, PlanState *node, AttrNumber column);
extern Var *sj_plain_var(Node *expr);

#endif /* SJ_EXEC_TRACE_H */
