/*
 * fetch.c
 *		Fetches rows by TID, as the scan below a Keys node would return them.
 *
 * They pass that scan's index conditions, and have its columns.  They come in
 * its order too, so that under a LIMIT no expression meets a row that the scan
 * would not have reached.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/tuplesort.h"

#include "keyscan/exec/fetch.h"

/* About what a sort needs for a row, beside its values. */
#define SORT_ROW_BYTES 80

struct SjKeyFetch
{
	ScanState *node;		  /* the Keys node */
	List *order;			  /* of an index scan; see nodes/keyscan.h */
	TupleTableSlot *row;	  /* of the table */
	ProjectionInfo *to_index; /* makes it the row of an Index Only Scan */
	ExprState *index_qual;

	IndexFetchTableData *table; /* NULL unless started */
	SjTidList rows;
	int64 next;
	int64 mark;
	int64 page_end; /* the rows up to here are in a Seq Scan's order */
	const SjTidList *returned;
};

/* Call while the executor starts. */
SjKeyFetch *
sj_fetch_create(ScanState *node, SjValues *values, List *order)
{
	SjKeyFetch *fetch = palloc0(sizeof(SjKeyFetch));
	EState *estate = node->ps.state;
	Plan *scan = outerPlan(node->ps.plan);

	fetch->node = node;
	fetch->order = order;
	fetch->row =
		table_slot_create(node->ss_currentRelation, &estate->es_tupleTable);
	fetch->index_qual =
		sj_values_compile(values, make_ands_explicit(sj_recheck_qual(scan)));
	if (IsA(scan, IndexOnlyScan))
		fetch->to_index = ExecBuildProjectionInfo(
			((IndexOnlyScan *) scan)->indextlist, node->ps.ps_ExprContext,
			ExecInitExtraTupleSlot(estate, node->ps.scandesc, &TTSOpsVirtual),
			NULL, NULL);
	return fetch;
}

/*
 * Returns false if the row is invisible, or has been returned.  An index has
 * the TID of the root of a HOT chain, and a slot that of the visible version.
 */
static bool
load_row(SjKeyFetch *fetch, ItemPointerData tid)
{
	bool call_again = false;

	CHECK_FOR_INTERRUPTS();
	return !sj_has_tid(fetch->returned, &tid) &&
		   table_index_fetch_tuple(fetch->table, &tid,
								   fetch->node->ps.state->es_snapshot,
								   fetch->row, &call_again, NULL) &&
		   !sj_has_tid(fetch->returned, &fetch->row->tts_tid);
}

/* Sorts by the index's columns and then by TID, as a btree does. */
static Tuplesortstate *
begin_sort(const SjKeyFetch *fetch, TupleDesc *fields)
{
	int count = list_length(fetch->order);
	AttrNumber columns[INDEX_MAX_KEYS + 1];
	Oid operators[INDEX_MAX_KEYS + 1];
	Oid collations[INDEX_MAX_KEYS + 1] = {0};
	bool nulls_first[INDEX_MAX_KEYS + 1] = {0};

	*fields = CreateTemplateTupleDesc(count + 1);
	for (int i = 0; i < count; i++)
	{
		const SjSortColumn *column = list_nth(fetch->order, i);

		columns[i] = (AttrNumber) (i + 1);
		operators[i] = column->opno;
		collations[i] = column->collation;
		nulls_first[i] = column->nulls_first;
		TupleDescCopyEntry(*fields, columns[i], fetch->row->tts_tupleDescriptor,
						   column->column);
	}

	columns[count] = (AttrNumber) (count + 1);
	operators[count] = TIDLessOperator;
	TupleDescInitEntry(*fields, columns[count], NULL, TIDOID, -1, 0);
	return tuplesort_begin_heap(*fields, count + 1, columns, operators,
								collations, nulls_first, MAX_KILOBYTES, NULL,
								0);
}

static bool
scans_backward(const Plan *plan)
{
	return ScanDirectionIsBackward(
		IsA(plan, IndexScan) ? ((const IndexScan *) plan)->indexorderdir
							 : ((const IndexOnlyScan *) plan)->indexorderdir);
}

/* Do two neighbours in the sort differ in some column of the index? */
static bool
differ(List *order, TupleTableSlot *first, TupleTableSlot *second)
{
	slot_getallattrs(first);
	slot_getallattrs(second);
	for (int i = 0; i < list_length(order); i++)
	{
		const SjSortColumn *column = list_nth(order, i);

		if (first->tts_isnull[i] != second->tts_isnull[i] ||
			(!first->tts_isnull[i] &&
			 DatumGetBool(OidFunctionCall2Coll(
				 get_opcode(column->opno), column->collation,
				 first->tts_values[i], second->tts_values[i]))))
			return true;
	}
	return false;
}

/*
 * Returns false if a backward scan has a tie.  It meets such rows by descending
 * TID, unless deduplication has merged their entries, which we cannot tell.
 */
static bool
read_sorted(SjKeyFetch *fetch, Tuplesortstate *sort, TupleTableSlot *slot)
{
	TupleDesc fields = slot->tts_tupleDescriptor;
	TupleTableSlot *last =
		MakeSingleTupleTableSlot(fields, &TTSOpsMinimalTuple);
	SjTidList *rows = &fetch->rows;
	bool known = true;
	bool isnull;

	rows->count = 0;
	while (known && tuplesort_gettupleslot(sort, true, false, slot, NULL))
	{
		CHECK_FOR_INTERRUPTS();
		rows->items[rows->count++] = *(ItemPointer) DatumGetPointer(
			slot_getattr(slot, fields->natts, &isnull));
		if (scans_backward(outerPlan(fetch->node->ps.plan)))
		{
			known = TupIsNull(last) || differ(fetch->order, last, slot);
			ExecCopySlot(last, slot);
		}
	}
	ExecDropSingleTupleTableSlot(last);
	return known;
}

/* Returns false if the order is unknown, or takes more than work_mem. */
static bool
sort_by_index(SjKeyFetch *fetch)
{
	int count = list_length(fetch->order);
	TupleDesc fields;
	Tuplesortstate *sort = begin_sort(fetch, &fields);
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(fields, &TTSOpsMinimalTuple);
	SjTidList *rows = &fetch->rows;
	int64 room = (int64) work_mem * 1024;
	bool sorted;

	for (int64 n = 0; n < rows->count && room >= 0; n++)
	{
		if (!load_row(fetch, rows->items[n]))
			continue;

		ExecClearTuple(slot);
		for (int i = 0; i < count; i++)
			slot->tts_values[i] = slot_getattr(
				fetch->row,
				((SjSortColumn *) list_nth(fetch->order, i))->column,
				&slot->tts_isnull[i]);
		slot->tts_values[count] = PointerGetDatum(&rows->items[n]);
		slot->tts_isnull[count] = false;
		room -= SORT_ROW_BYTES +
				(int64) heap_compute_data_size(fields, slot->tts_values,
											   slot->tts_isnull);
		tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(slot));
	}

	tuplesort_performsort(sort);
	sorted = room >= 0 && read_sorted(fetch, sort, slot);

	ExecDropSingleTupleTableSlot(slot);
	tuplesort_end(sort);
	return sorted;
}

/*
 * A Seq Scan meets a HOT-updated row where its visible version lies on the
 * page, and not at the TID that the indexes have.
 */
static void
sort_next_page(SjKeyFetch *fetch)
{
	ItemPointer items = &fetch->rows.items[fetch->next];
	OffsetNumber places[MaxHeapTuplesPerPage];
	int count = 1;

	while (fetch->next + count < fetch->rows.count &&
		   count < MaxHeapTuplesPerPage &&
		   ItemPointerGetBlockNumber(&items[count]) ==
			   ItemPointerGetBlockNumber(items))
		count++;
	fetch->page_end = fetch->next + count;

	for (int i = 0; i < count && count > 1; i++)
	{
		ItemPointerData item = items[i];
		OffsetNumber place = ItemPointerGetOffsetNumber(
			load_row(fetch, item) ? &fetch->row->tts_tid : &items[i]);
		int to = i;

		for (; to > 0 && places[to - 1] > place; to--)
		{
			places[to] = places[to - 1];
			items[to] = items[to - 1];
		}
		places[to] = place;
		items[to] = item;
	}
}

/*
 * The rows that the scan has returned already are left out.  Returns false, and
 * stays stopped, if the rest cannot be put in the scan's order.
 */
bool
sj_fetch_start(SjKeyFetch *fetch, SjTidList rows, const SjTidList *returned)
{
	fetch->table = table_index_fetch_begin(fetch->node->ss_currentRelation);
	fetch->rows = rows;
	fetch->next = fetch->page_end = 0;
	fetch->returned = returned;
	if (fetch->order != NIL && rows.count > 1 && !sort_by_index(fetch))
		sj_fetch_stop(fetch);
	return fetch->table != NULL;
}

/* Returns NULL at the end.  The slot has the row's TID. */
TupleTableSlot *
sj_fetch_next(SjKeyFetch *fetch)
{
	PlanState *node = &fetch->node->ps;
	ExprContext *context = node->ps_ExprContext;

	while (fetch->next < fetch->rows.count)
	{
		if (IsA(outerPlanState(node), SeqScanState) &&
			fetch->next == fetch->page_end)
			sort_next_page(fetch);
		if (!load_row(fetch, fetch->rows.items[fetch->next++]))
			continue;

		ResetExprContext(context);
		context->ecxt_scantuple = fetch->row;
		if (fetch->to_index != NULL)
		{
			context->ecxt_scantuple = ExecProject(fetch->to_index);
			context->ecxt_scantuple->tts_tid = fetch->row->tts_tid;
		}
		if (sj_is_true(fetch->index_qual, context))
			return context->ecxt_scantuple;
	}
	return NULL;
}

/* Only an index scan has marks, so the rows are in their final order. */
void
sj_fetch_mark(SjKeyFetch *fetch)
{
	fetch->mark = fetch->next;
}

void
sj_fetch_restore(SjKeyFetch *fetch)
{
	fetch->next = fetch->mark;
}

void
sj_fetch_stop(SjKeyFetch *fetch)
{
	ExecClearTuple(fetch->row);
	if (fetch->table != NULL)
		table_index_fetch_end(fetch->table);
	fetch->table = NULL;
}
