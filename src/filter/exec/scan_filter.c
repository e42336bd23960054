/*
 * scan_filter.c
 *		Applying key filters inside another plan node.
 *
 * A Seq Scan stays core's node but gets its rows from here.  Each time the
 * heap has prepared a page, with its visibility and SERIALIZABLE checks, the
 * tuples that cannot match are struck from the list of visible ones.  They
 * never reach a slot, a qual or a projection.  A Bitmap Heap Scan has the same
 * done to the rest of a page, once it has returned a row from it.
 *
 * Any other node has its output tested a row at a time.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "executor/hashjoin.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "common/compat.h"
#include "filter/exec/scan_filter.h"
#include "filter/exec/sieve.h"
#include "filter/exec/statement.h"
#include "verify/strike.h"

/*
 * A filter that passes nearly all of a sample rests for a while.  Tables are
 * often clustered, so the first pause is short and each further one twice as
 * long.  A test costs less on a page than in a slot, and saves more.
 */
#define SAMPLE_ROWS 1024
#define MAX_PAUSE_ROWS (32 * SAMPLE_ROWS)
#define MAX_PASSING_ON_PAGE 0.9F
#define MAX_PASSING_IN_SLOT 0.75F

#define CACHE_LINE 64
#define PAGE_HEAD_BYTES 256 /* the header and some sixty line pointers */

/*
 * A page's visible tuples as they were before the sieve.  Where some are
 * hidden, a struck one is counted only when the scan passes it.  Otherwise a
 * scan that stops within the page would tell how many of the rest have one of
 * the keys.
 */
typedef struct SjUnsieved
{
	int n;
	int next;
	OffsetNumber offsets[MaxHeapTuplesPerPage];
} SjUnsieved;

typedef struct SjHook
{
	ExecProcNodeMtd original;
	List *table_targets; /* the most selective first */
	List *output_targets;
	List *forwards;	   /* SJ_PLACE_WORKERS targets that have yet to be called */
	SjTarget *awaited; /* one that was not yet due when the page was sieved */
	Buffer last_buffer;
	BlockNumber last_block;
	SjUnsieved *unsieved; /* only if the scan sees hidden rows */
} SjHook;

static inline SjHook *
hook_of(PlanState *node)
{
	return sj_filter_statement(node->state)->hooks[node->plan->plan_node_id];
}

static pg_noinline bool
await_filter(SjTarget *target)
{
	SjFilter *filter = target->filter;
	bool current = target->current == NULL || *target->current != NULL;

	if (current && filter->state == SJ_FILTER_COLLECTING &&
		filter->complete != NULL)
		filter->complete(filter);
	if (current && filter->state == SJ_FILTER_READY && !filter->held)
		return true;

	filter->missed |= target->grouping != SJ_UNGROUPED;
	return false;
}

/* With a shared table, a join never reads an outer row before it builds. */
static inline bool
is_under_way(const HashJoinState *join)
{
	return join->hj_HashTable != NULL &&
		   (join->hj_OuterNotEmpty ||
			join->hj_HashTable->parallel_state != NULL);
}

/* May the next rows be tested? */
static inline bool
is_due(SjTarget *target)
{
	SjFilter *filter = target->filter;
	ListCell *lc;

	if (unlikely(filter->state != SJ_FILTER_READY || filter->held ||
				 (target->current != NULL && *target->current == NULL)) &&
		!await_filter(target))
		return false;

	if (target->may_stop != NULL && *target->may_stop)
	{
		filter->missed |= target->grouping != SJ_UNGROUPED;
		return false;
	}
	if (target->keys_counting != NULL && *target->keys_counting)
		return false;
	foreach (lc, target->gates)
	{
		if (!is_under_way(lfirst(lc)))
			return false;
	}
	return !filter->missed || target->grouping == SJ_UNGROUPED;
}

static inline bool
is_resting(SjTarget *target, int nrows)
{
	if (target->pause <= 0)
		return false;
	target->pause -= nrows;
	return true;
}

/* Returns whether that completed a sample. */
static inline bool
count(SjTarget *target, int tested, int rejected, float max_passing)
{
	if (target->removed != NULL)
		*target->removed += rejected;
	else
		InstrCountFiltered1(target->node, rejected);
	if (target->hidden)
		return false;

	target->tested += tested;
	target->rejected += rejected;
	if (target->tested < SAMPLE_ROWS)
		return false;

	target->passing = 1 - (float) target->rejected / (float) target->tested;
	if (target->passing > max_passing && target->grouping != SJ_GROUPED_FIRST)
		target->last_pause =
			Min(2 * target->last_pause + SAMPLE_ROWS, MAX_PAUSE_ROWS);
	else
		target->last_pause = 0;
	target->pause = target->last_pause;
	target->tested = target->rejected = 0;
	return true;
}

static int
compare_passing(const ListCell *a, const ListCell *b)
{
	float x = ((const SjTarget *) lfirst(a))->passing;
	float y = ((const SjTarget *) lfirst(b))->passing;

	return (x > y) - (x < y);
}

static inline bool
slot_passes(List *targets, TupleTableSlot *slot)
{
	bool passes = true;
	bool sampled = false;

	for (int i = 0; passes && i < list_length(targets); i++)
	{
		SjTarget *target = list_nth(targets, i);
		bool isnull;
		Datum value;

		if (is_resting(target, 1) || !is_due(target))
			continue;

		value = slot_getattr(slot, target->column, &isnull);
		passes = sj_target_passes(target, value, isnull);
		if (!passes)
			sj_verify_strike(target, value, isnull);
		sampled |= count(target, 1, !passes, MAX_PASSING_IN_SLOT);
	}
	if (unlikely(sampled))
		list_sort(targets, compare_passing);
	return passes;
}

/*
 * Nothing has touched the tuples of an all-visible page, so the sieve would
 * spend most of its time waiting for memory.  A table that was read in one go
 * lies in consecutive buffers, and there the sieve fetches the next page while
 * it tests this one.  That is only a guess, but a wrong address does no harm.
 */
static void
prefetch_page(SjHook *hook, Buffer buffer, SjPageRows *rows)
{
	if (buffer == hook->last_buffer + 1)
	{
		rows->ahead = BLCKSZ;
		for (int i = 0; i < PAGE_HEAD_BYTES; i += CACHE_LINE)
			sj_prefetch_for_later((char *) rows->page + BLCKSZ + i);
	}
	else
	{
		for (int i = 0; i < rows->n; i++)
			sj_prefetch(
				(char *) PageGetItem(
					rows->page, PageGetItemId(rows->page, rows->offsets[i])) +
				SizeofHeapTupleHeader);
	}
	hook->last_buffer = buffer;
}

/* Run each filter over what the ones before it have left. */
static void
sieve_tuples(SjHook *hook, SjPageRows *rows)
{
	bool sampled = false;
	ListCell *lc;

	hook->awaited = NULL;
	foreach (lc, hook->table_targets)
	{
		SjTarget *target = lfirst(lc);
		int before = rows->n;

		if (is_resting(target, before))
			continue;
		if (!is_due(target))
		{
			if (hook->awaited == NULL &&
				target->filter->state != SJ_FILTER_ABANDONED)
				hook->awaited = target;
			continue;
		}
		rows->n = sj_verified_sieve(target, rows);
		rows->ahead = 0;
		if (hook->unsieved == NULL)
			sampled |=
				count(target, before, before - rows->n, MAX_PASSING_ON_PAGE);
	}
	if (sampled)
		list_sort(hook->table_targets, compare_passing);
}

/*
 * The scan has just fetched the visible tuple at some position of its page.
 * Strike out those after it that cannot match, and say whether it may itself.
 */
static bool
sieve_page(SjHook *hook, HeapScanDesc scan, int position)
{
	OffsetNumber *offsets = scan->rs_vistuples + position;
	OffsetNumber fetched = offsets[0];
	SjPageRows rows = {BufferGetPage(scan->rs_cbuf), offsets,
					   (int) scan->rs_ntuples - position};
	bool passes;

	prefetch_page(hook, scan->rs_cbuf, &rows);
	sieve_tuples(hook, &rows);

	/* That position has been read, so no other tuple may move up to it. */
	passes = rows.n > 0 && offsets[0] == fetched;
	if (!passes)
	{
		memmove(offsets + 1, offsets, rows.n++ * sizeof(OffsetNumber));
		offsets[0] = fetched;
	}
	scan->rs_ntuples = position + rows.n;
	return passes;
}

static bool
is_heap(const ScanState *node)
{
	return node->ss_currentRelation->rd_tableam == GetHeapamTableAmRoutine();
}

/* The table's statistics count the rows that are struck out as read. */
static bool
seq_row_passes(SjHook *hook, HeapScanDesc scan)
{
	int nvisible = (int) scan->rs_ntuples;
	bool passes = sieve_page(hook, scan, (int) scan->rs_cindex);

	if (pgstat_should_count_relation(scan->rs_base.rs_rd))
		sj_tuples_returned(scan->rs_base.rs_rd) += nvisible - scan->rs_ntuples;
	return passes;
}

static TupleTableSlot *
next_from_heap(ScanState *node)
{
	SjHook *hook = hook_of(&node->ps);
	TupleTableSlot *slot = node->ss_ScanTupleSlot;
	HeapScanDesc scan = (HeapScanDesc) node->ss_currentScanDesc;

	while (heap_getnextslot(&scan->rs_base, ForwardScanDirection, slot))
	{
		if (scan->rs_cindex != 0 &&
			(likely(hook->awaited == NULL) || !is_due(hook->awaited)))
			return slot;
		if (seq_row_passes(hook, scan))
			return slot;
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

/* Count the struck tuples before this one, or else the rest of the page. */
static void
pass_struck_tuples(ScanState *node, SjUnsieved *page, OffsetNumber fetched)
{
	int first = page->next;

	while (page->next < page->n && page->offsets[page->next] != fetched)
		page->next++;
	InstrCountFiltered1(node, page->next - first);
	if (pgstat_should_count_relation(node->ss_currentRelation))
		sj_tuples_returned(node->ss_currentRelation) += page->next - first;
	page->next = Min(page->next + 1, page->n);
}

static TupleTableSlot *
next_among_hidden_rows(ScanState *node)
{
	SjHook *hook = hook_of(&node->ps);
	SjUnsieved *page = hook->unsieved;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;
	HeapScanDesc scan = (HeapScanDesc) node->ss_currentScanDesc;

	/* A rescan leaves the rest of the page unread. */
	if (!scan->rs_inited)
		page->next = page->n;
	while (heap_getnextslot(&scan->rs_base, ForwardScanDirection, slot))
	{
		if (scan->rs_cindex == 0)
		{
			pass_struck_tuples(node, page, InvalidOffsetNumber);
			page->n = (int) scan->rs_ntuples;
			page->next = 0;
			memcpy(page->offsets, scan->rs_vistuples,
				   page->n * sizeof(OffsetNumber));
		}
		pass_struck_tuples(node, page, scan->rs_vistuples[scan->rs_cindex]);
		if ((scan->rs_cindex != 0 &&
			 (hook->awaited == NULL || !is_due(hook->awaited))) ||
			sieve_page(hook, scan, (int) scan->rs_cindex))
			return slot;
		InstrCountFiltered1(node, 1);
		CHECK_FOR_INTERRUPTS();
	}
	pass_struck_tuples(node, page, InvalidOffsetNumber);
	return NULL;
}

static TupleTableSlot *
next_from_other_table(ScanState *node)
{
	SjHook *hook = hook_of(&node->ps);
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	while (table_scan_getnextslot(node->ss_currentScanDesc,
								  ForwardScanDirection, slot))
	{
		if (slot_passes(hook->table_targets, slot))
			return slot;
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

static bool
recheck_nothing(ScanState *node, TupleTableSlot *slot)
{
	return true;
}

static TupleTableSlot *
exec_heap_scan(PlanState *node)
{
	return ExecScan((ScanState *) node, next_from_heap, recheck_nothing);
}

static TupleTableSlot *
exec_hiding_scan(PlanState *node)
{
	return ExecScan((ScanState *) node, next_among_hidden_rows,
					recheck_nothing);
}

static TupleTableSlot *
exec_other_scan(PlanState *node)
{
	return ExecScan((ScanState *) node, next_from_other_table, recheck_nothing);
}

/* Its position is that of the next tuple, where a Seq Scan's is the last's. */
static bool
bitmap_row_passes(SjHook *hook, ScanState *node)
{
	HeapScanDesc scan = (HeapScanDesc) node->ss_currentScanDesc;
	int nvisible;
	bool passes;

	if (!is_heap(node))
		return slot_passes(hook->table_targets, node->ss_ScanTupleSlot);
	if (scan->rs_cblock == hook->last_block && scan->rs_cindex > 1 &&
		(hook->awaited == NULL || !is_due(hook->awaited)))
		return true;

	hook->last_block = scan->rs_cblock;
	nvisible = (int) scan->rs_ntuples;
	passes = sieve_page(hook, scan, (int) scan->rs_cindex - 1);
	if (pgstat_should_count_relation(scan->rs_base.rs_rd))
		sj_tuples_fetched(scan->rs_base.rs_rd) += nvisible - scan->rs_ntuples;
	return passes;
}

static void
call_forwards(SjHook *hook)
{
	ListCell *lc;

	foreach (lc, hook->forwards)
	{
		SjTarget *target = lfirst(lc);

		if (!is_due(target))
			continue;
		target->forward(target);
		hook->forwards = foreach_delete_current(hook->forwards, lc);
	}
}

static TupleTableSlot *
exec_filtered(PlanState *node)
{
	SjHook *hook = hook_of(node);
	bool bitmap = IsA(node, BitmapHeapScanState) && hook->table_targets != NIL;

	if (unlikely(hook->forwards != NIL))
		call_forwards(hook);

	for (;;)
	{
		TupleTableSlot *slot = hook->original(node);

		if (TupIsNull(slot) ||
			((!bitmap || bitmap_row_passes(hook, (ScanState *) node)) &&
			 slot_passes(hook->output_targets, slot)))
			return slot;
		CHECK_FOR_INTERRUPTS();
	}
}

/* As core does, begin the scan when its first row is wanted. */
static TupleTableSlot *
start_seq_scan(PlanState *node)
{
	ScanState *state = (ScanState *) node;
	SjHook *hook = hook_of(node);

	if (state->ss_currentScanDesc == NULL)
		state->ss_currentScanDesc = table_beginscan(
			state->ss_currentRelation, node->state->es_snapshot, 0, NULL);

	if (!is_heap(state) ||
		!(state->ss_currentScanDesc->rs_flags & SO_ALLOW_PAGEMODE))
		hook->original = exec_other_scan;
	else
		hook->original =
			hook->unsieved != NULL ? exec_hiding_scan : exec_heap_scan;
	ExecSetExecProcNode(node, hook->output_targets != NIL ? exec_filtered
														  : hook->original);
	return node->ExecProcNodeReal(node);
}

static SjHook *
make_hook(PlanState *node)
{
	SjFilterStatement *statement = sj_filter_statement(node->state);
	int id = node->plan->plan_node_id;

	if (id >= statement->nhooks)
	{
		int nhooks = 2 * id + 1;
		SjHook **hooks = palloc0(nhooks * sizeof(SjHook *));

		for (int i = 0; i < statement->nhooks; i++)
			hooks[i] = statement->hooks[i];
		statement->hooks = hooks;
		statement->nhooks = nhooks;
	}
	if (statement->hooks[id] == NULL)
		statement->hooks[id] = palloc0(sizeof(SjHook));
	return statement->hooks[id];
}

static void
attach(SjTarget *target)
{
	PlanState *node = target->node;
	SjHook *hook = make_hook(node);

	if (target->place == SJ_PLACE_TABLE)
	{
		sj_sieve_init(target);
		if (target->hidden && hook->unsieved == NULL)
			hook->unsieved = palloc0(sizeof(SjUnsieved));
		hook->table_targets =
			list_append_unique_ptr(hook->table_targets, target);
	}
	else if (target->place == SJ_PLACE_OUTPUT)
		hook->output_targets =
			list_append_unique_ptr(hook->output_targets, target);
	else
		hook->forwards = list_append_unique_ptr(hook->forwards, target);

	if (IsA(node, SeqScanState) && hook->table_targets != NIL)
		ExecSetExecProcNode(node, start_seq_scan);
	else if (node->ExecProcNodeReal != exec_filtered)
	{
		hook->original = node->ExecProcNodeReal;
		ExecSetExecProcNode(node, exec_filtered);
	}
}

/*
 * Start testing rows at the targets, which must last as long as the statement.
 *
 * Setting up a parallel query replaces a Parallel Hash Join's function, so a
 * target there must be attached after that, and may be attached again.
 */
void
sj_attach_targets(List *targets)
{
	ListCell *lc;

	foreach (lc, targets)
	{
		SjTarget *target = lfirst(lc);
		MemoryContext old =
			MemoryContextSwitchTo(target->node->state->es_query_cxt);

		attach(target);
		MemoryContextSwitchTo(old);
	}
}
