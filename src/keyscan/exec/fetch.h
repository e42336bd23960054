/*
 * fetch.h
 *		Returns the rows at some addresses as a scan would have.
 */
#ifndef SJ_KEYSCAN_EXEC_FETCH_H
#define SJ_KEYSCAN_EXEC_FETCH_H

#include "keyscan/exec/probe.h"

typedef struct SjKeyFetch SjKeyFetch;

extern SjKeyFetch *sj_fetch_create(ScanState *scan, List *order);
extern bool sj_fetch_start(SjKeyFetch *fetch, SjRowAddresses rows,
						   const SjRowAddresses *returned);
extern TupleTableSlot *sj_fetch_next(SjKeyFetch *fetch);
extern void sj_fetch_stop(SjKeyFetch *fetch);

#endif /* SJ_KEYSCAN_EXEC_FETCH_H */
