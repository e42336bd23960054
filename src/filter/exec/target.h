/*
 * target.h
 *		One filter at one place in a running plan.
 */
#ifndef SJ_FILTER_EXEC_TARGET_H
#define SJ_FILTER_EXEC_TARGET_H

#include "nodes/execnodes.h"
#include "utils/memutils.h"

#include "filter/exec/key_filter.h"
#include "nodes/filter.h"

typedef struct SjTarget
{
	SjFilter *filter;
	PlanState *node;
	SjPlace place;
	AttrNumber column;
	int width;
	SjGrouping grouping;
	uint64 *removed; /* counts the rows; if NULL, the scan's conditions do */

	/*
	 * Some of the rows are hidden from the user.  Which others it tests must
	 * not depend on those, so it never rests.
	 */
	bool hidden;

	/*
	 * Addresses of pointers; while one of those is NULL, every row passes.  The
	 * filter's contents are out of date while the first of them is.
	 */
	void *const *current;
	const bool *keys_counting;
	const bool *may_stop; /* if given, every row passes while it is true */
	List *gates;		  /* HashJoinStates; see SjTargetSpec */

	/* SJ_PLACE_WORKERS tests nothing, but calls this once, when it could. */
	void (*forward)(struct SjTarget *target);

	/* Private to filter/: */
	struct SjColumnLayout *layout;
	int tested; /* in the current sample */
	int rejected;
	int pause; /* how many more rows pass untested */
	int last_pause;
	float passing; /* the share that passed in the last sample */
} SjTarget;

/* Might this value match? */
static inline bool
sj_target_passes(const SjTarget *target, Datum value, bool isnull)
{
	MemoryContext scratch = target->filter->key->scratch;
	bool passes;

	if (target->filter->key->kind == SJ_KIND_INTEGER)
		return sj_filter_passes(target->filter, value, isnull, target->width);

	/* Fetching a toasted key may cost more than the scan's quals would. */
	if (!isnull && target->width == -1 &&
		target->grouping != SJ_GROUPED_FIRST && sj_is_toasted(value))
		return true;

	passes = sj_filter_passes(target->filter, value, isnull, target->width);
	if (!scratch->isReset)
		MemoryContextReset(scratch);
	return passes;
}

#endif /* SJ_FILTER_EXEC_TARGET_H */
