/*
 * build.c
 *		Reading rows into a lookup.
 *
 * They come from the child, which keeps its place from run to run; or for
 * SJ_LOOKUP_TABLE from the child's tables, all at once.  The clock is read
 * every few rows, to ask payback.c whether the build may go on.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "lookup/exec/build.h"
#include "lookup/exec/filing.h"

/* The clock is read at each row, unless so many take less than this time. */
#define MAX_ROWS_PER_CHECK 64
#define CHECK_INTERVAL (10 * SJ_MICROSECOND)

/* The least that a probe takes: of a file, and for each row that it finds. */
#define FILE_PROBE (3 * SJ_MICROSECOND)
#define FOUND_ROW 15.0

/* IN may read an outer table of this size before it knows how far it reads. */
#define FEW_GUESSED_ROWS 4000

/* A map's growth is taken at this row, and then at ever longer intervals. */
#define FIRST_MARK 512

/* Partitions with a lookup each divide the memory, down to this much. */
#define MIN_MEMORY ((Size) 8 * 1024)

/* The part of the memory for a run of several values, or for moved rows. */
#define MERGE_DIVISOR 4
#define MOVED_ROWS_DIVISOR 32

static Size
memory_limit(const SjLookup *lookup)
{
	return Max(lookup->keeper.memory / lookup->spec.memory_share, MIN_MEMORY);
}

/* The allocator may round the queue of rows up to twice its size. */
static Size
map_memory(const SjLookup *lookup)
{
	Size memory =
		memory_limit(lookup) - 2 * SJ_FILING_QUEUE * sizeof(SjQueuedRow);

	if (sj_lookup_merges(&lookup->spec))
		return memory - memory / MERGE_DIVISOR;
	return lookup->moved != NULL ? memory - memory / MOVED_ROWS_DIVISOR
								 : memory;
}

/* Compiling checks privileges, so none of it may wait for the first build. */
void
sj_lookup_prepare(SjLookup *lookup)
{
	const SjLookupSpec *spec = &lookup->spec;
	PlanState *node = &lookup->keeper.css.ss.ps;
	TupleDesc row = ExecGetResultType(node);
	SjMapMerge *merge = sj_lookup_merges(spec) ? &lookup->merge : NULL;

	if (spec->kind == SJ_LOOKUP_TABLE || OidIsValid(spec->index.opno))
		lookup->tables =
			sj_tables_create(&lookup->spec.tables, node, lookup->keeper.child);
	if (spec->kind == SJ_LOOKUP_SCAN)
		row = lookup->scan.slot->tts_tupleDescriptor;
	else if (spec->kind == SJ_LOOKUP_TABLE)
		row = lookup->tables->row->tts_tupleDescriptor;

	if (merge != NULL)
		sj_map_merge_init(merge, memory_limit(lookup) / MERGE_DIVISOR);
	if (spec->order == SJ_ORDER_UNLESS_MOVED)
		lookup->moved =
			sj_moved_rows_create(memory_limit(lookup) / MOVED_ROWS_DIVISOR);
	lookup->kept = sj_kept_create(spec, row, node, merge);

	/* With no parent, an expression takes any kind of slot. */
	lookup->build_qual = ExecInitQual(spec->build_qual, NULL);
	lookup->probe_qual = ExecInitQual(spec->probe_qual, NULL);
	lookup->null_row = ExecInitNullTupleSlot(
		node->state, ExecGetResultType(node), &TTSOpsVirtual);
}

void
sj_stop_filtering(SjLookup *lookup)
{
	if (lookup->child_is_filtered)
		sj_table_filter_pass_all(lookup->child_filter);
	lookup->child_is_filtered = false;
}

void
sj_start_build(SjLookup *lookup)
{
	SjKeeper *keeper = &lookup->keeper;
	EState *estate = keeper->css.ss.ps.state;
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);

	lookup->build = (SjLookupBuild){.spills_before = keeper->usage.spills,
									.rows_per_check = 1,
									.rows_to_check = 1};
	if (!sj_payback_is_clocked(&lookup->payback))
		sj_meter_switch_off(&lookup->build.keeping);
	if (lookup->spec.kind != SJ_LOOKUP_TABLE)
		sj_keeper_rescan_child(keeper);
	if (lookup->moved != NULL)
		sj_moved_rows_reset(lookup->moved);

	sj_stop_filtering(lookup);
	if (lookup->outer_filter != NULL)
		sj_table_filter_start(lookup->outer_filter);
	if (lookup->guess != NULL)
		lookup->child_is_filtered = sj_table_filter_pass_guess(
			lookup->child_filter, lookup->guess,
			lookup->payback.extent +
				(lookup->spec.kind == SJ_LOOKUP_ANY ? FEW_GUESSED_ROWS : 0));
	MemoryContextSwitchTo(old);

	keeper->map =
		sj_multimap_create(estate->es_query_cxt, map_memory(lookup),
						   lookup->spec.copies_matter, &keeper->usage);
	sj_kept_reset(lookup->kept, keeper->map);
	sj_payback_start_build(&lookup->payback);
	if (lookup->builds++ == 0)
		lookup->first_build_run = lookup->runs;
}

void
sj_drop_build(SjLookup *lookup)
{
	if (lookup->tables != NULL)
		sj_tables_rewind(lookup->tables);
	sj_keeper_drop_map(&lookup->keeper);
}

/*
 * Judged by the map's slowest growth so far, since new keys may come in bursts.
 * One in which rows can merge may stop growing, so most must already do so.
 */
static bool
will_spill(SjLookup *lookup)
{
	SjLookupBuild *build = &lookup->build;
	const SjMultimap *map = lookup->keeper.map;
	double rows = (double) lookup->payback.rows_read;
	double fill = sj_multimap_fill(map);

	if (rows >= 2 * build->marked_rows + FIRST_MARK)
	{
		double growth =
			(fill - build->marked_fill) / (rows - build->marked_rows);

		build->growth =
			build->marked_rows == 0 ? growth : Min(build->growth, growth);
		build->marked_fill = fill;
		build->marked_rows = rows;
	}
	return sj_lookup_has_spilled(lookup) ||
		   ((lookup->spec.copies_matter || sj_multimap_mostly_merges(map)) &&
			fill + build->growth * (lookup->payback.extent - rows) > 1);
}

static double
least_probe_time(SjLookup *lookup)
{
	return sj_multimap_strings_per_hash(lookup->keeper.map) * FOUND_ROW +
		   (will_spill(lookup) ? FILE_PROBE : 0);
}

/* The time since the last reading is the build's, and not the probe's. */
static double
charge_time(SjLookup *lookup)
{
	double now = sj_now();
	double time = now - lookup->build.last_reading;

	lookup->build.last_reading = now;
	lookup->payback.spent += time;
	lookup->probe_meter.began += time;
	return time;
}

static pg_noinline void
check_cost(SjLookup *lookup)
{
	SjLookupBuild *build = &lookup->build;

	if (!sj_payback_is_clocked(&lookup->payback))
	{
		build->rows_to_check = PG_INT32_MAX;
		return;
	}
	build->rows_per_check =
		charge_time(lookup) < CHECK_INTERVAL
			? Min(build->rows_per_check * 2, MAX_ROWS_PER_CHECK)
			: Max(build->rows_per_check / 2, 1);
	build->rows_to_check = build->rows_per_check;
	lookup->payback.keeping += sj_meter_take(&build->keeping);
	build->must_drop |=
		!sj_payback_may_go_on(&lookup->payback, least_probe_time(lookup));
}

static inline TupleTableSlot *
read_row(SjLookup *lookup)
{
	if (lookup->spec.kind == SJ_LOOKUP_SCAN)
		return sj_read_scan_tuple(&lookup->scan.reader);
	if (lookup->spec.kind == SJ_LOOKUP_TABLE)
		return sj_tables_next(lookup->tables);
	return ExecProcNode(lookup->keeper.child);
}

/* Returns whether the row passed build_qual. */
static inline bool
keep_row(SjLookup *lookup, TupleTableSlot *row)
{
	ExprContext *context = sj_lookup_context(lookup);
	uint32 hash;

	if (lookup->outer_filter != NULL)
		sj_table_filter_add(lookup->outer_filter, row);
	lookup->rows_read++;
	lookup->payback.rows_read += 1 + (int64) sj_take_rows_skipped(lookup);

	context->ecxt_scantuple = row;
	if (!ExecQual(lookup->build_qual, context))
		return false;

	lookup->build.has_row = true;
	if (!sj_kept_add(lookup->kept, row, lookup->payback.rows_read))
		lookup->build.must_drop = lookup->gave_up = true;
	else if (lookup->moved != NULL && sj_kept_added_hash(lookup->kept, &hash))
		sj_moved_rows_add(lookup->moved, hash, lookup->tables->current,
						  &row->tts_tid,
						  sj_tables_row_has_moved(lookup->tables));
	return true;
}

/* Returns the row at which it stopped, if that meets the goal. */
TupleTableSlot *
sj_extend_build(SjLookup *lookup, SjBuildGoal goal)
{
	SjLookupBuild *build = &lookup->build;
	bool is_clocked = sj_payback_is_clocked(&lookup->payback);
	TupleTableSlot *found = NULL;

	if (is_clocked)
		build->last_reading = sj_now();
	while (found == NULL && !build->complete && !build->must_drop)
	{
		TupleTableSlot *row;
		bool passes;

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(sj_lookup_context(lookup));
		row = read_row(lookup);
		if (TupIsNull(row))
		{
			build->complete = true;
			sj_kept_seal(lookup->kept);
			if (lookup->outer_filter != NULL)
				sj_table_filter_finish(lookup->outer_filter);
			break;
		}
		sj_meter_begin(&build->keeping);
		passes = keep_row(lookup, row);
		sj_meter_end(&build->keeping);
		if (passes && goal != SJ_TO_END &&
			(goal == SJ_TO_FIRST_ROW ||
			 sj_kept_probe_wants_added(lookup->kept)))
			found = row;
		if (--build->rows_to_check == 0)
			check_cost(lookup);
	}
	if (is_clocked)
		charge_time(lookup);
	return found;
}
