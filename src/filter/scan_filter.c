/*
 * scan_filter.c
 *		Applying key filters inside another plan node.
 *
 * A Seq Scan stays core's node but gets its rows from here.  Each time the
 * heap has prepared a page, with its visibility and SERIALIZABLE checks, the
 * tuples that cannot match are struck from the list of visible ones.  They
 * never reach a slot, a qual or a projection.
 *
 * Any other node has its output tested a row at a time.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/hsearch.h"

#include "filter/scan_filter.h"

/*
 * A filter that rejects under a fifth of a sample is rested for a while.  It
 * gets another chance since tables are often clustered.
 */
#define SAMPLE_ROWS 4096
#define MIN_REJECTED (SAMPLE_ROWS / 5)
#define PAUSE_ROWS (32 * SAMPLE_ROWS)

#define CACHE_LINE 64

typedef struct SjHook
{
	PlanState *node;
	ExecProcNodeMtd original;
	List *table_targets;
	List *output_targets;
	Buffer last_buffer;
	MemoryContextCallback cleanup;
} SjHook;

/* A plan node has no field to spare, so its hook is found by its address. */
static HTAB *hooks;
static SjHook *last_hook;

static inline SjHook *
hook_of(PlanState *node)
{
	if (last_hook == NULL || last_hook->node != node)
		last_hook = hash_search(hooks, &node, HASH_FIND, NULL);
	return last_hook;
}

/* Should the next so many rows be tested? */
static inline bool
is_on(SjTarget *target, int nrows)
{
	if (!target->filter->ready || target->filter->held)
	{
		if (target->waiting != NULL)
			target->waiting(target->arg, nrows);
		return false;
	}
	if (target->pause <= 0)
		return true;

	target->pause -= nrows;
	return false;
}

static inline void
count(SjTarget *target, int tested, int rejected)
{
	*target->skipped += rejected;
	target->tested += tested;
	target->rejected += rejected;
	if (target->tested < SAMPLE_ROWS)
		return;

	if (target->rejected < MIN_REJECTED && !target->whole_groups)
		target->pause = PAUSE_ROWS;
	target->tested = target->rejected = 0;
}

/* Fetching a toasted key may cost more than the scan's quals would. */
static bool
value_passes(const SjTarget *target, Datum value, bool isnull)
{
	bool passes;

	if (!isnull && target->width == -1 && !target->whole_groups &&
		sj_is_toasted(value))
		return true;

	passes = sj_filter_passes(target->filter, value, isnull, target->width);
	if (!target->filter->key->scratch->isReset)
		MemoryContextReset(target->filter->key->scratch);
	return passes;
}

static bool
slot_passes(List *targets, TupleTableSlot *slot)
{
	ListCell *lc;

	foreach (lc, targets)
	{
		SjTarget *target = lfirst(lc);
		bool isnull;
		Datum value;
		bool passes;

		if (!is_on(target, 1))
			continue;

		value = slot_getattr(slot, target->column, &isnull);
		passes = value_passes(target, value, isnull);
		count(target, 1, !passes);
		if (!passes)
			return false;
	}
	return true;
}

/* Is the column present, with no NULL in or before it? */
static inline bool
is_at_offset(HeapTupleHeader tuple, int column)
{
	int last_bits = (1 << column % 8) - 1;

	if (HeapTupleHeaderGetNatts(tuple) < column)
		return false;
	if (!(tuple->t_infomask & HEAP_HASNULL))
		return true;

	for (int i = 0; i < column / 8; i++)
	{
		if (tuple->t_bits[i] != 0xFF)
			return false;
	}
	return last_bits == 0 ||
		   (tuple->t_bits[column / 8] & last_bits) == last_bits;
}

static pg_noinline bool
tuple_passes(const SjTarget *target, Page page, OffsetNumber offset)
{
	Relation table = ((ScanState *) target->node)->ss_currentRelation;
	ItemId item = PageGetItemId(page, offset);
	HeapTupleData tuple = {.t_len = ItemIdGetLength(item),
						   .t_data = (HeapTupleHeader) PageGetItem(page, item)};
	bool isnull;
	Datum value =
		heap_getattr(&tuple, target->column, RelationGetDescr(table), &isnull);

	return value_passes(target, value, isnull);
}

typedef enum SjLoop
{
	LOOP_INT4,
	LOOP_INT8,
	LOOP_UUID,
	LOOP_BYTES
} SjLoop;

/* Inlined with a constant loop, so that each kind of key gets its own code. */
static pg_attribute_always_inline int
sieve_loop(const SjTarget *target, Page page, OffsetNumber *offsets, int n,
		   SjLoop loop)
{
	const SjFilter filter = *target->filter;
	int column = target->column;
	int position = target->offset;
	int kept = 0;

	for (int i = 0; i < n; i++)
	{
		OffsetNumber offset = offsets[i];
		HeapTupleHeader tuple =
			(HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
		const char *key = (const char *) tuple + tuple->t_hoff + position;
		bool passes;

		/* A varlena without a short header may be padded, or toasted. */
		if (unlikely(!is_at_offset(tuple, column)) ||
			(loop == LOOP_BYTES &&
			 (!VARATT_IS_SHORT(key) || VARATT_IS_EXTERNAL(key))))
			passes = tuple_passes(target, page, offset);
		else if (loop == LOOP_INT4)
			passes = sj_filter_has_integer(&filter, *(const int32 *) key);
		else if (loop == LOOP_INT8)
			passes = sj_filter_has_integer(&filter, *(const int64 *) key);
		else if (loop == LOOP_UUID)
			passes = sj_filter_has_hash(&filter, sj_hash_bytes(key, UUID_LEN));
		else
			passes = sj_filter_has_hash(&filter, sj_hash_varlena(key));

		offsets[kept] = offset;
		kept += passes;
	}
	return kept;
}

/* Move the tuples that may match to the front, and say how many there are. */
static int
sieve(const SjTarget *target, Page page, OffsetNumber *offsets, int n)
{
	SjKeyKind kind =
		target->offset >= 0 ? target->filter->key->kind : SJ_KIND_OTHER;
	int kept = 0;

	if (kind == SJ_KIND_INTEGER && target->width == sizeof(int32))
		return sieve_loop(target, page, offsets, n, LOOP_INT4);
	if (kind == SJ_KIND_INTEGER && target->width == sizeof(int64))
		return sieve_loop(target, page, offsets, n, LOOP_INT8);
	if (kind == SJ_KIND_UUID)
		return sieve_loop(target, page, offsets, n, LOOP_UUID);
	if (kind == SJ_KIND_BYTES)
		return sieve_loop(target, page, offsets, n, LOOP_BYTES);

	for (int i = 0; i < n; i++)
	{
		if (tuple_passes(target, page, offsets[i]))
			offsets[kept++] = offsets[i];
	}
	return kept;
}

/*
 * Nothing has touched the tuples of an all-visible page, so the sieve would
 * spend most of its time waiting for memory.
 */
static void
prefetch_tuples(HeapScanDesc scan, Page page)
{
	for (int i = 0; i < (int) scan->rs_ntuples; i++)
		sj_prefetch(
			PageGetItem(page, PageGetItemId(page, scan->rs_vistuples[i])));
}

/*
 * Better still, a table that was read in one go lies in consecutive buffers.
 * That is only a guess, but fetching a wrong address does no harm.
 */
static void
prefetch_next_buffer(Page page)
{
	for (int i = 0; i < BLCKSZ; i += CACHE_LINE)
		sj_prefetch((char *) page + BLCKSZ + i);
}

/*
 * The scan has just returned the first visible tuple of a page.  Strike out
 * those of the rest that cannot match, and say whether the first may.
 */
static bool
sieve_page(SjHook *hook, HeapScanDesc scan)
{
	Page page = BufferGetPage(scan->rs_cbuf);
	OffsetNumber first = scan->rs_vistuples[0];
	int nvisible = (int) scan->rs_ntuples;
	int n = nvisible;
	bool consecutive = scan->rs_cbuf == hook->last_buffer + 1;
	bool first_passes;
	ListCell *lc;

	if (!consecutive)
		prefetch_tuples(scan, page);
	foreach (lc, hook->table_targets)
	{
		SjTarget *target = lfirst(lc);
		int before = n;

		if (!is_on(target, n))
			continue;
		n = sieve(target, page, scan->rs_vistuples, n);
		count(target, before, before - n);
	}

	if (consecutive)
		prefetch_next_buffer(page);
	hook->last_buffer = scan->rs_cbuf;

	/* The first place has been read, so no other tuple may move up to it. */
	first_passes = n > 0 && scan->rs_vistuples[0] == first;
	if (!first_passes)
	{
		memmove(scan->rs_vistuples + 1, scan->rs_vistuples,
				n++ * sizeof(OffsetNumber));
		scan->rs_vistuples[0] = first;
	}

	scan->rs_ntuples = n;
	if (pgstat_should_count_relation(scan->rs_base.rs_rd))
		sj_tuples_returned(scan->rs_base.rs_rd) += nvisible - n;
	return first_passes;
}

static TupleTableSlot *
next_from_table(ScanState *node)
{
	SjHook *hook = hook_of(&node->ps);
	TupleTableSlot *slot = node->ss_ScanTupleSlot;
	TableScanDesc scan = node->ss_currentScanDesc;
	bool by_page;

	if (scan == NULL)
		scan = node->ss_currentScanDesc = table_beginscan(
			node->ss_currentRelation, node->ps.state->es_snapshot, 0, NULL);
	by_page = scan->rs_rd->rd_tableam == GetHeapamTableAmRoutine() &&
			  (scan->rs_flags & SO_ALLOW_PAGEMODE);

	while (table_scan_getnextslot(scan, ForwardScanDirection, slot))
	{
		HeapScanDesc heap = (HeapScanDesc) scan;

		if (by_page ? heap->rs_cindex != 0 || sieve_page(hook, heap)
					: slot_passes(hook->table_targets, slot))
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
exec_filtered(PlanState *node)
{
	SjHook *hook = hook_of(node);

	for (;;)
	{
		TupleTableSlot *slot =
			hook->table_targets != NIL
				? ExecScan((ScanState *) node, next_from_table, recheck_nothing)
				: hook->original(node);

		if (hook->output_targets == NIL || TupIsNull(slot) ||
			slot_passes(hook->output_targets, slot))
			return slot;
		CHECK_FOR_INTERRUPTS();
	}
}

/* Where a column starts if those before it have a fixed width, else -1. */
static int
fixed_offset(TupleDesc descriptor, AttrNumber column)
{
	Form_pg_attribute attribute;
	int offset = 0;

	for (int i = 0; i < column - 1; i++)
	{
		attribute = TupleDescAttr(descriptor, i);
		if (attribute->attlen <= 0)
			return -1;
		offset = (int) att_align_nominal(offset, attribute->attalign) +
				 attribute->attlen;
	}

	/* A varlena with a short header is not aligned. */
	attribute = TupleDescAttr(descriptor, column - 1);
	return attribute->attlen == -1
			   ? offset
			   : (int) att_align_nominal(offset, attribute->attalign);
}

static void
remove_hook(void *hook)
{
	last_hook = NULL;
	hash_search(hooks, &((SjHook *) hook)->node, HASH_REMOVE, NULL);
}

/* The target lasts as long as the query; so must the current memory context. */
void
sj_target_attach(SjTarget *target)
{
	PlanState *node = target->node;
	SjHook *hook;
	bool found;

	if (hooks == NULL)
	{
		HASHCTL control = {.keysize = sizeof(PlanState *),
						   .entrysize = sizeof(SjHook)};

		hooks = hash_create("pg_semijoin filtered nodes", 16, &control,
							HASH_ELEM | HASH_BLOBS);
	}

	hook = hash_search(hooks, &node, HASH_ENTER, &found);
	if (!found)
	{
		*hook = (SjHook){.node = node,
						 .original = node->ExecProcNodeReal,
						 .cleanup = {.func = remove_hook, .arg = hook}};
		MemoryContextRegisterResetCallback(node->state->es_query_cxt,
										   &hook->cleanup);
		ExecSetExecProcNode(node, exec_filtered);
	}

	if (target->on_table)
	{
		target->offset = fixed_offset(
			RelationGetDescr(((ScanState *) node)->ss_currentRelation),
			target->column);
		hook->table_targets = lappend(hook->table_targets, target);
	}
	else
		hook->output_targets = lappend(hook->output_targets, target);
}
