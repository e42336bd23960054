/*
 * lookup.c
 *		The states of a Lookup node.  No other file changes them.
 *
 * Each run, from one rescan to the next, goes like this:
 *
 *		START --+--> ASK_INDEX -------------+--> RUN_CHILD
 *				+---------------------------+
 *				|							| the build is dropped
 *				+--> PROBE --> EXTEND_BUILD +--> DONE
 *
 * START		 Chooses.  Until the runs so far have paid for a build (see
 *				 payback.c), every run is a plain one.  Then the child is
 *				 rescanned once more, and keeps its place from run to run.
 * RUN_CHILD	 Returns the child's rows, as stock's plan would.
 * ASK_INDEX	 The same for IN, until an index has the answer.
 * PROBE		 Returns the kept rows that have the hash of the run's key.
 * EXTEND_BUILD	 The parent wants more.  Reads on, keeps each row, and returns
 *				 it if a probe would have found it.
 * DONE			 The run has no more rows.
 *
 * So the kept rows are always a prefix of the child's, and a run returns rows
 * in the child's order.  No row is read, from a CTE or under SERIALIZABLE,
 * unless one of stock's runs reads it too.  The exception is SJ_LOOKUP_TABLE,
 * whose build reads whole tables in START and leaves the child alone.
 *
 * A build may be dropped in any run.  EXTEND_BUILD has by then returned all
 * wanted rows up to the child's place, so RUN_CHILD just goes on from there.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"

#include "lookup/exec/build.h"
#include "lookup/exec/hashing.h"
#include "lookup/exec/lookup.h"
#include "lookup/exec/values.h"

/* A key filter takes longer to set up than it saves on fewer rows. */
#define MIN_FILTERED_RUN 500

/* The index is asked after so many of the child's rows, then twice as many. */
#define FIRST_ASKING 32

/* ---- RUN_CHILD ---- */

static SjLookupState
continue_child(SjLookup *lookup)
{
	if (lookup->child_filter != NULL && !lookup->last_run_was_short)
	{
		lookup->skipped_rows += sj_take_rows_skipped(lookup);
		sj_table_filter_pass_run(lookup->child_filter);
		lookup->child_is_filtered = true;
	}
	else
		sj_stop_filtering(lookup);
	return SJ_LOOKUP_RUN_CHILD;
}

/* Run the child from its first row.  Only a complete build can outlast that. */
static SjLookupState
restart_child(SjLookup *lookup)
{
	Assert(lookup->keeper.map == NULL || lookup->build.complete);
	sj_keeper_rescan_child(&lookup->keeper);
	if (lookup->has_outer_values)
		return continue_child(lookup);
	sj_stop_filtering(lookup);
	return SJ_LOOKUP_RUN_CHILD;
}

static void
drop_build(SjLookup *lookup)
{
	if (lookup->keeper.map == NULL)
		return;
	lookup->keeper.child_needs_rescan = true;
	sj_drop_build(lookup);
}

static SjLookupState
run_without_build(SjLookup *lookup)
{
	drop_build(lookup);
	return restart_child(lookup);
}

static inline TupleTableSlot *
next_child_row(SjLookup *lookup)
{
	SjLookupScan *scan = &lookup->scan;
	TupleTableSlot *row;

	if (lookup->spec.kind != SJ_LOOKUP_SCAN)
	{
		row = ExecProcNode(lookup->keeper.child);
		if (TupIsNull(row))
			lookup->child_has_ended = true;
		else
			lookup->rows++;
		return row;
	}

	while ((row = sj_read_scan_tuple(&scan->reader)) != NULL)
	{
		ResetExprContext(sj_lookup_context(lookup));
		lookup->rows++;
		if (sj_lookup_scan_qual(scan, row))
			return sj_lookup_scan_project(scan, row);
		InstrCountFiltered1(scan->node, 1);
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

/* Drop the build, and let another wait until further runs have paid for it. */
static void
start_over(SjLookup *lookup)
{
	drop_build(lookup);
	sj_payback_reset(&lookup->payback, sj_lookup_uses_index(lookup));
}

/* ---- ASK_INDEX ---- */

static bool
subquery_has_row(SjLookup *lookup)
{
	if (!lookup->has_any_row && !lookup->has_no_row)
	{
		TupleTableSlot *row;

		sj_keeper_rescan_child(&lookup->keeper);
		row = ExecProcNode(lookup->keeper.child);
		lookup->has_any_row = !TupIsNull(row);
		lookup->has_no_row = !lookup->has_any_row;
		lookup->keeper.child_needs_rescan = true;
	}
	return lookup->has_any_row;
}

static void
give_up_index(SjLookup *lookup)
{
	lookup->index = NULL;
	start_over(lookup);
	if (lookup->callers != NIL)
		sj_go_back_to_hashing(lookup);
}

/* IN does not mind a row that comes twice, or the order of the rows. */
static TupleTableSlot *
ask_index(SjLookup *lookup)
{
	TupleTableSlot *match = NULL;

	if (lookup->rows >= lookup->next_asking)
	{
		SjIndexAnswer answer =
			sj_index_probe(lookup->index, (double) lookup->rows, &match);

		if (answer < SJ_INDEX_UNDECIDED)
		{
			lookup->state = SJ_LOOKUP_DONE;
			lookup->index_probes++;
			if (sj_index_probes_are_wasteful(lookup->index))
				give_up_index(lookup);

			/* With a NULL on the left, any row makes the result NULL. */
			return answer == SJ_INDEX_UNKNOWN || (answer == SJ_INDEX_NO_VALUE &&
												  subquery_has_row(lookup))
					   ? lookup->null_row
					   : match;
		}
		if (answer == SJ_INDEX_UNUSABLE)
		{
			lookup->state = SJ_LOOKUP_RUN_CHILD;
			give_up_index(lookup);
		}
		lookup->next_asking = Max(2 * lookup->rows, FIRST_ASKING);
	}
	sj_keeper_rescan_child(&lookup->keeper);
	return next_child_row(lookup);
}

/* ---- START ---- */

/* Would the kept rows of the run's key come in another order than stock's? */
static inline bool
order_is_in_doubt(SjLookup *lookup)
{
	if (lookup->spec.order == SJ_ORDER_UNKNOWN)
		return sj_kept_finds_several(lookup->kept);
	return lookup->moved != NULL &&
		   sj_moved_rows_affect(lookup->moved,
								sj_kept_wanted_hash(lookup->kept));
}

/* If the guess has missed the run's value, the next build keeps every row. */
static inline bool
guess_has_missed(SjLookup *lookup, bool has_row)
{
	if (likely(!lookup->child_is_filtered) ||
		sj_table_filter_covers_run(lookup->child_filter, has_row))
		return false;
	lookup->guess = NULL;
	return true;
}

static SjLookupState
start_probe_for_one_value(SjLookup *lookup)
{
	ExprContext *context = sj_lookup_context(lookup);
	SjLookupBuild *build = &lookup->build;

	/* With the run's rows filtered out, a build would read too far. */
	if (guess_has_missed(lookup, true))
		return run_without_build(lookup);

	/* Computing the outer value may fail, and stock does it only at a row. */
	if (unlikely(!build->has_row))
		sj_extend_build(lookup, lookup->spec.kind == SJ_LOOKUP_TABLE
									? SJ_TO_END
									: SJ_TO_FIRST_ROW);
	if (build->must_drop ||
		(!build->has_row && guess_has_missed(lookup, false)))
		return run_without_build(lookup);

	if (build->has_row)
	{
		ResetExprContext(context);
		if (lookup->join != NULL)
			context->ecxt_outertuple =
				lookup->join->ps_ExprContext->ecxt_outertuple;
		lookup->copies_left = 0;
		if (!sj_kept_start_probe(lookup->kept))
		{
			start_over(lookup);
			return restart_child(lookup);
		}
		if (order_is_in_doubt(lookup))
			return restart_child(lookup);
	}
	lookup->probes++;
	return build->has_row ? SJ_LOOKUP_PROBE : SJ_LOOKUP_DONE;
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
	if (lookup->meter == &lookup->probe_meter)
		return sj_lookup_merges(&lookup->spec)
				   ? start_probe_for_many_values(lookup)
				   : start_probe_for_one_value(lookup);
	if (lookup->index == NULL || !lookup->has_outer_values)
		return restart_child(lookup);

	/* Computing the left value may fail, and stock does it only at a row. */
	if (!IsA(((SjLookupKey *) linitial(lookup->spec.keys))->outer_value,
			 Param) &&
		!subquery_has_row(lookup))
		return SJ_LOOKUP_DONE;
	lookup->next_asking = 0;
	return SJ_LOOKUP_ASK_INDEX;
}

/*
 * Under SERIALIZABLE, a whole table's predicate lock brings conflicts that
 * stock does not have until it has scanned that table.
 */
static bool
may_read_tables(const SjLookup *lookup)
{
	const SjTableSet *set = &lookup->spec.tables;

	return lookup->spec.kind != SJ_LOOKUP_TABLE || !IsolationIsSerializable() ||
		   (lookup->child_has_ended && !set->has_index_scan && !set->is_pruned);
}

/* The server's hash table is quicker to probe, and never gives up. */
static bool
hashing_is_better(const SjLookup *lookup, bool is_due)
{
	if (lookup->keeper.map == NULL)
		return lookup->index == NULL
				   ? !is_due || lookup->gave_up || lookup->guess == NULL
				   : is_due;
	return sj_lookup_has_spilled(lookup) ||
		   (lookup->runs > lookup->spec.tables.rows &&
			!lookup->spec.common.forced);
}

/* Does the run probe a build?  It starts one if that has been paid for. */
static inline bool
choose_to_probe(SjLookup *lookup)
{
	SjKeeper *keeper = &lookup->keeper;
	bool is_due;

	lookup->runs++;
	if (sj_keeper_has_expired(keeper))
		start_over(lookup);
	is_due = keeper->map == NULL &&
			 sj_payback_is_due(&lookup->payback, lookup->guess != NULL);
	if (unlikely(lookup->callers != NIL) && hashing_is_better(lookup, is_due))
	{
		sj_go_back_to_hashing(lookup);
		is_due = false;
	}

	if (lookup->never_builds || lookup->gave_up || !lookup->has_outer_values ||
		!sj_keeper_may_keep(keeper))
	{
		drop_build(lookup);
		return false;
	}
	if (keeper->map != NULL)
		return lookup->spec.kind != SJ_LOOKUP_TABLE ||
			   !sj_payback_wants_plain_run(&lookup->payback);
	if (is_due && may_read_tables(lookup))
		sj_start_build(lookup);
	return keeper->map != NULL;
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
	lookup->rows++;
	if (lookup->spec.handed_param >= 0 && sj_kept_one_row_decides(lookup->kept))
		lookup->state = SJ_LOOKUP_DONE;
	if (lookup->spec.output_is_unused)
		return lookup->null_row;
	if (lookup->spec.kind == SJ_LOOKUP_SCAN)
		return sj_lookup_scan_project(&lookup->scan, row);
	if (lookup->spec.kind != SJ_LOOKUP_TABLE)
		return row;
	sj_lookup_context(lookup)->ecxt_scantuple = row;
	return ExecProject(lookup->tables->output);
}

static inline TupleTableSlot *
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
		lookup->rejected_rows++;
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(sj_lookup_context(lookup));
	}
}

static TupleTableSlot *
next_new_row(SjLookup *lookup)
{
	TupleTableSlot *row;

	do
		row = sj_extend_build(lookup, SJ_TO_WANTED_ROW);
	while (row != NULL && !passes_probe_qual(lookup, row));
	return row;
}

/* The rest of the run is a plain one, and shows how far a build has to read. */
static SjLookupState
leave_build(SjLookup *lookup)
{
	sj_drop_build(lookup);
	lookup->rows = lookup->payback.rows_read;
	lookup->left_build = true;
	lookup->last_run_was_short = false;
	return continue_child(lookup);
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

			case SJ_LOOKUP_ASK_INDEX:
				return ask_index(lookup);

			case SJ_LOOKUP_PROBE:
				row = next_kept_row(lookup);
				if (row != NULL)
					return output_row(lookup, row);
				if (lookup->build.complete)
					return NULL;
				lookup->state = SJ_LOOKUP_EXTEND_BUILD;
				break;

			case SJ_LOOKUP_EXTEND_BUILD:
				row = next_new_row(lookup);
				if (row != NULL)
					return output_row(lookup, row);
				lookup->state = lookup->build.complete ? SJ_LOOKUP_DONE
													   : leave_build(lookup);
				break;

			case SJ_LOOKUP_DONE:
				return NULL;
		}
	}
}

TupleTableSlot *
sj_lookup_next(CustomScanState *css)
{
	SjLookup *lookup = (SjLookup *) css;
	TupleTableSlot *row;

	if (lookup->state == SJ_LOOKUP_START)
		lookup->meter = choose_to_probe(lookup) ? &lookup->probe_meter
												: &lookup->plain_meter;
	sj_meter_begin(lookup->meter);
	row = next_row(lookup);
	sj_meter_end(lookup->meter);
	return sj_verify_row(&lookup->keeper.check, row);
}

/*
 * A probe that ran the child after all counts against its build, if that is
 * still there.  Otherwise it counts as a plain run.
 */
static inline void
count_run(SjLookup *lookup)
{
	double time = sj_meter_take(lookup->meter);
	double rows = (double) lookup->rows;
	double skipped;

	if (lookup->meter == &lookup->probe_meter && lookup->keeper.map != NULL)
	{
		if (!sj_payback_count_probe(&lookup->payback, time, rows,
									(double) lookup->rejected_rows))
			drop_build(lookup);
		return;
	}

	skipped = lookup->skipped_rows + sj_take_rows_skipped(lookup);
	if (lookup->left_build)
		time += sj_payback_stock_time(&lookup->payback,
									  (double) lookup->payback.rows_read);
	sj_payback_count_plain_run(&lookup->payback, time, rows, skipped);
	lookup->last_run_was_short =
		rows + skipped < MIN_FILTERED_RUN && !lookup->spec.common.forced;
	lookup->skipped_rows = 0;
	lookup->left_build = false;
}

void
sj_lookup_rescan(CustomScanState *css)
{
	SjLookup *lookup = (SjLookup *) css;
	Bitmapset *changed = css->ss.ps.chgParam;

	if (lookup->state != SJ_LOOKUP_START)
		count_run(lookup);
	lookup->state = SJ_LOOKUP_START;
	lookup->rows = lookup->rejected_rows = 0;

	if (lookup->spec.input_params != NULL &&
		bms_overlap(changed, lookup->spec.input_params))
		start_over(lookup);

	/* Copies of a SubPlan share this node, and some pass no left values. */
	if (lookup->spec.handed_param >= 0)
		lookup->has_outer_values =
			bms_is_member(lookup->spec.handed_param, changed);

	if (lookup->keeper.map == NULL || lookup->spec.kind == SJ_LOOKUP_TABLE)
		sj_keeper_defer_rescan(&lookup->keeper);
	else if (lookup->spec.kind == SJ_LOOKUP_HASH && lookup->build.has_row)
		castNode(HashJoinState, lookup->join)->hj_OuterNotEmpty = true;
}
