/*
 * state.c
 *		The runs of a Lookup node.
 *
 * At first every run passes the input's rows through.  Once that has paid for
 * it, the input is rewound a last time, and its rows are kept as they are read.
 * A run then returns the kept rows of its key, and reads on only if its reader
 * wants more.  So rows come in stock's order, and no row is read, by a CTE or
 * under SERIALIZABLE, unless stock reads it too.
 *
 *		STARTING -> PASSING
 *		   |		   ^  the build is dropped
 *		   v		   |
 *		PROBING --> READING --> FINISHED
 *
 * Only a lookup that replaces index probes reads its whole table at once.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "lookup/exec/state.h"
#include "lookup/exec/values.h"

/* A build checks its cost after so many rows. */
#define ROWS_PER_CHECK 1024

/* A run that looks at fewer rows than this gains nothing from a sieve. */
#define MIN_SIEVED_RUN 500

/* Each of many partitions' lookups still gets this much. */
#define MIN_MEMORY ((Size) 16 * 1024)

/* The rows of a run that looks for several keys get this part of it. */
#define GATHER_DIVISOR 4

static inline ExprContext *
own_context(const SjLookup *lookup)
{
	return lookup->wrapper.scan.ss.ps.ps_ExprContext;
}

static inline ScanState *
input_scan(const SjLookup *lookup)
{
	Assert(lookup->spec.kind == SJ_LOOKUP_SCAN ||
		   lookup->spec.kind == SJ_LOOKUP_INDEX);
	return (ScanState *) lookup->wrapper.input;
}

static inline double
rows_filtered(const SjLookup *lookup)
{
	const Instrumentation *counts = lookup->wrapper.input->instrument;

	return counts == NULL ? 0 : counts->nfiltered1;
}

static Size
memory_of(const SjLookup *lookup)
{
	return Max(lookup->wrapper.memory / lookup->spec.memory_share, MIN_MEMORY);
}

/* Compiling checks privileges, so none of it waits for the first build. */
void
sj_lookup_prepare(SjLookup *lookup)
{
	PlanState *state = &lookup->wrapper.scan.ss.ps;
	TupleDesc row = ExecGetResultType(state);
	SjGather *gather =
		sj_lookup_gathers(&lookup->spec) ? &lookup->gather : NULL;

	if (lookup->spec.kind == SJ_LOOKUP_SCAN)
		row = input_scan(lookup)->ss_ScanTupleSlot->tts_tupleDescriptor;
	else if (lookup->spec.kind == SJ_LOOKUP_INDEX)
	{
		lookup->table_slot =
			table_slot_create(input_scan(lookup)->ss_currentRelation,
							  &state->state->es_tupleTable);
		row = lookup->table_slot->tts_tupleDescriptor;
	}

	if (gather != NULL)
		sj_gather_init(gather, memory_of(lookup) / GATHER_DIVISOR);
	lookup->kept = sj_kept_create(&lookup->spec, row, state, gather);
	lookup->filter = ExecInitQual(lookup->spec.filter, NULL);
	lookup->residual = lookup->spec.residual_is_scans
						   ? lookup->wrapper.input->qual
						   : ExecInitQual(lookup->spec.residual, NULL);
	ExecStoreAllNullTuple(state->ps_ResultTupleSlot);
}

static void
stop_sieving(SjLookup *lookup)
{
	if (lookup->sieving)
		sj_lookup_sieve_pass_all(lookup->sieve);
	lookup->sieving = false;
}

static inline uint64
rows_sieved(SjLookup *lookup)
{
	return lookup->sieving ? sj_lookup_sieve_take_count(lookup->sieve) : 0;
}

static void
start_build(SjLookup *lookup)
{
	SjWrapper *wrapper = &lookup->wrapper;
	EState *estate = wrapper->scan.ss.ps.state;
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);
	Size memory = memory_of(lookup);

	if (sj_lookup_gathers(&lookup->spec))
		memory -= memory / GATHER_DIVISOR;
	if (lookup->spec.kind == SJ_LOOKUP_INDEX)
		lookup->table_scan =
			table_beginscan(input_scan(lookup)->ss_currentRelation,
							estate->es_snapshot, 0, NULL);
	else
		sj_wrapper_rewind(wrapper);
	stop_sieving(lookup);
	if (lookup->outer_sieve != NULL)
		sj_lookup_sieve_pass_all(lookup->outer_sieve);
	if (lookup->guess != NULL)
		lookup->sieving = sj_lookup_sieve_pass_guess(
			lookup->sieve, lookup->guess, lookup->payback.extent);
	MemoryContextSwitchTo(old);

	wrapper->map =
		sj_multimap_create(estate->es_query_cxt, memory,
						   lookup->spec.copies_matter, &wrapper->usage);
	sj_kept_reset(lookup->kept, wrapper->map);
	lookup->saw_row = lookup->complete = false;
	lookup->spills_before = wrapper->usage.spills;
	lookup->payback.rows_read = lookup->payback.bytes_kept = 0;
	if (lookup->builds++ == 0)
		lookup->first_build_run = lookup->runs;
}

static void
end_table_scan(SjLookup *lookup)
{
	if (lookup->table_scan == NULL)
		return;
	ExecClearTuple(lookup->table_slot);
	table_endscan(lookup->table_scan);
	lookup->table_scan = NULL;
}

void
sj_lookup_drop_rows(SjLookup *lookup)
{
	end_table_scan(lookup);
	sj_wrapper_drop_map(&lookup->wrapper);
	lookup->must_drop = false;
}

/*
 * A scan's next row, before its conditions and its output.  Version 18 compiles
 * those into a Seq Scan without a sieve; any other finds them in its state.
 */
static inline TupleTableSlot *
read_scan(ScanState *scan, bool sieving)
{
	ExprState *conditions = scan->ps.qual;
	ProjectionInfo *output = scan->ps.ps_ProjInfo;
	TupleTableSlot *slot = scan->ss_ScanTupleSlot;

	if (IsA(scan, SeqScanState) && !sieving)
		return table_scan_getnextslot(scan->ss_currentScanDesc,
									  ForwardScanDirection, slot)
				   ? slot
				   : NULL;

	scan->ps.qual = NULL;
	scan->ps.ps_ProjInfo = NULL;
	slot = ExecProcNode(&scan->ps);
	scan->ps.qual = conditions;
	scan->ps.ps_ProjInfo = output;
	return slot;
}

static inline TupleTableSlot *
read_input(SjLookup *lookup)
{
	switch (lookup->spec.kind)
	{
		case SJ_LOOKUP_SCAN:
			return read_scan(input_scan(lookup), lookup->sieving);
		case SJ_LOOKUP_INDEX:
			return table_scan_getnextslot(lookup->table_scan,
										  ForwardScanDirection,
										  lookup->table_slot)
					   ? lookup->table_slot
					   : NULL;
		default:
			return ExecProcNode(lookup->wrapper.input);
	}
}

/* Read one more row.  Returns it if it passed the filter. */
static inline TupleTableSlot *
keep_next_row(SjLookup *lookup)
{
	ExprContext *context = own_context(lookup);
	SjPayback *payback = &lookup->payback;
	TupleTableSlot *row;
	int size;

	CHECK_FOR_INTERRUPTS();
	ResetExprContext(context);
	row = read_input(lookup);
	if (TupIsNull(row))
	{
		lookup->complete = true;
		if (lookup->outer_sieve != NULL)
			sj_lookup_sieve_finish(lookup->outer_sieve);
		return NULL;
	}
	if (lookup->outer_sieve != NULL)
		sj_lookup_sieve_add(lookup->outer_sieve, row);

	payback->rows_read += 1 + (int64) rows_sieved(lookup);
	if (++lookup->rows_read % ROWS_PER_CHECK == 0)
		lookup->must_drop = !sj_payback_may_go_on(
			payback, lookup->wrapper.usage.spills > lookup->spills_before);

	context->ecxt_scantuple = row;
	if (!ExecQual(lookup->filter, context))
		return NULL;

	lookup->saw_row = true;
	size = sj_kept_add(lookup->kept, row, payback->rows_read);
	payback->bytes_kept += size;
	if (size < 0)
		lookup->must_drop = lookup->gave_up = true;
	return row;
}

/* Run the input as it is.  An unfinished build would lose its place. */
static SjLookupPhase
pass_input(SjLookup *lookup)
{
	Assert(lookup->wrapper.map == NULL || lookup->complete);
	sj_wrapper_rewind(&lookup->wrapper);

	stop_sieving(lookup);
	if (lookup->sieve != NULL && !lookup->ran_briefly)
	{
		sj_lookup_sieve_pass_run(lookup->sieve);
		lookup->sieving = true;
	}
	lookup->rows_passed = 0;
	lookup->filtered_before = rows_filtered(lookup);
	return SJ_LOOKUP_PASSING;
}

static SjLookupPhase
start_passing(SjLookup *lookup)
{
	if (lookup->wrapper.map != NULL)
	{
		sj_lookup_drop_rows(lookup);
		lookup->wrapper.input_is_stale = true;
	}
	return pass_input(lookup);
}

/* Drop the build, and let the input go on from where it is. */
static SjLookupPhase
continue_passing(SjLookup *lookup)
{
	sj_lookup_drop_rows(lookup);
	lookup->rows_passed = (double) lookup->payback.rows_read;
	lookup->filtered_before = rows_filtered(lookup);
	return SJ_LOOKUP_PASSING;
}

/*
 * A hash join may read one row before it has a table.  In the build's first run
 * that is the input's own; in later ones the join knows that there are rows.
 */
static SjLookupPhase
start_gathering(SjLookup *lookup)
{
	SjValueSearch search = {.join = castNode(HashJoinState, lookup->join),
							.context = own_context(lookup),
							.kept = lookup->kept,
							.map = lookup->wrapper.map,
							.spilled = lookup->wrapper.usage.spills >
									   lookup->spills_before};

	if (lookup->must_drop)
		return start_passing(lookup);
	if (!lookup->saw_row)
		return lookup->complete ? SJ_LOOKUP_FINISHED : SJ_LOOKUP_READING;

	if (sj_gather_values(&search, &lookup->gather, &lookup->payback))
	{
		lookup->probes++;
		return SJ_LOOKUP_PROBING;
	}
	if (lookup->complete)
	{
		lookup->wrapper.input_is_stale = true;
		return pass_input(lookup);
	}
	sj_payback_reset(&lookup->payback, &lookup->spec);
	return start_passing(lookup);
}

static void
start_afresh(SjLookup *lookup)
{
	sj_lookup_drop_rows(lookup);
	sj_payback_reset(&lookup->payback, &lookup->spec);
}

static SjLookupPhase
start_run(SjLookup *lookup)
{
	bool reads_all = lookup->spec.kind == SJ_LOOKUP_INDEX;

	lookup->runs++;
	if (sj_wrapper_has_expired(&lookup->wrapper))
	{
		lookup->wrapper.input_is_stale |= lookup->wrapper.map != NULL;
		start_afresh(lookup);
	}
	if (lookup->only_passes || !lookup->may_probe || lookup->gave_up ||
		!sj_wrapper_may_keep(&lookup->wrapper))
		return start_passing(lookup);
	if (lookup->wrapper.map == NULL)
	{
		if (!sj_payback_is_due(&lookup->payback))
			return start_passing(lookup);
		start_build(lookup);
	}

	if (sj_lookup_gathers(&lookup->spec))
		return start_gathering(lookup);

	/* The guess was wrong, so the next build will keep every key. */
	if (lookup->sieving && !sj_lookup_sieve_covers_run(lookup->sieve))
	{
		lookup->guess = NULL;
		return start_passing(lookup);
	}

	/* An outer value may fail, and stock computes it only against a row. */
	while (!lookup->complete && !lookup->must_drop &&
		   (reads_all || !lookup->saw_row))
		keep_next_row(lookup);
	if (lookup->must_drop)
		return start_passing(lookup);
	end_table_scan(lookup);

	lookup->probes++;
	if (!lookup->saw_row)
		return SJ_LOOKUP_FINISHED;

	ResetExprContext(own_context(lookup));
	if (lookup->join != NULL)
		own_context(lookup)->ecxt_outertuple =
			lookup->join->ps_ExprContext->ecxt_outertuple;
	if (!sj_kept_start_probe(lookup->kept))
	{
		sj_payback_reset(&lookup->payback, &lookup->spec);
		return start_passing(lookup);
	}
	lookup->copies_left = 0;
	return SJ_LOOKUP_PROBING;
}

static inline bool
passes_residual(SjLookup *lookup, TupleTableSlot *row)
{
	ExprContext *context = own_context(lookup);

	context->ecxt_scantuple = row;
	return ExecQual(lookup->residual, context);
}

/* What the input would return for one of the rows that are kept. */
static inline TupleTableSlot *
output_row(SjLookup *lookup, TupleTableSlot *row)
{
	PlanState *input = lookup->wrapper.input;

	if (lookup->spec.handed_param >= 0 && sj_kept_one_row_decides(lookup->kept))
		lookup->phase = SJ_LOOKUP_FINISHED;
	if (lookup->spec.output_is_unused)
		return lookup->wrapper.scan.ss.ps.ps_ResultTupleSlot;
	if (lookup->spec.kind != SJ_LOOKUP_SCAN || input->ps_ProjInfo == NULL)
		return row;

	ResetExprContext(input->ps_ExprContext);
	input->ps_ExprContext->ecxt_scantuple = row;
	return ExecProject(input->ps_ProjInfo);
}

static TupleTableSlot *
next_kept_row(SjLookup *lookup)
{
	ResetExprContext(own_context(lookup));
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
		if (passes_residual(lookup, row))
		{
			lookup->copies_left = copies - 1;
			return row;
		}
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(own_context(lookup));
	}
}

static TupleTableSlot *
next_new_row(SjLookup *lookup)
{
	while (!lookup->complete && !lookup->must_drop)
	{
		TupleTableSlot *row = keep_next_row(lookup);

		if (row != NULL && sj_kept_probe_wants_added(lookup->kept) &&
			passes_residual(lookup, row))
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
		switch (lookup->phase)
		{
			case SJ_LOOKUP_STARTING:
				lookup->phase = start_run(lookup);
				sj_verify_lookup_run(
					&lookup->wrapper.check, &lookup->wrapper.scan.ss.ps,
					lookup->may_probe,
					lookup->phase != SJ_LOOKUP_PASSING || lookup->sieving,
					&lookup->spec, lookup->join);
				break;

			case SJ_LOOKUP_PASSING:
				row = ExecProcNode(lookup->wrapper.input);
				lookup->rows_passed += TupIsNull(row) ? 0 : 1;
				return row;

			case SJ_LOOKUP_PROBING:
				row = next_kept_row(lookup);
				if (row != NULL)
					return output_row(lookup, row);
				if (lookup->complete)
					return NULL;

				/* Stock would have read all the kept rows again. */
				lookup->payback.paid += (double) lookup->payback.rows_read;
				lookup->phase = SJ_LOOKUP_READING;
				break;

			case SJ_LOOKUP_READING:
				row = next_new_row(lookup);
				if (row != NULL)
					return output_row(lookup, row);
				lookup->phase = lookup->complete ? SJ_LOOKUP_FINISHED
												 : continue_passing(lookup);
				break;

			case SJ_LOOKUP_FINISHED:
				return NULL;
		}
	}
}

TupleTableSlot *
sj_lookup_next(CustomScanState *state)
{
	return sj_verify_row(&((SjWrapper *) state)->check,
						 next_row((SjLookup *) state));
}

static void
count_run(SjLookup *lookup)
{
	double rows = lookup->rows_passed + (double) rows_sieved(lookup) +
				  rows_filtered(lookup) - lookup->filtered_before;

	sj_payback_count_run(&lookup->payback, rows,
						 lookup->sieving && (lookup->guess == NULL ||
											 lookup->guess->hashed == NULL));
	lookup->ran_briefly = rows < MIN_SIEVED_RUN && !lookup->spec.common.forced;
}

/* The scan may not be rescanned, yet the subqueries in its expressions run. */
static void
tell_subplans(PlanState *scan, Bitmapset *changed)
{
	ListCell *lc;

	foreach (lc, scan->subPlan)
		UpdateChangedParamSet(lfirst_node(SubPlanState, lc)->planstate,
							  changed);
}

void
sj_lookup_rescan(CustomScanState *state)
{
	SjLookup *lookup = (SjLookup *) state;
	SjWrapper *wrapper = &lookup->wrapper;
	Bitmapset *changed = state->ss.ps.chgParam;

	if (lookup->phase == SJ_LOOKUP_PASSING)
		count_run(lookup);
	else if (lookup->phase == SJ_LOOKUP_PROBING &&
			 sj_lookup_gathers(&lookup->spec))
		sj_payback_count_gathered_run(&lookup->payback,
									  (double) lookup->gather.position);
	lookup->phase = SJ_LOOKUP_STARTING;

	if (changed != NULL && bms_overlap(changed, lookup->spec.input_params))
		start_afresh(lookup);
	if (changed != NULL && lookup->spec.kind == SJ_LOOKUP_SCAN)
		tell_subplans(wrapper->input, changed);

	/* Another copy of the same IN may hand no values over. */
	if (lookup->spec.handed_param >= 0)
		lookup->may_probe = bms_is_member(lookup->spec.handed_param, changed);

	if (wrapper->map == NULL)
		sj_wrapper_note_rescan(wrapper);
	else if (lookup->spec.kind == SJ_LOOKUP_HASH && lookup->saw_row)
		castNode(HashJoinState, lookup->join)->hj_OuterNotEmpty = true;
}
