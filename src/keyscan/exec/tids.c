/*
 * tids.c
 *		A list of TIDs that stays within work_mem.
 */
#include "postgres.h"

#include "lib/qunique.h"
#include "miscadmin.h"

#include "keyscan/exec/tids.h"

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

static int
compare_tids(const void *a, const void *b)
{
	return ItemPointerCompare((ItemPointer) a, (ItemPointer) b);
}

/* This also removes duplicates. */
void
sj_sort_tids(SjTidList *list)
{
	if (list->count < 2)
		return;
	qsort(list->items, list->count, sizeof(ItemPointerData), compare_tids);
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
