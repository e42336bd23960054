/*
 * sorted.h
 *		Keeping all right rows of a key, and searching them.
 */
#ifndef SJ_JOIN_EXEC_SORTED_H
#define SJ_JOIN_EXEC_SORTED_H

#include "join/exec/witnesses.h"

/* A right row in the table.  The packed row follows. */
typedef struct SjRightRow
{
	struct SjRightRow *next;
} SjRightRow;

typedef struct SjStairStep
{
	SjPoint at;
	SjRow *row;
} SjStairStep;

/* A key's rows in order, the one that passes most easily first. */
typedef struct SjStairs
{
	uint32 nsteps;
	SjRow **witnesses; /* per step, those of all rows up to its point */
	SjRow **overall;   /* those of all rows */
	SjStairStep steps[FLEXIBLE_ARRAY_MEMBER];
} SjStairs;

/* What SjEntry.witnesses holds instead, if all right rows are kept. */
typedef struct SjRightRows
{
	union
	{
		SjRightRow *newest;
		SjStairs *stairs; /* once sorted */
	};
	uint32 count;
	bool sorted;
} SjRightRows;

/* Its size, in elements of SjEntry.witnesses. */
#define SJ_RIGHT_ROWS_PLACES ((int) (sizeof(SjRightRows) / sizeof(SjRow *)))

/* The comparison that the rows are sorted for, and the rules for the rest. */
typedef struct SjSearch
{
	SjField right;
	SjField left;
	bool inclusive;
	const SjSummary *summary;
} SjSearch;

/* Not the number of a gap between steps. */
#define SJ_NO_GAP (-1)

extern SjSearch *sj_search_create(const SjSearchSpec *spec,
								  const SjSummary *summary);
extern Size sj_right_row_overhead(const SjSearch *search);
extern bool sj_search_can_find(const SjSearch *search, const SjTuple *right);
extern bool sj_keep_right_row(const SjSearch *search, SjTable *table,
							  SjEntry *entry, SjTuple *right, uint32 hash,
							  bool must);
extern void sj_sort_rows(const SjSearch *search, SjTable *table, SjEntry *entry,
						 SjTuple *right);
extern uint32 sj_steps_passing(const SjSearch *search, const SjStairs *stairs,
							   SjPoint left);

/* For a key of which the table holds only a sample: */
extern void sj_sort_sample(const SjSearch *search, SjTable *table,
						   SjEntry *entry, const SjTuple *layout);
extern int sj_place_in_sample(const SjSearch *search, SjTable *table,
							  SjEntry *entry, const SjTuple *right,
							  uint32 hash);
extern void sj_finish_sample(const SjSearch *search, SjEntry *entry,
							 SjTuple *right);

/* Can the sorted comparison pass although one of its operands is NULL? */
static inline bool
sj_search_has_open_ends(const SjSearch *search)
{
	return search->right.null_passes || search->left.null_passes;
}

static inline SjRightRows *
sj_right_rows(SjEntry *entry)
{
	return (SjRightRows *) entry->witnesses;
}

static inline SjRow *
sj_right_row(SjRightRow *row)
{
	return (SjRow *) ((char *) row + MAXALIGN(sizeof(SjRightRow)));
}

static inline SjRow **
sj_step_witnesses(const SjSearch *search, const SjStairs *stairs, uint32 step)
{
	return stairs->witnesses + (Size) step * search->summary->nwitnesses;
}

#endif /* SJ_JOIN_EXEC_SORTED_H */
