/*
 * tids.c
 *		A list of TIDs that stays within work_mem.
 */
#include "postgres.h"

#include "lib/qunique.h"
#include "miscadmin.h"

#include "runtime/tids.h"

/* Returns false if the list is full. */
bool
sj_add_tid(SjTidList *list, const ItemPointerData *tid)
{
	if (list->count == list->capacity)
	{
		Size bytes = Max(2 * list->capacity, 64) * sizeof(ItemPointerData);

		if (bytes > (Size) work_mem * 1024)
			return false;
		list->items = list->items == NULL ? palloc(bytes)
										  : repalloc_huge(list->items, bytes);
		list->capacity = (int64) (bytes / sizeof(ItemPointerData));
	}
	list->items[list->count++] = *tid;
	return true;
}

void
sj_forget_tids(SjTidList *list)
{
	if (list->items != NULL)
		pfree(list->items);
	*list = (SjTidList){0};
}

static inline uint64
tid_number(const ItemPointerData *tid)
{
	return (uint64) ItemPointerGetBlockNumberNoCheck(tid) << 16 | tid->ip_posid;
}

static inline int
compare_tids(const void *a, const void *b)
{
	uint64 x = tid_number(a);
	uint64 y = tid_number(b);

	return (x > y) - (x < y);
}

#define ST_SORT sort_tids
#define ST_ELEMENT_TYPE ItemPointerData
#define ST_COMPARE(a, b) compare_tids(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* This also removes duplicates. */
void
sj_sort_tids(SjTidList *list)
{
	if (list->count < 2)
		return;
	sort_tids(list->items, list->count);
	list->count = (int64) qunique(list->items, list->count,
								  sizeof(ItemPointerData), compare_tids);
}

bool
sj_has_tid(const SjTidList *sorted, const ItemPointerData *tid)
{
	return sorted->count > 0 &&
		   bsearch(tid, sorted->items, sorted->count, sizeof(ItemPointerData),
				   compare_tids) != NULL;
}
