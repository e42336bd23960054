/*
 * state.h
 *		The state of a Lookup node, and its runs.
 */
#ifndef SJ_LOOKUP_EXEC_STATE_H
#define SJ_LOOKUP_EXEC_STATE_H

#include "lookup/exec/kept_rows.h"
#include "lookup/exec/payback.h"
#include "lookup/exec/scan_filter.h"
#include "lookup/exec/wrapper.h"

typedef enum SjLookupPhase
{
	SJ_LOOKUP_STARTING,
	SJ_LOOKUP_PASSING, /* the input runs as it is */
	SJ_LOOKUP_PROBING, /* among the rows kept so far */
	SJ_LOOKUP_READING, /* on, and keeping what is read */
	SJ_LOOKUP_FINISHED
} SjLookupPhase;

typedef struct SjLookup
{
	SjWrapper wrapper;
	SjLookupSpec spec;
	SjLookupPhase phase;
	SjPayback payback;

	PlanState *join;  /* that it serves, which has the outer values */
	bool only_passes; /* its input only ever runs as it is */
	bool may_probe;	  /* in this run */

	/* What the input has looked at in this run, while it passes. */
	double rows_passed;
	double filtered_before;

	/* For a key that can be sieved. */
	SjLookupSieve *sieve;	 /* or NULL */
	const SjKeyGuess *guess; /* or NULL */
	bool sieving;			 /* the run that passes, or the build */
	bool ran_briefly;		 /* last time, so that a sieve would not pay */

	SjLookupSieve *outer_sieve; /* on a nested loop's outer table */
	SjKeptRows *kept;
	SjGather gather; /* if a run looks for several keys */
	ExprState *filter;
	ExprState *residual;
	TupleTableSlot *table_slot; /* to read the table in place of an index */

	/* Of the current build. */
	struct TableScanDescData *table_scan;
	bool saw_row; /* that passed the filter */
	bool complete;
	bool must_drop;
	bool gave_up; /* at a row that no build can keep */
	int64 spills_before;
	int copies_left; /* of the row that was last returned */

	int64 runs;
	int64 first_build_run;
	int64 builds;
	int64 probes;
	int64 rows_read;
} SjLookup;

extern void sj_lookup_prepare(SjLookup *lookup);
extern TupleTableSlot *sj_lookup_next(CustomScanState *state);
extern void sj_lookup_rescan(CustomScanState *state);
extern void sj_lookup_drop_rows(SjLookup *lookup);

#endif /* SJ_LOOKUP_EXEC_STATE_H */
