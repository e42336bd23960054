/*
 * table_filter.c
 *		A lookup's own key filter, on its scan or on a loop's outer side.
 *
 * It has three uses, each of which skips rows on their heap page:
 *
 * - In a run without a build, it holds the one value that the run looks for,
 *   which makes the run several times as fast.
 * - During a build it may hold a guess at all the values that runs will look
 *   for, so that few rows are kept.  A run outside the guess drops the build.
 * - A nested loop's lookup has one on the outer side, with the keys of a
 *   complete build.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "common/work_units.h"
#include "filter/exec/scan_filter.h"
#include "filter/exec/targets.h"
#include "lookup/exec/table_filter.h"

/* A filter may take this part of a lookup's memory. */
#define MEMORY_DIVISOR 16

/* The outer table is read for a guess if it is this many times smaller. */
#define MIN_SIZE_RATIO 4

struct SjTableFilter
{
	SjKey key;
	SjFilterMemory memory;
	SjFilter filter;
	PlanState *scan; /* NULL for a loop's filter */
	List *targets;
	ExprContext *context;
	ExprState *value; /* of a run, or for a loop's filter of a kept row */
	uint64 removed;
	bool attached;
	bool is_for_in;
};

static SjTableFilter *
create_filter(const SjLookupKey *key, SjSideId built_from, EState *estate)
{
	SjTableFilter *self = palloc0(sizeof(SjTableFilter));

	self->context = CreateExprContext(estate);
	self->value = ExecInitExpr(
		built_from == key->row_side ? key->row_value : key->outer_value, NULL);
	sj_key_init(&self->key, key->opno, key->collation,
				self->context->ecxt_per_tuple_memory);
	self->key.nulls = SJ_NULL_MATCHES_NOTHING;
	self->is_for_in = key->nulls == SJ_NULL_MATCHES_ALL;
	self->memory = (SjFilterMemory){estate->es_query_cxt,
									get_hash_memory_limit() / MEMORY_DIVISOR};
	self->filter = (SjFilter){
		.key = &self->key, .built_from = built_from, .memory = &self->memory};
	return self;
}

/* Call this and the next while the executor starts. */
SjTableFilter *
sj_table_filter_create(const SjLookupKey *key, PlanState *scan,
					   bool passes_nulls)
{
	SjTableFilter *self =
		create_filter(key, sj_other_side(key->row_side), scan->state);
	const Var *column = sj_lookup_key_column(key);
	SjTarget *target = palloc(sizeof(SjTarget));

	*target = (SjTarget){.filter = &self->filter,
						 .node = scan,
						 .place = SJ_PLACE_TABLE,
						 .column = column->varattno,
						 .width = get_typlen(column->vartype),
						 .grouping = SJ_UNGROUPED,
						 .removed = &self->removed};
	if (passes_nulls)
		self->key.nulls = SJ_NULL_MATCHES_ALL;
	self->scan = scan;
	self->targets = list_make1(target);
	return self;
}

SjTableFilter *
sj_outer_filter_create(const SjLookupKey *key, const SjFilterSpec *route,
					   PlanState *loop)
{
	SjTableFilter *self = create_filter(key, key->row_side, loop->state);
	SjTargets found = {.removed = &self->removed};

	sj_find_targets(&found, &self->filter, route, loop, outerPlanState(loop));
	self->targets = found.targets;
	return self;
}

void
sj_table_filter_pass_all(SjTableFilter *self)
{
	if (self->attached)
		sj_suspend_target(linitial(self->targets));
	self->attached = false;
	sj_filter_clear(&self->filter);
	self->removed = 0;
}

/* A scan that is never filtered is left as it is. */
void
sj_table_filter_start(SjTableFilter *self)
{
	if (!self->attached)
		sj_attach_targets(self->targets);
	self->attached = true;
	sj_filter_clear(&self->filter);
	self->removed = 0;
}

static Datum
value_of_run(SjTableFilter *self, bool *isnull)
{
	ResetExprContext(self->context);
	return ExecEvalExprSwitchContext(self->value, self->context, isnull);
}

void
sj_table_filter_add(SjTableFilter *self, TupleTableSlot *row)
{
	bool isnull;
	Datum value;

	self->context->ecxt_scantuple = row;
	value = value_of_run(self, &isnull);
	if (!isnull)
		sj_filter_add(&self->filter, value);
}

/*
 * An InitPlan runs when its result is first read.  Skipping rows would put that
 * off, perhaps until a setting has changed.
 */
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
sj_table_filter_finish(SjTableFilter *self)
{
	if (self->scan != NULL && awaits_initplan(self->scan))
		sj_filter_abandon(&self->filter);
	else
		sj_filter_finish(&self->filter);
}

/* With a NULL on the left of IN, every row matters. */
void
sj_table_filter_pass_run(SjTableFilter *self)
{
	bool isnull;
	Datum value = value_of_run(self, &isnull);

	sj_table_filter_start(self);
	if (!isnull)
		sj_filter_add(&self->filter, value);
	if (isnull && self->is_for_in)
		sj_filter_abandon(&self->filter);
	else
		sj_table_filter_finish(self);
}

/* Integers are stored alike whatever their operator. */
static bool
add_hashed_keys(SjTableFilter *self, const SjFilter *keys)
{
	SjFilterImage *image;

	if (keys->state != SJ_FILTER_READY || keys->key->kind != SJ_KIND_INTEGER ||
		self->key.kind != SJ_KIND_INTEGER)
		return false;

	image = palloc(sj_filter_image_size(keys));
	sj_filter_write_image(keys, image);
	sj_filter_merge_image(&self->filter, image);
	pfree(image);
	return true;
}

/*
 * Only harmless quals are tested, and the values go only to the server's own
 * hash functions. Stock may read little of either table, so this gives up after
 * max_rows.
 */
static bool
add_column(SjTableFilter *self, const SjKeyGuess *guess, double max_rows)
{
	Relation table = guess->table;
	const ScanState *filtered = (const ScanState *) self->scan;
	BlockNumber pages = RelationGetNumberOfBlocks(table);
	TupleTableSlot *row;
	TableScanDesc scan;

	max_rows -= (double) pages * SJ_TABLE_PAGE;
	if (max_rows < Max(table->rd_rel->reltuples, 0) ||
		pages > RelationGetNumberOfBlocks(filtered->ss_currentRelation) /
					MIN_SIZE_RATIO)
		return false;

	self->filter.expected = table->rd_rel->reltuples;
	row = table_slot_create(table, NULL);
	scan = table_beginscan_strat(table, filtered->ps.state->es_snapshot, 0,
								 NULL, true, false);
	while (self->filter.state == SJ_FILTER_COLLECTING &&
		   table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		bool isnull;
		Datum value = slot_getattr(row, guess->column, &isnull);

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(self->context);
		self->context->ecxt_scantuple = row;
		if (--max_rows < 0)
			sj_filter_abandon(&self->filter);
		else if (!isnull && ExecQual(guess->qual, self->context))
			sj_filter_add(&self->filter, value);
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	return true;
}

/* False if the guess is of no use; then all rows pass. */
bool
sj_table_filter_pass_guess(SjTableFilter *self, const SjKeyGuess *guess,
						   double max_rows)
{
	sj_table_filter_start(self);
	if (guess->hashed != NULL ? add_hashed_keys(self, guess->hashed)
							  : add_column(self, guess, max_rows))
		sj_table_filter_finish(self);
	if (self->filter.state == SJ_FILTER_READY)
		return true;
	sj_table_filter_pass_all(self);
	return false;
}

/*
 * Do all the rows pass that this run looks for?  With a NULL on the left of IN,
 * it looks for any one row.
 */
bool
sj_table_filter_covers_run(SjTableFilter *self, bool has_row)
{
	bool isnull;
	Datum value = value_of_run(self, &isnull);

	if (isnull)
		return has_row || !self->is_for_in;
	return sj_filter_passes(&self->filter, value, false,
							self->key.widths[self->filter.built_from]);
}

/* How many rows it has removed since it was last asked. */
uint64
sj_table_filter_take_count(SjTableFilter *self)
{
	uint64 removed = self->removed;

	self->removed = 0;
	return removed;
}
