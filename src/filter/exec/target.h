/*
 * target.h
 *		One filter at one place in a running plan.
 */
#ifndef SJ_FILTER_EXEC_TARGET_H
#define SJ_FILTER_EXEC_TARGET_H

#include "nodes/execnodes.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "filter/exec/key_filter.h"
#include "nodes/filter.h"
#include "nodes/keyscan.h"

typedef struct SjTarget
{
	SjFilter *filter;
	PlanState *node;
	SjPlace place; /* from here to needs_all_rows, as in SjTargetSpec */
	AttrNumber column;
	int width;
	SjGrouping grouping;
	bool hidden;
	bool needs_all_rows;

	/* Counts the rows removed.  If NULL, the node's nfiltered1 does. */
	uint64 *removed;

	/* Every row passes while one of these, if given, says so: */
	const HashJoinState *builder; /* has no table, so the filter is stale */
	List *awaited_joins; /* a HashJoinState lacks a table or an outer row */
	const SjKeysNode
		*keys_node; /* above the scan, is still counting its rows */

	/* SJ_PLACE_WORKERS tests nothing, but calls this once, when it could. */
	void (*forward)(struct SjTarget *target);

	const SjUseSpec *use;
	struct SjSeeker *seeker;
	CommandId command;	/* the current one when the executor started */
	uint64 decided_for; /* a gate's filter's generation, plus one */
	bool shut;
	BlockNumber next_try; /* of an index, by the pages that the scan has read */
	double rows_spared;	  /* by the statistics of the table */
	uint64 times_used;	  /* see sj_count_use() */
	PlanState *join;	  /* a merge join, if the target has no filter */
	SjSideId built_from;  /* its side that has the keys */

	/* Private to scan_filter.c and sieve.c: */
	Relation table;
	struct SjColumnLayout *layout;
	int tested; /* in the current sample */
	int rejected;
	int pause; /* how many more rows pass untested */
	int last_pause;
	float passing; /* the share that passed in the last sample */
} SjTarget;

/*
 * The count that a use leaves in a scan's instrumentation, where core adds it
 * up over the workers.  Core shows neither field for the kind of scan that has
 * the use; the exception gets NULL, and so shows only the leader's count.
 */
static inline double *
sj_shared_use_count(const SjTarget *target)
{
	Instrumentation *counts = target->node->instrument;

	if (counts != NULL && target->place == SJ_PLACE_INDEX)
		return &counts->nfiltered2;
	if (counts != NULL && target->place == SJ_PLACE_PARTITION &&
		!IsA(target->node, IndexOnlyScanState))
		return &counts->ntuples2;
	return NULL;
}

static inline void
sj_count_use(SjTarget *target, uint64 times)
{
	double *shared = sj_shared_use_count(target);

	target->times_used += times;
	if (shared != NULL)
		*shared += (double) times;
}

static inline double
sj_target_table_rows(const SjTarget *target)
{
	return Max(
		((ScanState *) target->node)->ss_currentRelation->rd_rel->reltuples, 0);
}

/* Might this value match? */
static inline bool
sj_target_passes(const SjTarget *target, Datum value, bool isnull)
{
	MemoryContext scratch = target->filter->key->scratch;
	bool passes;

	if (target->filter->key->kind == SJ_KIND_INTEGER)
		return sj_filter_passes(target->filter, value, isnull, target->width);

	/* Detoasting a key may cost more than the scan's qual would. */
	if (!isnull && target->width == -1 &&
		target->grouping != SJ_GROUPED_FIRST && sj_is_toasted(value))
		return true;

	passes = sj_filter_passes(target->filter, value, isnull, target->width);
	if (!scratch->isReset)
		MemoryContextReset(scratch);
	return passes;
}

#endif /* SJ_FILTER_EXEC_TARGET_H */
