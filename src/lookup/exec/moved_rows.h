/*
 * moved_rows.h
 *		The keys whose rows an index may return in another order than the heap.
 */
#ifndef SJ_LOOKUP_EXEC_MOVED_ROWS_H
#define SJ_LOOKUP_EXEC_MOVED_ROWS_H

#include "storage/itemptr.h"

typedef struct SjMovedRows SjMovedRows;

extern SjMovedRows *sj_moved_rows_create(Size memory);
extern void sj_moved_rows_reset(SjMovedRows *self);
extern void sj_moved_rows_add(SjMovedRows *self, uint32 hash, int table,
							  ItemPointer ctid, bool has_moved);
extern bool sj_moved_rows_affect(const SjMovedRows *self, uint32 hash);

#endif /* SJ_LOOKUP_EXEC_MOVED_ROWS_H */
