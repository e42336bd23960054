/*
 * index_pages.c
 *		Lets an index choose the pages that a Seq Scan has yet to read.
 *
 * A btree gives the TIDs of the rows that have a key, and BRIN the pages that
 * may.  Either is asked for each key, or each run of consecutive ones, or else
 * for their whole range.  Reading a TID costs a small part of fetching its row,
 * so the whole cost is known, and can be refused, when little has been spent.
 *
 * The pages are then read in the order that the scan would have met them, and
 * its filters test each as before.  So it returns the same rows in the same
 * order, and may change over at any page.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "access/brin.h"
#include "access/relscan.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"

#include "common/work_units.h"
#include "filter/exec/index_pages.h"
#include "filter/exec/key_list.h"
#include "runtime/fetch.h"

/* The index may cost this share of the scan that it spares. */
#define SHARE_OF_SCAN 0.7

/* About 0.2 ms, for a scan that may be stopped before it has cost anything. */
#define FREE_WORK 2500

/* The first keys may take this share of the budget, beyond their own. */
#define SLACK 0.15

/* What BRIN spends on each of its summaries, for each search. */
#define BRIN_SUMMARY_WORK 2

/* An offset that stands for all tuples of its page. */
#define WHOLE_PAGE MaxOffsetNumber

typedef struct Search
{
	SjIndexPages *pages;
	IndexScanDesc scan;
	ScanKeyData keys[2]; /* an equality, or the two ends of a range */
	TIDBitmap *bitmap;	 /* for BRIN */

	BlockNumber nblocks;
	BlockNumber last_block;
	double page_work; /* of a page with all of its rows */
	double probe_work;
	double budget;
	double work; /* spent on the index, or to be spent on the table */
} Search;

static BlockNumber
position_of(const SjIndexPages *pages, BlockNumber nblocks, BlockNumber block)
{
	return block >= pages->start ? block - pages->start
								 : nblocks - pages->start + block;
}

/* A page that was added since the scan began has no visible row. */
static bool
add_tid(Search *search, BlockNumber block, OffsetNumber offset, double limit)
{
	ItemPointerData tid;

	CHECK_FOR_INTERRUPTS();
	if (block >= search->nblocks)
		return true;
	search->work += offset == WHOLE_PAGE ? search->page_work
					: block != search->last_block
						? SJ_SIEVED_PAGE + SJ_LISTED_ROW
						: SJ_LISTED_ROW;
	search->last_block = block;
	ItemPointerSet(&tid, position_of(search->pages, search->nblocks, block),
				   offset);
	return search->work <= limit && sj_add_tid(&search->pages->tids, &tid);
}

/* Returns false if that was more than the budget has for this share of keys. */
static bool
probe(Search *search, Datum least, Datum greatest, double share)
{
	double limit = search->budget * (SLACK + (1 - SLACK) * share);
	ItemPointer tid;

	CHECK_FOR_INTERRUPTS();
	search->work += search->probe_work;
	search->keys[0].sk_argument = least;
	search->keys[1].sk_argument = greatest;
	index_rescan(search->scan, search->keys, search->scan->numberOfKeys, NULL,
				 0);
	if (search->bitmap != NULL)
		index_getbitmap(search->scan, search->bitmap);
	else
	{
		while ((tid = index_getnext_tid(search->scan, ForwardScanDirection)))
			if (!add_tid(search, ItemPointerGetBlockNumber(tid),
						 ItemPointerGetOffsetNumber(tid), limit))
				return false;
	}
	return true;
}

/* The last of the keys that one probe covers, if it begins with this one. */
static int64
end_of_run(const Search *search, const SjKeyValues *keys, int64 n)
{
	while (search->scan->numberOfKeys == 2 && n + 1 < keys->count &&
		   DatumGetInt64(keys->values[n]) + 1 ==
			   DatumGetInt64(keys->values[n + 1]))
		n++;
	return n;
}

static bool
probe_keys(Search *search, const SjTarget *target)
{
	double most_probes = search->budget / search->probe_work *
						 (search->bitmap != NULL ? SLACK : 1);
	double probes = 0;
	SjKeyValues keys;
	Datum least;
	Datum greatest;

	if (!sj_target_keys(
			target, target->use->ordered ? search->budget : most_probes, &keys))
		probes = INFINITY;
	for (int64 n = 0; probes <= most_probes && n < keys.count; probes++)
		n = end_of_run(search, &keys, n) + 1;
	if (probes > most_probes)
		return search->scan->numberOfKeys == 2 &&
			   search->probe_work < search->budget &&
			   sj_target_range(target, &least, &greatest) &&
			   probe(search, least, greatest, 1);

	for (int64 n = 0, last; n < keys.count; n = last + 1)
	{
		last = end_of_run(search, &keys, n);
		if (!probe(search, keys.values[n], keys.values[last],
				   (double) (last + 1) / (double) keys.count))
			return false;
	}
	return true;
}

static bool
add_bitmap(Search *search)
{
	TBMPrivateIterator *iterator = tbm_begin_private_iterate(search->bitmap);
	BlockNumber block;

	while ((block = sj_next_bitmap_page(iterator)) != InvalidBlockNumber)
		if (!add_tid(search, block, WHOLE_PAGE, search->budget))
			return false;
	return true;
}

/* Returns the number of scan keys.  Not every BRIN class has inequalities. */
static int
make_scan_keys(ScanKey keys, const SjUseSpec *use, Relation index)
{
	Oid family = index->rd_opfamily[use->index_column - 1];
	Oid opnos[2] = {InvalidOid, InvalidOid};
	int count = 2;

	if (use->ordered)
	{
		opnos[0] = get_opfamily_member(family, use->key_type, use->key_type,
									   BTGreaterEqualStrategyNumber);
		opnos[1] = get_opfamily_member(family, use->key_type, use->key_type,
									   BTLessEqualStrategyNumber);
	}
	if (!OidIsValid(opnos[0]) || !OidIsValid(opnos[1]))
	{
		opnos[0] = use->opno;
		count = 1;
	}
	for (int i = 0; i < count; i++)
	{
		int strategy;
		Oid left;
		Oid right;

		get_op_opfamily_properties(opnos[i], family, false, &strategy, &left,
								   &right);
		ScanKeyEntryInitialize(&keys[i], 0, (AttrNumber) use->index_column,
							   (StrategyNumber) strategy, right,
							   index->rd_indcollation[use->index_column - 1],
							   get_opcode(opnos[i]), 0);
	}
	return count;
}

static bool
search_index(Search *search, const SjTarget *target, HeapScanDesc heap)
{
	Relation index = index_open(target->use->relation, NoLock);
	Snapshot snapshot = heap->rs_base.rs_snapshot;
	int nkeys = make_scan_keys(search->keys, target->use, index);
	bool found;

	search->probe_work = SJ_ORDERED_PROBE;
	if (index->rd_rel->relam == BRIN_AM_OID)
	{
		search->probe_work += (double) search->nblocks * BRIN_SUMMARY_WORK /
							  BrinGetPagesPerRange(index);
		search->bitmap = tbm_create((Size) work_mem * 1024, NULL);
		search->scan = sj_index_beginscan_bitmap(index, snapshot, nkeys);
	}
	else
		search->scan =
			sj_index_beginscan(heap->rs_base.rs_rd, index, snapshot, nkeys);

	found = probe_keys(search, target) &&
			(search->bitmap == NULL || add_bitmap(search));
	index_endscan(search->scan);
	index_close(index, NoLock);
	return found;
}

/*
 * A share of the work that remains.  If the scan may be stopped, then also of
 * what it has done so far.  Returns whether it may be larger later.
 */
static bool
set_budget(Search *search, const SjTarget *target, double pages_left)
{
	const SjUseSpec *use = target->use;
	double so_far = FREE_WORK + search->pages->pages_read * search->page_work *
									SHARE_OF_SCAN;

	if (use->probe_each)
		so_far += (double) sj_key_uses(target)->count *
				  (SJ_ORDERED_PROBE + SJ_SIEVED_PAGE + SJ_LISTED_ROW);
	search->budget = use->forced
						 ? DBL_MAX / 2
						 : pages_left * search->page_work * SHARE_OF_SCAN;
	if (use->forced || (use->reads_all && !sj_fetch.may_stop) ||
		so_far >= search->budget)
		return false;
	search->budget = so_far;
	return true;
}

/*
 * A parallel scan hands out its pages by a counter.  Taking all that are left
 * ends it for the others; this participant reads those that it has first.
 */
static void
take_over(SjIndexPages *pages, HeapScanDesc scan)
{
	ParallelBlockTableScanDesc shared =
		(ParallelBlockTableScanDesc) scan->rs_base.rs_parallel;
	uint64 first =
		shared != NULL
			? pg_atomic_exchange_u64(&shared->phs_nallocated, scan->rs_nblocks)
			: position_of(pages, scan->rs_nblocks, scan->rs_cblock);

	sj_sort_tids(&pages->tids);
	while (pages->next < pages->tids.count &&
		   ItemPointerGetBlockNumber(&pages->tids.items[pages->next]) < first)
		pages->next++;
	pages->found = true;
	pages->reading = shared == NULL;
}

/*
 * The scan has just come to a page, and returned none of its rows.  This may
 * set pages->found, or set target->next_try.
 */
void
sj_try_index(SjIndexPages *pages, SjTarget *target, HeapScanDesc scan)
{
	ParallelBlockTableScanDesc shared =
		(ParallelBlockTableScanDesc) scan->rs_base.rs_parallel;
	MemoryContext memory = target->node->state->es_query_cxt;
	Search search = {.pages = pages,
					 .nblocks = scan->rs_nblocks,
					 .last_block = InvalidBlockNumber,
					 .page_work =
						 SJ_SIEVED_PAGE + SJ_SIEVED_ROW * scan->rs_ntuples};
	double left;
	MemoryContext old;
	MemoryContext scratch;

	/* Several processes would share a parallel scan, but one takes it over. */
	pages->start =
		shared != NULL ? shared->phs_startblock : scan->rs_startblock;
	left = search.nblocks - position_of(pages, search.nblocks, scan->rs_cblock);
	if (set_budget(&search, target, shared != NULL ? left / 2 : left))
		target->next_try = 2 * pages->pages_read +
						   (BlockNumber) (FREE_WORK / search.page_work);
	if (search.budget < 2 * SJ_ORDERED_PROBE)
		return;

	/* The list stays in the context in which it got its first TID. */
	if (pages->tids.items == NULL)
	{
		old = MemoryContextSwitchTo(memory);
		sj_add_tid(&pages->tids, &scan->rs_ctup.t_self);
		MemoryContextSwitchTo(old);
	}
	pages->tids.count = pages->next = 0;

	scratch = AllocSetContextCreate(memory, "pg_semijoin index search",
									ALLOCSET_DEFAULT_SIZES);
	old = MemoryContextSwitchTo(scratch);
	if (search_index(&search, target, scan))
	{
		take_over(pages, scan);
		sj_count_use(target, 1);
		target->rows_spared +=
			Max(sj_target_table_rows(target) * left / search.nblocks -
					(double) pages->tids.count *
						(search.bitmap != NULL ? scan->rs_ntuples : 1),
				0);
	}
	else
		sj_forget_tids(&pages->tids);
	MemoryContextSwitchTo(old);
	MemoryContextDelete(scratch);
}

/* The scan's predicate lock on the table covers these reads too. */
static void
add_all_visible(HeapScanDesc scan, Page page)
{
	Relation table = scan->rs_base.rs_rd;
	Snapshot snapshot = scan->rs_base.rs_snapshot;
	bool all_visible = PageIsAllVisible(page) && !snapshot->takenDuringRecovery;
	bool serializable = CheckForSerializableConflictOutNeeded(table, snapshot);
	OffsetNumber last = PageGetMaxOffsetNumber(page);

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		bool visible = all_visible;

		if (!ItemIdIsNormal(PageGetItemId(page, offset)))
			continue;
		if (!all_visible || serializable)
		{
			HeapTuple tuple = sj_tuple_on_page(scan, offset);

			visible = all_visible || HeapTupleSatisfiesVisibility(
										 tuple, snapshot, scan->rs_cbuf);
			HeapCheckForSerializableConflictOut(visible, table, tuple,
												scan->rs_cbuf, snapshot);
		}
		if (visible)
			scan->rs_vistuples[scan->rs_ntuples++] = offset;
	}
}

/* An index has the root of a HOT chain, and not its visible tuple. */
static void
add_if_visible(HeapScanDesc scan, OffsetNumber root)
{
	ItemPointerData tid;
	int place;

	ItemPointerSet(&tid, scan->rs_cblock, root);
	if (!heap_hot_search_buffer(&tid, scan->rs_base.rs_rd, scan->rs_cbuf,
								scan->rs_base.rs_snapshot, &scan->rs_ctup, NULL,
								true))
		return;

	place = (int) scan->rs_ntuples++;
	for (; place > 0 && scan->rs_vistuples[place - 1] > tid.ip_posid; place--)
		scan->rs_vistuples[place] = scan->rs_vistuples[place - 1];
	scan->rs_vistuples[place] = tid.ip_posid;
}

/*
 * Make the next chosen page the scan's current one, with the chosen tuples as
 * its visible ones.  The scan releases it when it ends or starts again.
 */
bool
sj_read_index_page(SjIndexPages *pages, HeapScanDesc scan)
{
	const ItemPointerData *tids = pages->tids.items;
	BlockNumber position;

	scan->rs_cindex = scan->rs_ntuples = 0;
	if (pages->next == pages->tids.count)
		return false;

	CHECK_FOR_INTERRUPTS();
	position = ItemPointerGetBlockNumber(&tids[pages->next]);
	scan->rs_cblock =
		(BlockNumber) (((uint64) position + pages->start) % scan->rs_nblocks);
	scan->rs_cbuf = ReleaseAndReadBuffer(scan->rs_cbuf, scan->rs_base.rs_rd,
										 scan->rs_cblock);

	LockBuffer(scan->rs_cbuf, BUFFER_LOCK_SHARE);
	for (; pages->next < pages->tids.count &&
		   ItemPointerGetBlockNumber(&tids[pages->next]) == position;
		 pages->next++)
	{
		if (tids[pages->next].ip_posid == WHOLE_PAGE)
			add_all_visible(scan, BufferGetPage(scan->rs_cbuf));
		else
			add_if_visible(scan, tids[pages->next].ip_posid);
	}
	LockBuffer(scan->rs_cbuf, BUFFER_LOCK_UNLOCK);

	if (pgstat_should_count_relation(scan->rs_base.rs_rd))
		sj_tuples_fetched(scan->rs_base.rs_rd) += scan->rs_ntuples;
	return true;
}

/* For a new run of the scan. */
void
sj_reset_index_pages(SjIndexPages *pages)
{
	ListCell *lc;

	foreach (lc, pages->targets)
		((SjTarget *) lfirst(lc))->next_try = 0;
	sj_forget_tids(&pages->tids);
	*pages = (SjIndexPages){pages->targets};
}
