/*
 * work_units.h
 *		When one way to run a statement may take the place of another.
 *
 * Costs alone do not decide that.  Core prices pages as reads from disk, though
 * repeated reads are mostly cached.  We never scale its costs for that.  The
 * one correction is a second measure, the rows touched, in the units below.
 *
 * And a cost holds for the estimated rows.  If 66,000 index probes are expected
 * and 100 are needed, a scan that looked cheaper is a hundred times slower.  So
 * the rows touched are compared both as expected and at their least.
 */
#ifndef SJ_COMMON_WORK_UNITS_H
#define SJ_COMMON_WORK_UNITS_H

/*
 * The time of each step with all in cache, in rows of a filtered Seq Scan.  The
 * figures in brackets were measured on version 18, where such a row took 83 ns.
 */
#define SJ_PROBE 80		  /* to descend an index (59) */
#define SJ_INDEX_ENTRY 4  /* to read an entry of it (1.2 if all is visible) */
#define SJ_FETCHED_ROW 12 /* to fetch a table's row through it (16) */
#define SJ_STORED_ROW 6	  /* to sort a row, or put it in our key table (3.8) */
#define SJ_HASHED_ROW 12  /* to put it in one of core's hash tables (13) */
#define SJ_STORED_BYTE 0.05 /* for each byte of such a row */
#define SJ_TABLE_PAGE 10	/* to read a page, apart from its rows */
#define SJ_SUBPLAN_ROW                                                         \
	2.5 /* to scan a row and look it up in a hashed SubPlan */

/* A Seq Scan under a key filter, and an index that stands in for it. */
#define SJ_SIEVED_PAGE 6	/* to read a page, and test it in place */
#define SJ_SIEVED_ROW 0.06	/* for each row of that page */
#define SJ_ORDERED_PROBE 10 /* a descent next to the one before it */
#define SJ_LISTED_ROW 1.2	/* to read a TID, sort it, and find its tuple */

/*
 * To start and end workers: the default parallel_setup_cost / cpu_tuple_cost.
 */
#define SJ_WORKER_START 100000

/* Storing a row takes as long as testing a residual on so many pairs (2.8). */
#define SJ_TESTS_PER_STORED_ROW 4

/* The promised bounds on our time over stock's, by the estimates. */
#define SJ_LOSS_IF_RIGHT 1.1
#define SJ_LOSS_IF_WRONG 2.0

typedef struct SjAmount
{
	double expected;
	double least; /* if each guess is too high, and each LIMIT is met at once */
} SjAmount;

static inline bool
sj_keeps_loss_bounded(SjAmount ours, SjAmount stock)
{
	return ours.expected <= SJ_LOSS_IF_RIGHT * stock.expected &&
		   ours.least <= SJ_LOSS_IF_WRONG * stock.least;
}

#endif /* SJ_COMMON_WORK_UNITS_H */
