/*
 * lookup.c
 *		The states of a Lookup node.  No other file changes them.
 *
 * Each run, from one rescan to the next, goes like this:
 *
 *		START --+---------------------------+--> RUN_CHILD
 *				|							| the build is dropped
 *				+--> PROBE --> EXTEND_BUILD +--> DONE
 *
 * START		 Chooses.  Until the runs so far have paid for a build (see
 *				 payback.c), every run goes to RUN_CHILD.  Then the child is
 *				 rescanned once more, and keeps its place from run to run.
 * RUN_CHILD	 Returns the child's rows, as stock's plan would.
 * PROBE		 Returns the kept rows that have the hash of the run's key.
 * EXTEND_BUILD	 The parent wants more.  Reads on, keeps each row, and returns
 *				 it if a probe would have found it.
 * DONE			 The child has ended.
 *
 * So the kept rows are always a prefix of the child's, and a run returns rows
 * in the child's order.  No row is read, from a CTE or under SERIALIZABLE,
 * unless one of stock's runs reads it too.  The exception is SJ_LOOKUP_INDEX,
 * whose build reads the whole table in START and leaves the child alone.
 *
 * A build may be dropped in any run.  EXTEND_BUILD has by then returned all
 * wanted rows up to the child's place, so RUN_CHILD just goes on from there.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "miscadmin.h"

#include "lookup/exec/lookup.h"
#include "lookup/exec/values.h"

/* A build checks its cost after so many rows. */
#define ROWS_PER_CHECK 1024

/* A key filter takes longer to set up than it saves on fewer rows. */
#define MIN_FILTERED_RUN 500

/* The lookups on a table's partitions divide the memory, down to this much. */
#define MIN_MEMORY ((Size) 16 * 1024)

/* A run for several values collects their rows in this part of the memory. */
#define MERGE_DIVISOR 4

static Size
memory_limit(const SjLookup *lookup)
{
	return Max(lookup->keeper.memory / lookup->spec.memory_share, MIN_MEMORY);
}

static Relation
indexed_table(const SjLookup *lookup)
{
	return ((ScanState *) lookup->keeper.child)->ss_currentRelation;
}

/* Compiling checks privileges, so none of it may wait for the first build. */
void
sj_lookup_prepare(SjLookup *lookup)
{
	PlanState *node = &lookup->keeper.css.ss.ps;
	TupleDesc row = ExecGetResultType(node);
	SjMapMerge *merge = sj_lookup_merges(&lookup->spec) ? &lookup->merge : NULL;

	if (lookup->spec.kind == SJ_LOOKUP_SCAN)
		row = lookup->scan.slot->tts_tupleDescriptor;
	else if (lookup->spec.kind == SJ_LOOKUP_INDEX)
	{
		lookup->table_slot = table_slot_create(indexed_table(lookup),
											   &node->state->es_tupleTable);
		row = lookup->table_slot->tts_tupleDescriptor;
	}

	if (merge != NULL)
		sj_map_merge_init(merge, memory_limit(lookup) / MERGE_DIVISOR);
	lookup->kept = sj_kept_create(&lookup->spec, row, node, merge);

	/* With no parent, an expression takes any kind of slot. */
	lookup->build_qual = ExecInitQual(lookup->spec.build_qual, NULL);
	lookup->probe_qual = ExecInitQual(lookup->spec.probe_qual, NULL);
	lookup->null_row = ExecInitNullTupleSlot(
		node->state, ExecGetResultType(node), &TTSOpsVirtual);
}

/* ---- The key filter on the child's table ---- */

static void
stop_filtering(SjLookup *lookup)
{
	if (lookup->child_is_filtered)
		sj_table_filter_pass_all(lookup->child_filter);
	lookup->child_is_filtered = false;
}

static inline uint64
take_rows_skipped(SjLookup *lookup)
{
	return lookup->child_is_filtered
			   ? sj_table_filter_take_count(lookup->child_filter)
			   : 0;
}

/* ---- Building ---- */

static void
start_build(SjLookup *lookup)
{
	SjKeeper *keeper = &lookup->keeper;
	EState *estate = keeper->css.ss.ps.state;
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);
	Size memory = memory_limit(lookup);

	lookup->build = (SjLookupBuild){.spills_before = keeper->usage.spills};
	if (lookup->spec.kind == SJ_LOOKUP_INDEX)
		lookup->build.table_scan = table_beginscan(
			indexed_table(lookup), estate->es_snapshot, 0, NULL);
	else
		sj_keeper_rescan_child(keeper);

	stop_filtering(lookup);
	if (lookup->outer_filter != NULL)
		sj_table_filter_start(lookup->outer_filter);
	if (lookup->guess != NULL)
		lookup->child_is_filtered = sj_table_filter_pass_guess(
			lookup->child_filter, lookup->guess, lookup->payback.extent);
	MemoryContextSwitchTo(old);

	if (sj_lookup_merges(&lookup->spec))
		memory -= memory / MERGE_DIVISOR;
	keeper->map =
		sj_multimap_create(estate->es_query_cxt, memory,
						   lookup->spec.copies_matter, &keeper->usage);
	sj_kept_reset(lookup->kept, keeper->map);
	lookup->payback.rows_read = lookup->payback.bytes_kept = 0;
	if (lookup->builds++ == 0)
		lookup->first_build_run = lookup->runs;
}

static void
end_table_scan(SjLookup *lookup)
{
	if (lookup->build.table_scan == NULL)
		return;
	ExecClearTuple(lookup->table_slot);
	table_endscan(lookup->build.table_scan);
	lookup->build.table_scan = NULL;
}

void
sj_lookup_drop_build(SjLookup *lookup)
{
	end_table_scan(lookup);
	sj_keeper_drop_map(&lookup->keeper);
}

static inline TupleTableSlot *
read_for_build(SjLookup *lookup)
{
	if (lookup->spec.kind == SJ_LOOKUP_SCAN)
		return sj_read_scan_tuple(&lookup->scan.reader);
	if (lookup->spec.kind != SJ_LOOKUP_INDEX)
		return ExecProcNode(lookup->keeper.child);
	return table_scan_getnextslot(lookup->build.table_scan,
								  ForwardScanDirection, lookup->table_slot)
			   ? lookup->table_slot
			   : NULL;
}

/* Read one more row into the build.  Returns it if it passed build_qual. */
static inline TupleTableSlot *
keep_next_row(SjLookup *lookup)
{
	ExprContext *context = sj_lookup_context(lookup);
	SjLookupBuild *build = &lookup->build;
	SjPayback *payback = &lookup->payback;
	TupleTableSlot *row;
	int size;

	CHECK_FOR_INTERRUPTS();
	ResetExprContext(context);
	row = read_for_build(lookup);
	if (TupIsNull(row))
	{
		build->complete = true;
		if (lookup->outer_filter != NULL)
			sj_table_filter_finish(lookup->outer_filter);
		return NULL;
	}
	if (lookup->outer_filter != NULL)
		sj_table_filter_add(lookup->outer_filter, row);

	payback->rows_read += 1 + (int64) take_rows_skipped(lookup);
	if (++lookup->rows_read % ROWS_PER_CHECK == 0)
		build->must_drop =
			!sj_payback_may_go_on(payback, sj_lookup_has_spilled(lookup));

	context->ecxt_scantuple = row;
	if (!ExecQual(lookup->build_qual, context))
		return NULL;

	build->has_row = true;
	size = sj_kept_add(lookup->kept, row, payback->rows_read);
	payback->bytes_kept += size;
	if (size < 0)
		build->must_drop = lookup->gave_up = true;
	return row;
}

/* ---- RUN_CHILD ---- */

/* By its qual, or by key filters made from the constants in the Lookup's. */
static inline double
rows_filtered_by_child(const SjLookup *lookup)
{
	const Instrumentation *counts = lookup->keeper.child->instrument;

	return counts == NULL ? 0 : counts->nfiltered1;
}

static SjLookupState
continue_child(SjLookup *lookup, double rows_so_far)
{
	lookup->child_rows = rows_so_far;
	lookup->filtered_before = rows_filtered_by_child(lookup);
	return SJ_LOOKUP_RUN_CHILD;
}

/* Run the child from its first row.  Only a complete build can outlast that. */
static SjLookupState
restart_child(SjLookup *lookup)
{
	Assert(lookup->keeper.map == NULL || lookup->build.complete);
	sj_keeper_rescan_child(&lookup->keeper);

	if (lookup->child_filter != NULL && !lookup->last_run_was_short)
	{
		sj_table_filter_pass_run(lookup->child_filter);
		lookup->child_is_filtered = true;
	}
	else
		stop_filtering(lookup);
	return continue_child(lookup, 0);
}

static SjLookupState
run_without_build(SjLookup *lookup)
{
	lookup->keeper.child_needs_rescan |= lookup->keeper.map != NULL;
	sj_lookup_drop_build(lookup);
	return restart_child(lookup);
}

static inline TupleTableSlot *
next_child_row(SjLookup *lookup)
{
	SjLookupScan *scan = &lookup->scan;
	TupleTableSlot *row;

	if (!sj_lookup_owns_scan(&lookup->spec))
	{
		row = ExecProcNode(lookup->keeper.child);
		lookup->child_rows += TupIsNull(row) ? 0 : 1;
		return row;
	}

	while ((row = sj_read_scan_tuple(&scan->reader)) != NULL)
	{
		ResetExprContext(sj_lookup_context(lookup));
		lookup->child_rows++;
		if (sj_lookup_scan_qual(scan, row))
			return sj_lookup_scan_project(scan, row);
		InstrCountFiltered1(scan->node, 1);
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

static void
count_child_run(SjLookup *lookup)
{
	double rows = lookup->child_rows + (double) take_rows_skipped(lookup) +
				  rows_filtered_by_child(lookup) - lookup->filtered_before;

	sj_payback_count_run(
		&lookup->payback, rows,
		lookup->child_is_filtered &&
			(lookup->guess == NULL || lookup->guess->hashed == NULL));
	lookup->last_run_was_short =
		rows < MIN_FILTERED_RUN && !lookup->spec.common.forced;
}

/* ---- START ---- */

/* Drop the build, and let another wait until further runs have paid for it. */
static void
start_over(SjLookup *lookup)
{
	lookup->keeper.child_needs_rescan |= lookup->keeper.map != NULL;
	sj_lookup_drop_build(lookup);
	sj_payback_reset(&lookup->payback, &lookup->spec);
}

static SjLookupState
start_probe_for_one_value(SjLookup *lookup)
{
	ExprContext *context = sj_lookup_context(lookup);
	SjLookupBuild *build = &lookup->build;

	/* The guess missed this run's value, so the next build keeps every row. */
	if (lookup->child_is_filtered &&
		!sj_table_filter_covers_run(lookup->child_filter))
	{
		lookup->guess = NULL;
		return run_without_build(lookup);
	}

	/* Computing the outer value may fail, and stock does it only at a row. */
	while (!build->complete && !build->must_drop &&
		   (!build->has_row || lookup->spec.kind == SJ_LOOKUP_INDEX))
		keep_next_row(lookup);
	if (build->must_drop)
		return run_without_build(lookup);
	end_table_scan(lookup);

	lookup->probes++;
	if (!build->has_row)
		return SJ_LOOKUP_DONE;

	ResetExprContext(context);
	if (lookup->join != NULL)
		context->ecxt_outertuple =
			lookup->join->ps_ExprContext->ecxt_outertuple;
	lookup->copies_left = 0;
	if (sj_kept_start_probe(lookup->kept))
		return SJ_LOOKUP_PROBE;
	start_over(lookup);
	return restart_child(lookup);
}

/*
 * A hash join may fetch an outer row before it has a table to take the values
 * from.  Until the build has a row, that row is the child's first.  Afterwards
 * sj_lookup_rescan() tells the join that it need not look.
 */
static SjLookupState
start_probe_for_many_values(SjLookup *lookup)
{
	const SjLookupBuild *build = &lookup->build;

	if (build->must_drop)
		return run_without_build(lookup);
	if (!build->has_row)
		return build->complete ? SJ_LOOKUP_DONE : SJ_LOOKUP_EXTEND_BUILD;

	if (sj_probe_values(lookup))
	{
		lookup->probes++;
		return SJ_LOOKUP_PROBE;
	}
	if (build->complete)
		lookup->keeper.child_needs_rescan = true;
	else
		start_over(lookup);
	return restart_child(lookup);
}

static SjLookupState
start_run(SjLookup *lookup)
{
	lookup->runs++;
	if (sj_keeper_has_expired(&lookup->keeper))
		start_over(lookup);
	if (lookup->never_builds || lookup->gave_up || !lookup->has_outer_values ||
		!sj_keeper_may_keep(&lookup->keeper))
		return run_without_build(lookup);

	if (lookup->keeper.map == NULL)
	{
		if (!sj_payback_is_due(&lookup->payback))
			return restart_child(lookup);
		start_build(lookup);
	}
	return sj_lookup_merges(&lookup->spec) ? start_probe_for_many_values(lookup)
										   : start_probe_for_one_value(lookup);
}

/* ---- PROBE and EXTEND_BUILD ---- */

/*
 * A row that fails is not counted in "Rows Removed by Filter".  It has the
 * run's key, and may be one that a policy hides.
 */
static inline bool
passes_probe_qual(SjLookup *lookup, TupleTableSlot *row)
{
	ExprContext *context = sj_lookup_context(lookup);

	if (lookup->spec.probes_with_whole_qual)
		return sj_lookup_scan_qual(&lookup->scan, row);
	context->ecxt_scantuple = row;
	return ExecQual(lookup->probe_qual, context);
}

static inline TupleTableSlot *
output_row(SjLookup *lookup, TupleTableSlot *row)
{
	if (lookup->spec.handed_param >= 0 && sj_kept_one_row_decides(lookup->kept))
		lookup->state = SJ_LOOKUP_DONE;
	if (lookup->spec.output_is_unused)
		return lookup->null_row;
	return lookup->spec.kind == SJ_LOOKUP_SCAN
			   ? sj_lookup_scan_project(&lookup->scan, row)
			   : row;
}

static TupleTableSlot *
next_kept_row(SjLookup *lookup)
{
	ResetExprContext(sj_lookup_context(lookup));
	if (lookup->copies_left > 0)
	{
		lookup->copies_left--;
		return sj_kept_again(lookup->kept);
	}

	for (;;)
	{
		int copies;
		TupleTableSlot *row = sj_kept_next(lookup->kept, &copies);

		if (row == NULL)
			return NULL;
		if (passes_probe_qual(lookup, row))
		{
			lookup->copies_left = copies - 1;
			return row;
		}
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(sj_lookup_context(lookup));
	}
}

static TupleTableSlot *
next_new_row(SjLookup *lookup)
{
	while (!lookup->build.complete && !lookup->build.must_drop)
	{
		TupleTableSlot *row = keep_next_row(lookup);

		if (row != NULL && sj_kept_probe_wants_added(lookup->kept) &&
			passes_probe_qual(lookup, row))
			return row;
	}
	return NULL;
}

static inline TupleTableSlot *
next_row(SjLookup *lookup)
{
	TupleTableSlot *row;

	for (;;)
	{
		switch (lookup->state)
		{
			case SJ_LOOKUP_START:
				lookup->state = start_run(lookup);
				sj_verify_lookup_run(&lookup->keeper.check,
									 &lookup->keeper.css.ss.ps,
									 lookup->has_outer_values,
									 lookup->state != SJ_LOOKUP_RUN_CHILD ||
										 lookup->child_is_filtered,
									 &lookup->spec, lookup->join);
				break;

			case SJ_LOOKUP_RUN_CHILD:
				return next_child_row(lookup);

			case SJ_LOOKUP_PROBE:
				row = next_kept_row(lookup);
				if (row != NULL)
					return output_row(lookup, row);
				if (lookup->build.complete)
					return NULL;

				/* Stock would have read all the kept rows again. */
				lookup->payback.paid += (double) lookup->payback.rows_read;
				lookup->state = SJ_LOOKUP_EXTEND_BUILD;
				break;

			case SJ_LOOKUP_EXTEND_BUILD:
				row = next_new_row(lookup);
				if (row != NULL)
					return output_row(lookup, row);
				if (lookup->build.complete)
					lookup->state = SJ_LOOKUP_DONE;
				else
				{
					sj_lookup_drop_build(lookup);
					lookup->state = continue_child(
						lookup, (double) lookup->payback.rows_read);
				}
				break;

			case SJ_LOOKUP_DONE:
				return NULL;
		}
	}
}

TupleTableSlot *
sj_lookup_next(CustomScanState *css)
{
	return sj_verify_row(&((SjKeeper *) css)->check,
						 next_row((SjLookup *) css));
}

void
sj_lookup_rescan(CustomScanState *css)
{
	SjLookup *lookup = (SjLookup *) css;
	Bitmapset *changed = css->ss.ps.chgParam;

	if (lookup->state == SJ_LOOKUP_RUN_CHILD)
		count_child_run(lookup);
	else if (lookup->state == SJ_LOOKUP_PROBE &&
			 sj_lookup_merges(&lookup->spec))
		sj_payback_count_merged_run(&lookup->payback,
									(double) lookup->merge.position);
	lookup->state = SJ_LOOKUP_START;

	if (changed != NULL && bms_overlap(changed, lookup->spec.input_params))
		start_over(lookup);

	/* Copies of a SubPlan share this node, and some pass no left values. */
	if (lookup->spec.handed_param >= 0)
		lookup->has_outer_values =
			bms_is_member(lookup->spec.handed_param, changed);

	if (lookup->keeper.map == NULL)
		sj_keeper_defer_rescan(&lookup->keeper);
	else if (lookup->spec.kind == SJ_LOOKUP_HASH && lookup->build.has_row)
		castNode(HashJoinState, lookup->join)->hj_OuterNotEmpty = true;
}
