/*
 * build.h
 *		Reading rows into a lookup.
 */
#ifndef SJ_LOOKUP_EXEC_BUILD_H
#define SJ_LOOKUP_EXEC_BUILD_H

#include "lookup/exec/state.h"

/* How far to read, unless the rows end or the build must be dropped. */
typedef enum SjBuildGoal
{
	SJ_TO_FIRST_ROW,
	SJ_TO_WANTED_ROW, /* one that the current probe would have found */
	SJ_TO_END
} SjBuildGoal;

extern void sj_lookup_prepare(SjLookup *lookup);
extern void sj_start_build(SjLookup *lookup);
extern TupleTableSlot *sj_extend_build(SjLookup *lookup, SjBuildGoal goal);
extern void sj_drop_build(SjLookup *lookup);

extern void sj_stop_filtering(SjLookup *lookup);

/* How many rows key filters have kept from the node since it last asked. */
static inline double
sj_take_rows_skipped(SjLookup *lookup)
{
	const Instrumentation *counts = lookup->struck_by_constants;
	double skipped =
		lookup->child_is_filtered
			? (double) sj_table_filter_take_count(lookup->child_filter)
			: 0;

	if (counts != NULL)
	{
		skipped += counts->nfiltered1 - lookup->struck_before;
		lookup->struck_before = counts->nfiltered1;
	}
	return skipped;
}

#endif /* SJ_LOOKUP_EXEC_BUILD_H */
