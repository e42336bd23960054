/*
 * probe.h
 *		Follows a route from keys to the addresses of rows, within a budget.
 */
#ifndef SJ_KEYSCAN_EXEC_PROBE_H
#define SJ_KEYSCAN_EXEC_PROBE_H

#include "storage/itemptr.h"

#include "keyscan/exec/source.h"

typedef struct SjRowAddresses
{
	ItemPointerData *items;
	int64 count;
	int64 capacity;
} SjRowAddresses;

typedef struct SjProbeBudget
{
	double total; /* for all probes, and for fetching all that they find */
	double fetch; /* what it will cost to fetch one row */
} SjProbeBudget;

typedef struct SjProbeResult
{
	SjRowAddresses rows; /* sorted, and each once; some may be dead */
	int64 keys;
	bool skipped; /* the partition has room for none of the keys */
} SjProbeResult;

extern bool sj_add_address(SjRowAddresses *rows, const ItemPointerData *item);
extern void sj_sort_addresses(SjRowAddresses *rows);
extern bool sj_has_address(const SjRowAddresses *rows,
						   const ItemPointerData *item);

/* A route as the executor holds it. */
typedef struct SjKeyProbe SjKeyProbe;

extern SjKeyProbe *sj_prepare_route(ScanState *scan, List *arms);
extern SjKeyOutcome sj_follow_route(const SjKeyProbe *probe,
									SjProbeBudget budget,
									SjProbeResult *result);

#endif /* SJ_KEYSCAN_EXEC_PROBE_H */
