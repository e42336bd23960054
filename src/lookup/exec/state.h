/*
 * state.h
 *		The run-time state of a Lookup node.
 *
 * A "run" is one execution of the node, from a rescan to the next.  A "build"
 * is one reading of the child whose rows are kept; it may span many runs.
 */
#ifndef SJ_LOOKUP_EXEC_STATE_H
#define SJ_LOOKUP_EXEC_STATE_H

#include "lookup/exec/keeper.h"
#include "lookup/exec/kept_rows.h"
#include "lookup/exec/payback.h"
#include "lookup/exec/scan.h"
#include "lookup/exec/table_filter.h"

/* See the top of lookup.c. */
typedef enum SjLookupState
{
	SJ_LOOKUP_START,
	SJ_LOOKUP_RUN_CHILD,
	SJ_LOOKUP_PROBE,
	SJ_LOOKUP_EXTEND_BUILD,
	SJ_LOOKUP_DONE
} SjLookupState;

/* The current build.  It exists while the keeper has a map. */
typedef struct SjLookupBuild
{
	struct TableScanDescData *table_scan; /* for SJ_LOOKUP_INDEX */
	bool has_row;						  /* that passed the build's qual */
	bool complete;						  /* the child has no more rows */
	bool must_drop;		 /* it costs too much, or has failed to keep a row */
	int64 spills_before; /* the keeper's count when it began */
} SjLookupBuild;

typedef struct SjLookup
{
	SjKeeper keeper;

	/* Set at the start: */
	SjLookupSpec spec;
	SjLookupScan scan; /* if sj_lookup_owns_scan() */
	PlanState *join;   /* the parent, if that has the outer values */
	bool never_builds;
	SjKeptRows *kept;
	ExprState *build_qual;
	ExprState *probe_qual;
	TupleTableSlot *table_slot; /* for SJ_LOOKUP_INDEX */
	TupleTableSlot *null_row;	/* returned if the output is unused */
	SjMapMerge merge;			/* if sj_lookup_merges() */

	/* The current run: */
	SjLookupState state;
	bool has_outer_values;
	int copies_left;		/* of the kept row that was last returned */
	double child_rows;		/* read in RUN_CHILD */
	double filtered_before; /* the child's nfiltered1 when that began */

	SjLookupBuild build;
	SjPayback payback;
	bool gave_up; /* at a row that no build could keep */

	/* Key filters; each may be NULL.  See table_filter.c. */
	SjTableFilter *child_filter;
	SjTableFilter *outer_filter; /* on a nested loop's outer table */
	const SjKeyGuess *guess;
	bool child_is_filtered;
	bool last_run_was_short;

	/* For EXPLAIN: */
	int64 runs;
	int64 first_build_run;
	int64 builds;
	int64 probes;
	int64 rows_read;
} SjLookup;

static inline ExprContext *
sj_lookup_context(const SjLookup *lookup)
{
	return lookup->keeper.css.ss.ps.ps_ExprContext;
}

static inline bool
sj_lookup_has_spilled(const SjLookup *lookup)
{
	return lookup->keeper.usage.spills > lookup->build.spills_before;
}

#endif /* SJ_LOOKUP_EXEC_STATE_H */
