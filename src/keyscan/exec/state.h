/*
 * state.h
 *		The executor state of a Keys node.
 */
#ifndef SJ_KEYSCAN_EXEC_STATE_H
#define SJ_KEYSCAN_EXEC_STATE_H

#include "filter/exec/seek.h"
#include "keyscan/exec/fetch.h"
#include "runtime/scan_tuple.h"
#include "verify/run.h"

/* The top of node.c explains these. */
typedef enum SjKeysPhase
{
	SJ_KEYS_WATCHING,
	SJ_KEYS_FETCHING,
	SJ_KEYS_SEEKING,
	SJ_KEYS_SCANNING,
	SJ_KEYS_YIELDED
} SjKeysPhase;

typedef struct SjKeysState
{
	SjKeysNode base;
	SjKeysSpec spec;
	SjScanReader reader;
	List *routes;	   /* SjRouteState; NIL if it can only scan */
	SjKeyFetch *fetch; /* NULL if it can only scan */
	SjSeeker *seeker;  /* NULL unless a route seeks */
	SjValues *values;
	List *index_values; /* the index conditions, if they have any of those */
	struct SjKeysShared *shared; /* NULL unless the scan is parallel */

	/* Since the last rescan: */
	SjKeysPhase phase;
	MemoryContext memory;
	int64 rows_read;	/* from the scan, while watching */
	int64 next_try;		/* the routes are tried when rows_read gets here */
	SjTidList returned; /* the rows that passed the qual meanwhile */
	uint64 first_fetch; /* in which the scan was first read */
	bool may_fetch;
	bool scan_has_mark; /* and not the fetch */

	/* Totals, for EXPLAIN and the statistics: */
	int64 runs;
	int64 runs_by_keys;
	int64 runs_skipped;
	int64 keys_sent;
	int64 rows_found;
	int64 rows_spared;
#ifdef USE_ASSERT_CHECKING
	SjRunCheck check;
#endif
} SjKeysState;

#endif /* SJ_KEYSCAN_EXEC_STATE_H */
