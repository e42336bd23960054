/*
 * index_pages.h
 *		Lets an index choose the pages that a Seq Scan has yet to read.
 */
#ifndef SJ_FILTER_EXEC_INDEX_PAGES_H
#define SJ_FILTER_EXEC_INDEX_PAGES_H

#include "access/heapam.h"
#include "storage/bufmgr.h"

#include "filter/exec/target.h"
#include "runtime/tids.h"

/* Where a Seq Scan stands with the indexes of its targets. */
typedef struct SjIndexPages
{
	List *targets;
	BlockNumber pages_read; /* by the scan itself, in this run */
	BlockNumber next_try;	/* the least of those of the targets */

	bool found;		/* the pages below stand for the rest of the scan */
	bool reading;	/* and the scan has no other page left to read */
	SjTidList tids; /* by their pages' positions in the scan */
	int64 next;
	BlockNumber start; /* the page at position zero */
} SjIndexPages;

/* Point the scan's own HeapTuple at a tuple of its current page. */
static inline HeapTuple
sj_tuple_on_page(HeapScanDesc scan, OffsetNumber offset)
{
	Page page = BufferGetPage(scan->rs_cbuf);
	ItemId item = PageGetItemId(page, offset);

	scan->rs_ctup.t_data = (HeapTupleHeader) PageGetItem(page, item);
	scan->rs_ctup.t_len = ItemIdGetLength(item);
	ItemPointerSet(&scan->rs_ctup.t_self, scan->rs_cblock, offset);
	return &scan->rs_ctup;
}

extern void sj_try_index(SjIndexPages *pages, SjTarget *target,
						 HeapScanDesc scan);
extern bool sj_read_index_page(SjIndexPages *pages, HeapScanDesc scan);
extern void sj_reset_index_pages(SjIndexPages *pages);

#endif /* SJ_FILTER_EXEC_INDEX_PAGES_H */
