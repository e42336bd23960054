/*
 * scan_filter.c
 *		Applies key filters inside one of core's plan nodes.
 *
 * The node's function is replaced, through ExecSetExecProcNode().  Of the other
 * files, only index_pages.c and seek.c write to a scan or its descriptor.
 *
 * A Seq Scan then gets its rows from here.  Each time the heap has prepared a
 * page, with its visibility and SERIALIZABLE checks, the tuples that cannot
 * match are *struck* from rs_vistuples, the list of visible ones.  They never
 * reach a slot, a qual or a projection.  A Bitmap Heap Scan has the same done
 * to the rest of a page, once it has returned a row from it.
 *
 * Any other node runs its own function, and has its output tested row by row.
 * A scan whose qual runs a subquery has its rows tested before that qual, and
 * so has an index scan that may seek.  A *gate* comes before all of that: it
 * ends the scan of a partition, or sends a shard its keys.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "common/compat.h"
#include "filter/exec/gate.h"
#include "filter/exec/index_pages.h"
#include "filter/exec/readiness.h"
#include "filter/exec/scan_filter.h"
#include "filter/exec/seek.h"
#include "filter/exec/sieve.h"
#include "filter/exec/statement.h"
#include "verify/strike.h"

/*
 * A filter that passes nearly all of a sample pauses for a while.  Tables are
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
 * A page's visible tuples before any was struck.  Where row security hides some
 * rows, a struck tuple is counted only when the scan gets past it.  Otherwise a
 * scan that stops within the page would tell how many of the rest have a key.
 */
typedef struct OriginalPage
{
	int n;
	int next; /* the first that has not been counted */
	OffsetNumber offsets[MaxHeapTuplesPerPage];
} OriginalPage;

/* What is kept for a plan node that has targets. */
typedef struct SjFilteredNode
{
	ExecProcNodeMtd own;		  /* the node's function before it had any */
	ExecProcNodeMtd exec;		  /* gives the rows that output_targets test */
	ExecScanAccessMtd next_tuple; /* of a Seq Scan; NULL until it has begun */
	List *table_targets;		  /* the most selective first */
	List *output_targets;
	List *qual_targets;
	List *seeks;
	ExprState *own_qual;
	bool tests_before_qual;
	List *gates;
	ExecProcNodeMtd behind_gates;
	SjIndexPages index;
	List *forwards;	   /* SJ_PLACE_WORKERS targets that have yet to be called */
	SjTarget *skipped; /* one that could not test when the page was sieved */
	Buffer last_buffer;
	BlockNumber last_block;
	OriginalPage *original; /* only if the scan sees hidden rows */
} SjFilteredNode;

static inline SjFilteredNode *
filtered_node(PlanState *node)
{
	return sj_filter_statement(node->state)->nodes[node->plan->plan_node_id];
}

static inline bool
is_paused(SjTarget *target, int nrows)
{
	if (target->pause <= 0)
		return false;
	target->pause -= nrows;
	return true;
}

/*
 * Returns whether these complete a sample.  A target among hidden rows never
 * pauses, since which other rows it tests must not depend on those.
 */
static inline bool
count_tests(SjTarget *target, int tested, int rejected, float max_passing)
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

static pg_attribute_always_inline bool
slot_passes(List *targets, TupleTableSlot *slot)
{
	bool passes = true;
	bool sampled = false;

	for (int i = 0; passes && i < list_length(targets); i++)
	{
		SjTarget *target = list_nth(targets, i);
		bool isnull;
		Datum value;

		if (is_paused(target, 1) || !sj_may_test(target))
			continue;

		value = slot_getattr(slot, target->column, &isnull);
		passes = sj_target_passes(target, value, isnull);
		if (!passes)
			sj_verify_strike(target, value, isnull);
		sampled |= count_tests(target, 1, !passes, MAX_PASSING_IN_SLOT);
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
prefetch_page(SjFilteredNode *state, Buffer buffer, SjPageRows *rows)
{
	if (buffer == state->last_buffer + 1)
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
	state->last_buffer = buffer;
}

/* Run each filter over what the ones before it have left. */
static void
sieve_tuples(SjFilteredNode *state, SjPageRows *rows)
{
	bool sampled = false;
	ListCell *lc;

	state->skipped = NULL;
	foreach (lc, state->table_targets)
	{
		SjTarget *target = lfirst(lc);
		int before = rows->n;

		if (is_paused(target, before))
			continue;
		if (!sj_may_test(target))
		{
			if (state->skipped == NULL &&
				target->filter->state != SJ_FILTER_ABANDONED)
				state->skipped = target;
			continue;
		}
		rows->n = sj_verified_sieve(target, rows);
		rows->ahead = 0;
		if (state->original == NULL)
			sampled |= count_tests(target, before, before - rows->n,
								   MAX_PASSING_ON_PAGE);
	}
	if (sampled)
		list_sort(state->table_targets, compare_passing);
}

/*
 * The scan has just fetched the visible tuple at some position of its page.
 * Strike out those after it that cannot match, and say whether it may itself.
 */
static bool
sieve_page(SjFilteredNode *state, HeapScanDesc scan, int position)
{
	OffsetNumber *offsets = scan->rs_vistuples + position;
	OffsetNumber fetched = offsets[0];
	SjPageRows rows = {BufferGetPage(scan->rs_cbuf), offsets,
					   (int) scan->rs_ntuples - position};
	bool passes;

	prefetch_page(state, scan->rs_cbuf, &rows);
	sieve_tuples(state, &rows);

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

/* The page has been sieved, unless a target that was skipped may now test. */
static inline bool
is_sieved(const SjFilteredNode *state)
{
	return likely(state->skipped == NULL) || !sj_may_test(state->skipped);
}

static bool
is_heap(const ScanState *node)
{
	return node->ss_currentRelation->rd_tableam == GetHeapamTableAmRoutine();
}

/* The scan is at the first tuple of a page.  Has an index taken over? */
static bool
changes_to_index(SjIndexPages *index, HeapScanDesc scan)
{
	ListCell *lc;

	if (index->found || index->pages_read++ < index->next_try)
		return false;

	index->next_try = InvalidBlockNumber;
	foreach (lc, index->targets)
	{
		SjTarget *target = lfirst(lc);

		if (index->found)
			break;
		if (target->next_try < index->pages_read)
		{
			if (sj_may_test(target))
			{
				target->next_try = InvalidBlockNumber;
				if (sj_may_use_catalogs(target))
					sj_try_index(index, target, scan);
			}
			else if (!sj_may_test_later(target))
				target->next_try = InvalidBlockNumber;
		}
		index->next_try = Min(index->next_try, target->next_try);
	}
	return index->reading;
}

static TupleTableSlot *
next_by_index(SjFilteredNode *state, HeapScanDesc scan, TupleTableSlot *slot)
{
	while (scan->rs_cindex >= scan->rs_ntuples)
	{
		SjPageRows rows;

		if (!sj_read_index_page(&state->index, scan))
			return ExecClearTuple(slot);
		rows = (SjPageRows){BufferGetPage(scan->rs_cbuf), scan->rs_vistuples,
							(int) scan->rs_ntuples};
		sieve_tuples(state, &rows);
		scan->rs_ntuples = rows.n;
	}
	return ExecStoreBufferHeapTuple(
		sj_tuple_on_page(scan, scan->rs_vistuples[scan->rs_cindex++]), slot,
		scan->rs_cbuf);
}

static TupleTableSlot *
first_by_index(SjFilteredNode *state, HeapScanDesc scan, TupleTableSlot *slot)
{
	/* A rescan clears rs_inited, which is how next_from_heap() knows of it. */
	scan->rs_inited = state->index.reading = true;
	scan->rs_cindex = scan->rs_ntuples = 0;
	return next_by_index(state, scan, slot);
}

/* pg_stat_all_tables counts the struck tuples as read. */
static TupleTableSlot *
next_from_heap(ScanState *node)
{
	SjFilteredNode *state = filtered_node(&node->ps);
	TupleTableSlot *slot = node->ss_ScanTupleSlot;
	HeapScanDesc scan = (HeapScanDesc) node->ss_currentScanDesc;

	if (unlikely(!scan->rs_inited))
		sj_reset_index_pages(&state->index);
	if (state->index.reading)
		return next_by_index(state, scan, slot);

	while (heap_getnextslot(&scan->rs_base, ForwardScanDirection, slot))
	{
		int nvisible = (int) scan->rs_ntuples;
		bool passes;

		if (scan->rs_cindex != 0 && is_sieved(state))
			return slot;
		if (scan->rs_cindex == 0 && changes_to_index(&state->index, scan))
			return first_by_index(state, scan, slot);

		passes = sieve_page(state, scan, (int) scan->rs_cindex);
		if (pgstat_should_count_relation(scan->rs_base.rs_rd))
			sj_tuples_returned(scan->rs_base.rs_rd) +=
				nvisible - scan->rs_ntuples;
		if (passes)
			return slot;
		CHECK_FOR_INTERRUPTS();
	}
	return state->index.found ? first_by_index(state, scan, slot) : NULL;
}

/* Count the struck tuples up to the fetched one, or else to the page's end. */
static void
pass_struck_tuples(ScanState *node, OriginalPage *page, OffsetNumber fetched)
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
	SjFilteredNode *state = filtered_node(&node->ps);
	OriginalPage *page = state->original;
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
		if ((scan->rs_cindex != 0 && is_sieved(state)) ||
			sieve_page(state, scan, (int) scan->rs_cindex))
			return slot;
		InstrCountFiltered1(node, 1);
		CHECK_FOR_INTERRUPTS();
	}
	pass_struck_tuples(node, page, InvalidOffsetNumber);
	return NULL;
}

/* For another table access method, or a heap that is not read by the page. */
static TupleTableSlot *
next_from_other_table(ScanState *node)
{
	SjFilteredNode *state = filtered_node(&node->ps);
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	while (table_scan_getnextslot(node->ss_currentScanDesc,
								  ForwardScanDirection, slot))
	{
		if (slot_passes(state->table_targets, slot))
			return slot;
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

/* As core does, begin the scan when its first row is wanted. */
static ExecScanAccessMtd
begin_seq_scan(const SjFilteredNode *state, ScanState *node)
{
	if (node->ss_currentScanDesc == NULL)
		node->ss_currentScanDesc = table_beginscan(
			node->ss_currentRelation, node->ps.state->es_snapshot, 0, NULL);

	if (!is_heap(node) ||
		!(node->ss_currentScanDesc->rs_flags & SO_ALLOW_PAGEMODE))
		return next_from_other_table;
	return state->original != NULL ? next_among_hidden_rows : next_from_heap;
}

/* Under EvalPlanQual, a Seq Scan has no conditions to recheck but its qual. */
static bool
recheck_nothing(ScanState *node, TupleTableSlot *slot)
{
	return true;
}

static TupleTableSlot *
exec_seq_scan(PlanState *node)
{
	SjFilteredNode *state = filtered_node(node);

	if (unlikely(state->next_tuple == NULL))
		state->next_tuple = begin_seq_scan(state, (ScanState *) node);
	return ExecScan((ScanState *) node, state->next_tuple, recheck_nothing);
}

/* Here rs_cindex is that of the next tuple; in a Seq Scan, that of the last. */
static bool
bitmap_row_passes(SjFilteredNode *state, ScanState *node)
{
	HeapScanDesc scan = (HeapScanDesc) node->ss_currentScanDesc;
	int nvisible;
	bool passes;

	if (!is_heap(node))
		return slot_passes(state->table_targets, node->ss_ScanTupleSlot);
	if (scan->rs_cblock == state->last_block && scan->rs_cindex > 1 &&
		is_sieved(state))
		return true;

	state->last_block = scan->rs_cblock;
	nvisible = (int) scan->rs_ntuples;
	passes = sieve_page(state, scan, (int) scan->rs_cindex - 1);
	if (pgstat_should_count_relation(scan->rs_base.rs_rd))
		sj_tuples_fetched(scan->rs_base.rs_rd) += nvisible - scan->rs_ntuples;
	return passes;
}

static void
call_forwards(SjFilteredNode *state)
{
	ListCell *lc;

	foreach (lc, state->forwards)
	{
		SjTarget *target = lfirst(lc);

		if (!sj_may_test(target))
			continue;
		target->forward(target);
		state->forwards = foreach_delete_current(state->forwards, lc);
	}
}

static TupleTableSlot *
exec_filtered(PlanState *node)
{
	SjFilteredNode *state = filtered_node(node);
	bool bitmap = IsA(node, BitmapHeapScanState) && state->table_targets != NIL;

	if (unlikely(state->forwards != NIL))
		call_forwards(state);

	for (;;)
	{
		TupleTableSlot *slot = state->exec(node);

		if (TupIsNull(slot) ||
			((!bitmap || bitmap_row_passes(state, (ScanState *) node)) &&
			 slot_passes(state->output_targets, slot)))
			return slot;
		CHECK_FOR_INTERRUPTS();
	}
}

static pg_noinline bool
seek_wants_row(SjTarget *target, TupleTableSlot *row)
{
	bool isnull;
	Datum value;
	bool passes;

	if (target->filter == NULL)
		return sj_merge_wants_row(target, row);
	if (!sj_may_test(target) || !sj_may_use_keys(target))
		return true;

	value = slot_getattr(row, target->column, &isnull);
	passes = sj_target_passes(target, value, isnull);
	count_tests(target, 1, !passes, MAX_PASSING_IN_SLOT);
	if (passes)
		sj_seek_found_row(target->seeker);
	else
	{
		sj_verify_strike(target, value, isnull);
		sj_seek_past_row(target, row);
	}
	return passes;
}

/* Out of line, since a scan that seeks mostly has nothing else to do. */
static pg_noinline bool
row_passes_before_qual(SjFilteredNode *state, TupleTableSlot *row)
{
	return slot_passes(state->qual_targets, row);
}

/* The scan counts each row that its qual rejects, but a target has done so. */
static Datum
test_before_qual(ExprState *qual, ExprContext *context, bool *isnull)
{
	SjFilteredNode *state = filtered_node(qual->parent);
	TupleTableSlot *row = context->ecxt_scantuple;
	bool passes = true;

	*isnull = false;
	for (int i = 0; passes && i < list_length(state->seeks); i++)
		passes = is_paused(list_nth(state->seeks, i), 1) ||
				 seek_wants_row(list_nth(state->seeks, i), row);
	if (passes &&
		(state->qual_targets == NIL || row_passes_before_qual(state, row)))
		return state->own_qual != NULL
				   ? ExecEvalExpr(state->own_qual, context, isnull)
				   : BoolGetDatum(true);
	InstrCountFiltered1(qual->parent, -1);
	return BoolGetDatum(false);
}

static void
attach_before_qual(SjFilteredNode *state, SjTarget *target)
{
	PlanState *node = target->node;

	if (target->place == SJ_PLACE_SEEK)
		state->seeks = list_append_unique_ptr(state->seeks, target);
	else
		state->qual_targets =
			list_append_unique_ptr(state->qual_targets, target);
	if (state->tests_before_qual)
		return;
	state->tests_before_qual = true;
	state->own_qual = node->qual;
	node->qual = makeNode(ExprState);
	node->qual->flags = EEO_FLAG_IS_QUAL;
	node->qual->parent = node;
	node->qual->evalfunc = test_before_qual;
}

static TupleTableSlot *exec_gates(PlanState *node);

static void
put_gates_first(SjFilteredNode *state, PlanState *node)
{
	if (state->gates == NIL || node->ExecProcNode == exec_gates)
		return;
	state->behind_gates = node->ExecProcNode;
	node->ExecProcNode = exec_gates;
}

/*
 * This stands in front of the node's instrumentation too, so that a partition
 * that is skipped shows as never executed.  Gates that stay open are removed.
 */
static TupleTableSlot *
exec_gates(PlanState *node)
{
	SjFilteredNode *state = filtered_node(node);
	bool settled = true;
	TupleTableSlot *slot;
	ListCell *lc;

	foreach (lc, state->gates)
	{
		if (sj_gate_is_shut(lfirst(lc), &settled))
			return NULL;
	}

	node->ExecProcNode = state->behind_gates;
	slot = node->ExecProcNode(node);
	if (!settled)
		put_gates_first(state, node);
	return slot;
}

static SjFilteredNode *
ensure_filtered_node(PlanState *node)
{
	SjFilterStatement *statement = sj_filter_statement(node->state);
	int id = node->plan->plan_node_id;

	if (id >= statement->nnodes)
	{
		SjFilteredNode **nodes = palloc0((2 * id + 1) * sizeof(void *));

		for (int i = 0; i < statement->nnodes; i++)
			nodes[i] = statement->nodes[i];
		statement->nodes = nodes;
		statement->nnodes = 2 * id + 1;
	}
	if (statement->nodes[id] == NULL)
		statement->nodes[id] = palloc0(sizeof(SjFilteredNode));
	return statement->nodes[id];
}

static void
attach(SjTarget *target)
{
	PlanState *node = target->node;
	SjFilteredNode *state = ensure_filtered_node(node);

	if (target->place == SJ_PLACE_QUAL || target->place == SJ_PLACE_SEEK)
	{
		attach_before_qual(state, target);
		return;
	}
	if (target->place == SJ_PLACE_PARTITION || target->place == SJ_PLACE_SHARD)
	{
		state->gates = list_append_unique_ptr(state->gates, target);
		put_gates_first(state, node);
		return;
	}
	if (state->own == NULL)
		state->own = node->ExecProcNodeReal;
	if (target->place == SJ_PLACE_TABLE)
	{
		if (target->layout == NULL)
			sj_sieve_init(target, ((ScanState *) node)->ss_currentRelation);
		if (target->hidden && state->original == NULL)
			state->original = palloc0(sizeof(OriginalPage));
		state->table_targets =
			list_append_unique_ptr(state->table_targets, target);
	}
	else if (target->place == SJ_PLACE_INDEX)
		state->index.targets =
			list_append_unique_ptr(state->index.targets, target);
	else if (target->place == SJ_PLACE_OUTPUT)
		state->output_targets =
			list_append_unique_ptr(state->output_targets, target);
	else
		state->forwards = list_append_unique_ptr(state->forwards, target);

	state->next_tuple = NULL;
	if (IsA(node, SeqScanState) &&
		(state->table_targets != NIL || state->index.targets != NIL))
		state->exec = exec_seq_scan;
	else if (node->ExecProcNodeReal != exec_filtered)
		state->exec = node->ExecProcNodeReal;
	ExecSetExecProcNode(node, state->exec == exec_seq_scan &&
									  state->output_targets == NIL
								  ? exec_seq_scan
								  : exec_filtered);
	put_gates_first(state, node);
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

/*
 * The target, on a Seq Scan's table, passes every row until it is attached
 * again.  If it is the only one, the scan gets its own faster function back.
 */
void
sj_suspend_target(SjTarget *target)
{
	SjFilteredNode *state = filtered_node(target->node);

	if (target->place == SJ_PLACE_TABLE &&
		list_length(state->table_targets) == 1 &&
		state->output_targets == NIL && state->index.targets == NIL &&
		state->gates == NIL)
		ExecSetExecProcNode(target->node, state->own);
}
