/*
 * state.h
 *		The run-time state of a Lookup node.
 *
 * A "run" is one execution of the node, from a rescan to the next.  A "build"
 * is one reading of the child whose rows are kept; it may span many runs.
 */
#ifndef SJ_LOOKUP_EXEC_STATE_H
#define SJ_LOOKUP_EXEC_STATE_H

#include "lookup/exec/index_probe.h"
#include "lookup/exec/keeper.h"
#include "lookup/exec/kept_rows.h"
#include "lookup/exec/moved_rows.h"
#include "lookup/exec/payback.h"
#include "lookup/exec/scan.h"
#include "lookup/exec/table_filter.h"

/* See the top of lookup.c. */
typedef enum SjLookupState
{
	SJ_LOOKUP_START,
	SJ_LOOKUP_RUN_CHILD,
	SJ_LOOKUP_ASK_INDEX,
	SJ_LOOKUP_PROBE,
	SJ_LOOKUP_EXTEND_BUILD,
	SJ_LOOKUP_DONE
} SjLookupState;

/* The current build.  It exists while the keeper has a map. */
typedef struct SjLookupBuild
{
	bool has_row;		 /* that passed the build's qual */
	bool complete;		 /* the child has no more rows */
	bool must_drop;		 /* it costs too much, or has failed to keep a row */
	int64 spills_before; /* the keeper's count when it began */

	double last_reading; /* of the clock */
	SjMeter keeping;
	int rows_per_check;
	int rows_to_check;

	/* The map's fill at an earlier row, and its least growth for a row. */
	double marked_rows;
	double marked_fill;
	double growth;
} SjLookupBuild;

typedef struct SjLookup
{
	SjKeeper keeper;

	/* Set at the start: */
	SjLookupSpec spec;
	SjLookupScan scan; /* for SJ_LOOKUP_SCAN */
	PlanState *join;   /* the parent, if that has the outer values */
	SjKeptRows *kept;
	ExprState *build_qual;
	ExprState *probe_qual;
	SjTables *tables;		  /* if it reads them itself */
	SjMovedRows *moved;		  /* for SJ_ORDER_UNLESS_MOVED */
	TupleTableSlot *null_row; /* returned if the output is unused */
	SjMapMerge merge;		  /* if sj_lookup_merges() */
	bool never_builds;

	/* The current run: */
	bool has_outer_values;
	bool left_build; /* which was dropped under it */
	SjLookupState state;
	int copies_left;	 /* of the kept row that was last returned */
	SjMeter *meter;		 /* one of the two below */
	int64 rows;			 /* read from the child, or returned by a probe */
	int64 rejected_rows; /* that a probe found in vain */
	double skipped_rows; /* by key filters that have since been replaced */
	int64 next_asking;	 /* the value of "rows" at which to ask the index */

	SjMeter plain_meter;
	SjMeter probe_meter;
	SjLookupBuild build;
	SjPayback payback;
	bool child_has_ended; /* in some run */
	bool gave_up;		  /* at a row that no build could keep */

	/* For IN: */
	bool has_any_row; /* the subquery; neither is set until that is needed */
	bool has_no_row;
	SjIndexProbe *index; /* NULL if there is none, or it was given up */
	List *callers;		 /* SubPlanStates that can go back to hashing */
	List *hashed_callers;

	/* Key filters; each may be NULL.  See table_filter.c. */
	SjTableFilter *child_filter;
	SjTableFilter *outer_filter; /* on a nested loop's outer table */
	const SjKeyGuess *guess;
	bool child_is_filtered;
	bool last_run_was_short;

	/* See filter/exec/constants.c. */
	const Instrumentation *struck_by_constants;
	double struck_before;

	/* For EXPLAIN: */
	int64 runs;
	int64 first_build_run;
	int64 builds;
	int64 probes;
	int64 rows_read;
	int64 index_probes;
	int64 hashed_at_run;
} SjLookup;

static inline ExprContext *
sj_lookup_context(const SjLookup *lookup)
{
	return lookup->keeper.css.ss.ps.ps_ExprContext;
}

/* The key that may serve as a key filter, or NULL. */
static inline const SjLookupKey *
sj_lookup_filter_key(const SjLookup *lookup)
{
	if (lookup->spec.filter_key < 0 || lookup->never_builds ||
		lookup->keeper.counts_could_leak)
		return NULL;
	return list_nth(lookup->spec.keys, lookup->spec.filter_key);
}

/* Does a run without a build use an index? */
static inline bool
sj_lookup_uses_index(const SjLookup *lookup)
{
	return lookup->spec.kind == SJ_LOOKUP_TABLE
			   ? lookup->spec.tables.has_index_scan
			   : lookup->index != NULL;
}

static inline bool
sj_lookup_has_spilled(const SjLookup *lookup)
{
	return lookup->keeper.usage.spills > lookup->build.spills_before;
}

#endif /* SJ_LOOKUP_EXEC_STATE_H */
