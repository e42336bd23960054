/*
 * scan_filter.c
 *		A key filter on the table that a lookup scans.
 *
 * Before the build, it holds the one value that a run looks for, which makes
 * that run several times as fast.  During the build it may hold a guess at all
 * the values that will be looked for, so that few rows need keeping.
 *
 * A nested loop's lookup has one on the outer table, with the inner rows' keys.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "filter/exec/scan_filter.h"
#include "filter/exec/target.h"
#include "lookup/exec/scan_filter.h"
#include "lookup/exec/wrapper.h"

/* A filter may take this part of a lookup's memory. */
#define MEMORY_DIVISOR 16

/* The outer table is read for a guess if it is this many times smaller. */
#define MIN_SIZE_RATIO 4

/* Reading a page takes about as long as reading so many of its rows. */
#define ROWS_PER_PAGE 10

struct SjLookupSieve
{
	SjKey key;
	SjFilterMemory memory;
	SjFilter filter;
	SjTarget target;
	ExprContext *context;
	ExprState *outer_value;
	uint64 removed;
	bool attached;
};

SjLookupSieve *
sj_lookup_sieve_create(const SjLookupKey *key, PlanState *scan)
{
	MemoryContext memory = scan->state->es_query_cxt;
	MemoryContext old = MemoryContextSwitchTo(memory);
	SjLookupSieve *sieve = palloc0(sizeof(SjLookupSieve));
	const Var *column = sj_lookup_key_column(key);

	sieve->context = CreateExprContext(scan->state);
	sieve->outer_value = ExecInitExpr(key->outer_value, NULL);
	sj_key_init(&sieve->key, key->opno, key->collation,
				sieve->context->ecxt_per_tuple_memory);
	sieve->key.nulls = SJ_NULL_MATCHES_NOTHING;
	sieve->memory =
		(SjFilterMemory){memory, sj_wrapper_memory() / MEMORY_DIVISOR};
	sieve->filter = (SjFilter){.key = &sieve->key,
							   .built_from = sj_other_side(key->row_side),
							   .memory = &sieve->memory};
	sieve->target = (SjTarget){.filter = &sieve->filter,
							   .node = scan,
							   .place = SJ_PLACE_TABLE,
							   .column = column->varattno,
							   .width = get_typlen(column->vartype),
							   .grouping = SJ_UNGROUPED,
							   .removed = &sieve->removed};
	MemoryContextSwitchTo(old);
	return sieve;
}

/* Each use begins with this.  A scan that is never sieved is left as it is. */
void
sj_lookup_sieve_pass_all(SjLookupSieve *sieve)
{
	if (!sieve->attached)
		sj_attach_targets(list_make1(&sieve->target));
	sieve->attached = true;
	sj_filter_clear(&sieve->filter);
	sieve->removed = 0;
}

static Datum
value_of_run(SjLookupSieve *sieve, bool *isnull)
{
	ResetExprContext(sieve->context);
	return ExecEvalExprSwitchContext(sieve->outer_value, sieve->context,
									 isnull);
}

void
sj_lookup_sieve_add(SjLookupSieve *sieve, TupleTableSlot *row)
{
	bool isnull;
	Datum value;

	sieve->context->ecxt_scantuple = row;
	value = value_of_run(sieve, &isnull);
	if (!isnull)
		sj_filter_add(&sieve->filter, value);
}

/* An InitPlan runs when first read, and later a setting may have changed. */
static bool
awaits_initplan(const PlanState *scan)
{
	for (int id = -1; (id = bms_next_member(scan->plan->allParam, id)) >= 0;)
	{
		if (scan->state->es_param_exec_vals[id].execPlan != NULL)
			return true;
	}
	return false;
}

void
sj_lookup_sieve_finish(SjLookupSieve *sieve)
{
	if (awaits_initplan(sieve->target.node))
		sj_filter_abandon(&sieve->filter);
	else
		sj_filter_finish(&sieve->filter);
}

void
sj_lookup_sieve_pass_run(SjLookupSieve *sieve)
{
	sj_lookup_sieve_pass_all(sieve);
	sj_lookup_sieve_add(sieve, NULL);
	sj_lookup_sieve_finish(sieve);
}

/* Integers are filed alike whatever their operator. */
static bool
add_hashed_keys(SjLookupSieve *sieve, const SjFilter *keys)
{
	SjFilterImage *image;

	if (keys->state != SJ_FILTER_READY || keys->key->kind != SJ_KIND_INTEGER ||
		sieve->key.kind != SJ_KIND_INTEGER)
		return false;

	image = palloc(sj_filter_image_size(keys));
	sj_filter_write_image(keys, image);
	sj_filter_merge_image(&sieve->filter, image);
	pfree(image);
	return true;
}

/*
 * No condition is tested, and the values go only to the server's own hashing.
 * Stock may read little of either table, so this gives up after so many rows.
 */
static bool
add_column(SjLookupSieve *sieve, Relation table, AttrNumber column,
		   double max_rows)
{
	const ScanState *sieved = (const ScanState *) sieve->target.node;
	BlockNumber pages = RelationGetNumberOfBlocks(table);
	TupleTableSlot *row;
	TableScanDesc scan;

	max_rows -= (double) pages * ROWS_PER_PAGE;
	if (max_rows < Max(table->rd_rel->reltuples, 0) ||
		pages > RelationGetNumberOfBlocks(sieved->ss_currentRelation) /
					MIN_SIZE_RATIO)
		return false;

	sieve->filter.expected = table->rd_rel->reltuples;
	row = table_slot_create(table, NULL);
	scan = table_beginscan_strat(table, sieved->ps.state->es_snapshot, 0, NULL,
								 true, false);
	while (sieve->filter.state == SJ_FILTER_COLLECTING &&
		   table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		bool isnull;
		Datum value = slot_getattr(row, column, &isnull);

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(sieve->context);
		if (--max_rows < 0)
			sj_filter_abandon(&sieve->filter);
		else if (!isnull)
			sj_filter_add(&sieve->filter, value);
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	return true;
}

/* False if the guess is of no use; then all rows pass. */
bool
sj_lookup_sieve_pass_guess(SjLookupSieve *sieve, const SjKeyGuess *guess,
						   double max_rows)
{
	sj_lookup_sieve_pass_all(sieve);
	if (guess->hashed != NULL
			? add_hashed_keys(sieve, guess->hashed)
			: add_column(sieve, guess->table, guess->column, max_rows))
		sj_lookup_sieve_finish(sieve);
	return sieve->filter.state == SJ_FILTER_READY;
}

/* Do all the rows pass that this run looks for? */
bool
sj_lookup_sieve_covers_run(SjLookupSieve *sieve)
{
	bool isnull;
	Datum value = value_of_run(sieve, &isnull);

	return isnull ||
		   sj_filter_passes(&sieve->filter, value, false,
							sieve->key.widths[sieve->filter.built_from]);
}

/* How many rows it has removed since it was last asked. */
uint64
sj_lookup_sieve_take_count(SjLookupSieve *sieve)
{
	uint64 removed = sieve->removed;

	sieve->removed = 0;
	return removed;
}
