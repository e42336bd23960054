/*
 * probe.h
 *		Follows a route from keys to the TIDs of rows, within a budget.
 */
#ifndef SJ_KEYSCAN_EXEC_PROBE_H
#define SJ_KEYSCAN_EXEC_PROBE_H

#include "keyscan/exec/source.h"
#include "keyscan/exec/tids.h"

/* In the units of work of node.c. */
typedef struct SjRouteBudget
{
	double total; /* for all probes, and for fetching all that they find */
	double fetch; /* what it will cost to fetch one row */
} SjRouteBudget;

typedef struct SjRouteResult
{
	SjTidList rows; /* sorted, and each once; some may be dead */
	int64 keys;
	bool skipped; /* no key needed an index: none fits the partition */
} SjRouteResult;

typedef struct SjRouteState SjRouteState;

extern SjRouteState *sj_prepare_route(ScanState *node, List *arms);
extern SjKeyOutcome sj_follow_route(const SjRouteState *route,
									SjRouteBudget budget,
									SjRouteResult *result);

#endif /* SJ_KEYSCAN_EXEC_PROBE_H */
