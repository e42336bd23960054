/*
 * readings.h
 *		Who reads each node of a finished plan, and how far.
 */
#ifndef SJ_PLANTREE_READINGS_H
#define SJ_PLANTREE_READINGS_H

#include "nodes/plannodes.h"

/* Once begun, is a node read to its end? */
typedef enum SjExtent
{
	SJ_UNFINISHED,
	SJ_FINISHED_WITH_STATEMENT, /* unless a cursor or a function stops that */
	SJ_FINISHED
} SjExtent;

/* How a node is read, if there is no filter. */
typedef struct SjReading
{
	const struct SjReading *parent;
	Plan *plan;
	bool once;
	SjExtent extent;
} SjReading;

/* What takes the rows of one subplan. */
typedef struct SjReaders
{
	List *scans; /* the SjReading of each CTE Scan */
	List *calls; /* each SubPlan */

	/* Set once they are known to take its rows in any order. */
	bool order_is_free;
	bool needs_all_rows; /* only if the statement runs to its end */
} SjReaders;

extern SjReading sj_result_reading(const PlannedStmt *stmt);
extern SjReading sj_input_reading(const SjReading *parent, Plan *input);

/*
 * An array with one for each of the statement's subplans.  A filter's node may
 * later come between a reading and its parent, but only on the outer side.
 */
extern SjReaders *sj_find_readers(const PlannedStmt *stmt);

#endif /* SJ_PLANTREE_READINGS_H */
