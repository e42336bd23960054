/*
 * probe.h
 *		Follows a route from keys to the TIDs of rows, within a budget.
 */
#ifndef SJ_KEYSCAN_EXEC_PROBE_H
#define SJ_KEYSCAN_EXEC_PROBE_H

#include "filter/exec/key_list.h"
#include "keyscan/exec/source.h"
#include "runtime/tids.h"

/* In the units of work of node.c. */
typedef struct SjRouteBudget
{
	double total; /* for all probes, and for fetching all that they find */
	double fetch; /* what it will cost to fetch one row */
} SjRouteBudget;

typedef struct SjRouteResult
{
	SjTidList rows;		/* sorted, and each once; some may be dead */
	SjKeyValues sought; /* instead, if the route seeks */
	int64 keys;
	bool skipped; /* no key needed an index: none fits the partition */
} SjRouteResult;

typedef struct SjRouteState SjRouteState;

extern SjRouteState *sj_prepare_route(ScanState *node, SjValues *values,
									  List *arms);
extern bool sj_route_seeks(const SjRouteState *route);
extern SjKeyOutcome sj_follow_route(const SjRouteState *route,
									SjRouteBudget budget,
									SjRouteResult *result);

#endif /* SJ_KEYSCAN_EXEC_PROBE_H */
