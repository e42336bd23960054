/*
 * tids.h
 *		A list of TIDs that stays within work_mem.
 */
#ifndef SJ_RUNTIME_TIDS_H
#define SJ_RUNTIME_TIDS_H

#include "storage/itemptr.h"

typedef struct SjTidList
{
	ItemPointerData *items;
	int64 count;
	int64 capacity;
} SjTidList;

extern bool sj_add_tid(SjTidList *list, const ItemPointerData *tid);
extern void sj_forget_tids(SjTidList *list);
extern void sj_sort_tids(SjTidList *list);
extern bool sj_has_tid(const SjTidList *sorted, const ItemPointerData *tid);

#endif /* SJ_RUNTIME_TIDS_H */
