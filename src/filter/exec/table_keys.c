/*
 * table_keys.c
 *		Fills a filter from the table that a nested loop probes.
 *
 * Stock never reads that table whole, and the loop may end at any row.  So the
 * table is read in turns, when a target asks for the filter, and never for more
 * than a share of the time that the loop has taken.  That share grows with the
 * share of probes that find nothing, which the filter will spare.  The keys
 * depend on no parameter, so they last through rescans.
 */
#include "postgres.h"

#include <math.h>

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"

#include "filter/exec/constants.h"
#include "filter/exec/sieve.h"
#include "filter/exec/statement.h"
#include "filter/exec/table_keys.h"
#include "runtime/clock.h"
#include "runtime/fetch.h"
#include "runtime/spare_index.h"
#include "runtime/tids.h"

/* The clock is read once in so many requests, rows and pages. */
#define REQUESTS_PER_LOOK 32
#define ROWS_PER_LOOK 64
#define PAGES_PER_LOOK 64

/* A shorter turn would not pay for bringing the table into the cache. */
#define LEAST_TURN (50 * SJ_MICROSECOND)

/* So much reading tells how long the rest will take. */
#define SAMPLE_TIME (300 * SJ_MICROSECOND)

/* The loop's rows for each outer row: few, and too many for any reading. */
#define FEW_MATCHES 0.1
#define MANY_MATCHES 0.5

/* The loop's time for each unit spent on the table, in between those. */
#define MOST_PATIENCE 10

struct SjTableKeys
{
	SjFilter filter;
	const SjProbedTable *spec;
	PlanState *node;
	Relation table;
	ExprState *qual;
	ExprState *value; /* NULL unless the index is to be used */
	TupleTableSlot *row;
	CommandId command;

	TableScanDesc scan;
	BlockNumber npages;
	BlockNumber next_page;		/* after those that it covers */
	List *constants;			/* SjTarget, to test its pages in place */
	IndexFetchTableData *fetch; /* of these: */
	SjTidList tids;
	int64 next;

	const Instrumentation *outer; /* counts the loop's outer rows */
	const uint64 *loop_rows;
	int countdown;
	uint64 clock_fetch; /* in which the clock was last read */
	double last_look;
	double credit; /* the time that may be spent */
	double least_turn;
	double spent;
};

static void
stop_reading(SjTableKeys *reader)
{
	ExecClearTuple(reader->row);
	if (reader->scan != NULL)
		table_endscan(reader->scan);
	if (reader->fetch != NULL)
		table_index_fetch_end(reader->fetch);
	reader->scan = NULL;
	reader->fetch = NULL;
	sj_forget_tids(&reader->tids);
}

/* Returns false if the time ran out.  The index cannot stay open meanwhile. */
static bool
search_index(SjTableKeys *reader, Datum value, double deadline)
{
	Relation index = index_open(reader->spec->index, NoLock);
	IndexScanDesc scan = sj_index_beginscan(
		reader->table, index, reader->node->state->es_snapshot, 1);
	ScanKeyData key;
	ItemPointer tid;
	Oid left;
	Oid right;

	op_input_types(reader->spec->opno, &left, &right);
	ScanKeyEntryInitialize(&key, 0, 1, BTEqualStrategyNumber, right,
						   index->rd_indcollation[0],
						   get_opcode(reader->spec->opno), value);
	index_rescan(scan, &key, 1, NULL, 0);
	reader->tids.count = 0;
	while ((tid = index_getnext_tid(scan, ForwardScanDirection)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (!sj_add_tid(&reader->tids, tid))
			reader->value = NULL;
		if (reader->value == NULL ||
			(reader->tids.count % ROWS_PER_LOOK == 0 && sj_now() > deadline))
			break;
	}
	index_endscan(scan);
	index_close(index, NoLock);
	return tid == NULL;
}

/*
 * The scan covers a few pages at a time, since one call would otherwise cross
 * any number of empty ones.  Returns false if there are no more.
 */
static bool
scan_next_pages(SjTableKeys *reader)
{
	ItemPointerData first;
	ItemPointerData last;

	if (reader->next_page >= reader->npages && reader->scan != NULL)
		return false;
	ItemPointerSet(&first, reader->next_page, FirstOffsetNumber);
	reader->next_page +=
		Min(reader->npages - reader->next_page, PAGES_PER_LOOK);
	ItemPointerSet(&last, Max(reader->next_page, 1) - 1, MaxOffsetNumber);
	if (reader->scan == NULL)
		reader->scan = table_beginscan_tidrange(
			reader->table, reader->node->state->es_snapshot, &first, &last);
	else
		table_rescan_tidrange(reader->scan, &first, &last);
	return true;
}

static void
start_scan(SjTableKeys *reader)
{
	ListCell *lc;

	reader->npages = RelationGetNumberOfBlocks(reader->table);
	scan_next_pages(reader);
	if (reader->scan->rs_flags & SO_ALLOW_PAGEMODE)
		reader->constants =
			sj_constant_targets(reader->node, reader->spec->qual);
	foreach (lc, reader->constants)
		sj_sieve_init(lfirst(lc), reader->table);
}

/* The first row of each page is returned untested. */
static inline bool
next_scanned_row(SjTableKeys *reader)
{
	HeapScanDesc scan = (HeapScanDesc) reader->scan;
	SjPageRows rest;
	ListCell *lc;

	if (!table_scan_getnextslot_tidrange(reader->scan, ForwardScanDirection,
										 reader->row))
		return scan_next_pages(reader);
	if (reader->constants == NIL || scan->rs_cindex != 0)
		return true;

	rest = (SjPageRows){BufferGetPage(scan->rs_cbuf), scan->rs_vistuples + 1,
						(int) scan->rs_ntuples - 1, BLCKSZ};
	foreach (lc, reader->constants)
	{
		if (((SjTarget *) lfirst(lc))->filter->state == SJ_FILTER_READY)
			rest.n = sj_sieve(lfirst(lc), &rest);
		rest.ahead = 0;
	}
	scan->rs_ntuples = rest.n + 1;
	return true;
}

static bool
start_reading(SjTableKeys *reader, double deadline)
{
	bool isnull;
	Datum value;

	if (reader->value == NULL || !sj_may_open_spare_index(reader->command))
	{
		start_scan(reader);
		return true;
	}

	value = ExecEvalExprSwitchContext(reader->value,
									  reader->node->ps_ExprContext, &isnull);
	if (!isnull && !search_index(reader, value, deadline))
	{
		reader->least_turn *= 2;
		return false;
	}
	reader->fetch = table_index_fetch_begin(reader->table);
	return true;
}

/* Returns false at the end.  The slot is empty if a step has found no row. */
static inline bool
next_row(SjTableKeys *reader)
{
	bool call_again = false;

	if (reader->scan != NULL)
		return next_scanned_row(reader);
	if (reader->next == reader->tids.count)
		return false;
	if (!table_index_fetch_tuple(
			reader->fetch, &reader->tids.items[reader->next++],
			reader->node->state->es_snapshot, reader->row, &call_again, NULL))
		ExecClearTuple(reader->row);
	return true;
}

static void
read_until(SjTableKeys *reader, double deadline)
{
	ExprContext *context = reader->node->ps_ExprContext;

	if (reader->scan == NULL && reader->fetch == NULL &&
		!start_reading(reader, deadline))
		return;

	context->ecxt_scantuple = reader->row;
	for (uint64 n = 1; next_row(reader); n++)
	{
		bool isnull = true;
		Datum key = 0;

		if (!TTS_EMPTY(reader->row) && ExecQual(reader->qual, context))
			key = slot_getattr(reader->row, reader->spec->column, &isnull);
		if (!isnull)
			sj_filter_add(&reader->filter, key);
		if (!context->ecxt_per_tuple_memory->isReset)
			ResetExprContext(context);
		if (n % ROWS_PER_LOOK != 0 && !TTS_EMPTY(reader->row))
			continue;

		CHECK_FOR_INTERRUPTS();
		if (reader->filter.state == SJ_FILTER_ABANDONED)
			break;
		if (sj_now() > deadline)
			return;
	}
	stop_reading(reader);
	sj_filter_finish(&reader->filter);
}

static double
share_of_time(const SjTableKeys *reader)
{
	double outer_rows = reader->outer->ntuples + reader->outer->tuplecount;
	double rows = (double) *reader->loop_rows;

	if (rows > MANY_MATCHES * outer_rows)
		return 0;
	return 1.0 / (rows > FEW_MATCHES * outer_rows ? MOST_PATIENCE
												  : reader->spec->patience);
}

/*
 * Keys are of no use until all are known.  So after a sample, wait until the
 * rest can be read in one turn: a loop that ends before that has lost nothing.
 */
static void
plan_next_turn(SjTableKeys *reader)
{
	double done =
		reader->scan != NULL ? reader->next_page : (double) reader->next;
	double all =
		reader->scan != NULL ? reader->npages : (double) reader->tids.count;

	if (reader->spent >= SAMPLE_TIME && done > 0)
		reader->least_turn =
			Max(reader->spent * (all - done) / done, LEAST_TURN);
}

/* The time between two FETCHes is not the loop's. */
static void
take_turn(SjFilter *filter)
{
	SjTableKeys *reader = (SjTableKeys *) filter;
	double now;

	if (reader->countdown-- > 0)
		return;
	reader->countdown = REQUESTS_PER_LOOK;

	now = sj_now();
	if (reader->spec->patience == 0)
		reader->credit = INFINITY;
	else if (reader->clock_fetch == sj_fetch.number)
		reader->credit += (now - reader->last_look) * share_of_time(reader);
	reader->clock_fetch = sj_fetch.number;
	reader->last_look = now;
	if (reader->credit < reader->least_turn)
		return;

	read_until(reader,
			   now + (reader->spent < SAMPLE_TIME && reader->spec->patience > 0
						  ? Min(reader->credit, SAMPLE_TIME)
						  : reader->credit));
	reader->last_look = sj_now();
	reader->credit -= reader->last_look - now;
	reader->spent += reader->last_look - now;
	plan_next_turn(reader);
}

/*
 * Under SERIALIZABLE, reading more of the table would conflict with more
 * writers, so there is no filter.
 */
SjTableKeys *
sj_table_keys_begin(SjFilterNode *node, const uint64 *loop_rows, int eflags)
{
	PlanState *outer = outerPlanState(outerPlanState(node));
	SjTableKeys *reader = palloc0(sizeof(SjTableKeys));
	const SjProbedTable *spec =
		&((SjFilterSpec *) linitial(node->specs))->table;
	EState *estate = node->css.ss.ps.state;

	sj_filter_node_init_filter(node, 0, &reader->filter);
	reader->filter.memory = &sj_filter_statement(estate)->memory;
	reader->filter.complete = take_turn;
	reader->spec = spec;
	reader->node = &node->css.ss.ps;
	reader->table = ExecOpenScanRelation(estate, spec->relid, eflags);
	reader->qual = ExecInitQual(spec->qual, NULL);
	if (OidIsValid(spec->index) && sj_lock_spare_index(spec->index))
		reader->value = ExecInitExpr(spec->value, NULL);
	reader->row = table_slot_create(reader->table, &estate->es_tupleTable);
	reader->command = GetCurrentCommandId(false);
	reader->least_turn = LEAST_TURN;
	if (outer->instrument == NULL)
		outer->instrument = InstrAlloc(1, INSTRUMENT_ROWS, false);
	reader->outer = outer->instrument;
	reader->loop_rows = loop_rows;
	if (IsolationIsSerializable() ||
		reader->table->rd_tableam != GetHeapamTableAmRoutine())
		sj_filter_abandon(&reader->filter);
	return reader;
}

SjFilter *
sj_table_keys_filter(SjTableKeys *reader)
{
	return &reader->filter;
}

void
sj_table_keys_explain(const SjTableKeys *reader, ExplainState *es)
{
	ExplainPropertyText("Keys From",
						quote_identifier(list_nth(
							es->rtable_names, (int) reader->spec->relid - 1)),
						es);
}

void
sj_table_keys_end(SjTableKeys *reader)
{
	stop_reading(reader);
}
