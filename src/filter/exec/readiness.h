/*
 * readiness.h
 *		May a target act on its filter at this point of the execution?
 */
#ifndef SJ_FILTER_EXEC_READINESS_H
#define SJ_FILTER_EXEC_READINESS_H

#include "executor/hashjoin.h"

#include "filter/exec/target.h"
#include "runtime/fetch.h"
#include "runtime/spare_index.h"

static inline bool
sj_target_is_current(const SjTarget *target)
{
	return target->builder == NULL || target->builder->hj_HashTable != NULL;
}

/* Below grouping, a filter that has let rows by untested must stay off. */
static inline bool
sj_leave_untested(SjTarget *target)
{
	target->filter->missed |= sj_needs_whole_groups(target->grouping);
	return false;
}

/* With a shared table, a join never reads an outer row before it builds. */
static inline bool
sj_has_table_and_outer_row(const HashJoinState *join)
{
	return join->hj_HashTable != NULL &&
		   (join->hj_OuterNotEmpty ||
			join->hj_HashTable->parallel_state != NULL);
}

/* That may run other nodes, and a qual has only memory for its row. */
static inline void
sj_complete_filter(const SjTarget *target)
{
	MemoryContext old =
		MemoryContextSwitchTo(target->node->state->es_query_cxt);

	target->filter->complete(target->filter);
	MemoryContextSwitchTo(old);
}

/* May the target test the next rows? */
static inline bool
sj_may_test(SjTarget *target)
{
	SjFilter *filter = target->filter;
	ListCell *lc;

	if (!sj_target_is_current(target))
		return sj_leave_untested(target);
	if (unlikely(filter->state == SJ_FILTER_COLLECTING) &&
		filter->complete != NULL)
		sj_complete_filter(target);
	if (unlikely(filter->state != SJ_FILTER_READY || filter->held) ||
		(target->needs_all_rows && sj_fetch.may_stop))
		return sj_leave_untested(target);

	if (target->keys_node != NULL && target->keys_node->counts_rows)
		return false;
	foreach (lc, target->awaited_joins)
	{
		if (!sj_has_table_and_outer_row(lfirst(lc)))
			return false;
	}
	return !filter->missed || !sj_needs_whole_groups(target->grouping);
}

/*
 * A use finds no NULL.  It also spares rows that a Bloom filter lets through by
 * chance, and another target could pass the rest of their group.
 */
static inline bool
sj_may_use_keys(const SjTarget *target)
{
	return target->filter->key->nulls == SJ_NULL_MATCHES_NOTHING &&
		   (target->filter->bits.exact ||
			!sj_needs_whole_groups(target->grouping));
}

/* Partition bounds and indexes are as the planner saw them. */
static inline bool
sj_may_use_catalogs(const SjTarget *target)
{
	return sj_may_use_keys(target) && sj_may_open_spare_index(target->command);
}

static inline bool
sj_may_test_later(const SjTarget *target)
{
	return target->filter->state != SJ_FILTER_ABANDONED ||
		   !sj_target_is_current(target);
}

#endif /* SJ_FILTER_EXEC_READINESS_H */
