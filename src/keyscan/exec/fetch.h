/*
 * fetch.h
 *		Fetches rows by TID, as the scan below a Keys node would return them.
 */
#ifndef SJ_KEYSCAN_EXEC_FETCH_H
#define SJ_KEYSCAN_EXEC_FETCH_H

#include "keyscan/exec/probe.h"

typedef struct SjKeyFetch SjKeyFetch;

extern SjKeyFetch *sj_fetch_create(ScanState *node, SjValues *values,
								   List *order);
extern bool sj_fetch_start(SjKeyFetch *fetch, SjTidList rows,
						   const SjTidList *returned);
extern TupleTableSlot *sj_fetch_next(SjKeyFetch *fetch);
extern void sj_fetch_mark(SjKeyFetch *fetch);
extern void sj_fetch_restore(SjKeyFetch *fetch);
extern void sj_fetch_stop(SjKeyFetch *fetch);

#endif /* SJ_KEYSCAN_EXEC_FETCH_H */
