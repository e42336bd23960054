/*
 * table_filter.h
 *		A lookup's own key filter, on its scan or on a loop's outer side.
 */
#ifndef SJ_LOOKUP_EXEC_TABLE_FILTER_H
#define SJ_LOOKUP_EXEC_TABLE_FILTER_H

#include "nodes/execnodes.h"

#include "filter/exec/key_filter.h"
#include "nodes/lookup.h"

typedef struct SjTableFilter SjTableFilter;

/* Where the values that runs will look for are likely to come from. */
typedef struct SjKeyGuess
{
	const SjFilter *hashed; /* the keys of a hash join above, or else */
	Relation table;			/* the one whose scan runs the subquery */
	AttrNumber column;
	Index scanrelid;
	ExprState *qual; /* that a row of the table must pass to matter */
} SjKeyGuess;

extern SjTableFilter *sj_table_filter_create(const SjLookupKey *key,
											 PlanState *scan,
											 bool passes_nulls);
extern SjTableFilter *sj_outer_filter_create(const SjLookupKey *key,
											 const SjFilterSpec *route,
											 PlanState *loop);

/* Each of these says what the scan returns from now on. */
extern void sj_table_filter_pass_all(SjTableFilter *self);
extern void sj_table_filter_pass_run(SjTableFilter *self);
extern bool sj_table_filter_pass_guess(SjTableFilter *self,
									   const SjKeyGuess *guess,
									   double max_rows);

/* Or it may be filled from rows, and takes effect as soon as it is finished. */
extern void sj_table_filter_start(SjTableFilter *self);
extern void sj_table_filter_add(SjTableFilter *self, TupleTableSlot *row);
extern void sj_table_filter_finish(SjTableFilter *self);

extern bool sj_table_filter_covers_run(SjTableFilter *self, bool has_row);
extern uint64 sj_table_filter_take_count(SjTableFilter *self);

#endif /* SJ_LOOKUP_EXEC_TABLE_FILTER_H */
