/*
 * pushdown.c
 *		A join's key filters, from the left rows to the right side's scans.
 *
 * Each key column has a filter of its own, since the columns of a key may come
 * from different tables.
 */
#include "postgres.h"

#include "exec/feed.h"
#include "exec/null_aware.h"
#include "exec/pushdown.h"
#include "exec/trace.h"

#define MAX_FILTERS 3

typedef struct SjPushdown
{
	SjFilter filters[MAX_FILTERS];
	bool has_targets[MAX_FILTERS];
	int nfilters;
	bool can_shrink; /* the filter may drop a key while the right side runs */
	List *targets[SJ_NUM_SIDES];
	List *passed; /* nodes that may keep filtered right rows */
	List *feeds;
} SjPushdown;

/* All the left rows of a pass. */
typedef struct SjLeftRows
{
	SjNode *node;
	SjReader spilled;
} SjLeftRows;

void
sj_pushdown_init(SjNode *node, bool null_aware)
{
	SjPushdown *pushdown = palloc0(sizeof(SjPushdown));
	SjSide *right = &node->sides[SJ_RIGHT];
	bool starts_late = null_aware || (node->flags & SJ_FLAG_LEFT_KEY_MAY_FAIL);
	SjTrace trace = {.reach = starts_late ? SJ_REACH_ROWS : SJ_REACH_GROUPS};
	ListCell *lc;

	node->pushdown = pushdown;
	if (node->flags & SJ_FLAG_FILTER_LEFT)
		pushdown->feeds = sj_feeds_find(node, &pushdown->targets[SJ_LEFT]);
	if (node->flags & SJ_FLAG_BUILD_LEFT)
		pushdown->nfilters = Min(node->nkeys, MAX_FILTERS);

	for (int i = 0; i < pushdown->nfilters; i++)
	{
		int ntargets = list_length(trace.targets);

		trace.filter = &pushdown->filters[i];
		*trace.filter =
			(SjFilter){.key = &node->keys[i], .built_from = SJ_LEFT};
		if (node->flags & SJ_FLAG_FILTER_RIGHT)
			sj_trace(
				&trace, right->child,
				(AttrNumber) (right->sources[node->keys[i].columns[SJ_RIGHT]] +
							  1));
		pushdown->has_targets[i] = list_length(trace.targets) > ntargets;
	}

	pushdown->can_shrink = node->nkeys == 1;
	foreach (lc, trace.targets)
	{
		SjTarget *target = lfirst(lc);

		target->skipped = &node->stats.rows_skipped[SJ_RIGHT];
		pushdown->can_shrink &= !target->whole_groups;
	}
	pushdown->targets[SJ_RIGHT] = trace.targets;
	pushdown->passed = trace.targets != NIL ? trace.passed : NIL;
}

void
sj_pushdown_attach(SjNode *node)
{
	MemoryContext old =
		MemoryContextSwitchTo(node->css.ss.ps.state->es_query_cxt);
	ListCell *lc;

	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		foreach (lc, node->pushdown->targets[side])
			sj_target_attach(lfirst(lc));
	}
	MemoryContextSwitchTo(old);
}

static void
note_left_keys(SjFilter *filter, void *arg)
{
	SjLeftRows *rows = arg;
	SjTuple *left = &rows->node->sides[SJ_LEFT].tuple;
	int column = filter->key->columns[SJ_LEFT];
	uint32 hash;

	for (SjEntry *entry = rows->node->join.table.first; entry != NULL;
		 entry = entry->next)
	{
		if (entry->key->hash != SJ_NO_KEY &&
			!sj_row_nulls(left, entry->key)[column])
			sj_filter_note(filter, sj_row_value(left, entry->key, column));
	}

	sj_reader_rewind(&rows->spilled);
	while (sj_reader_next(&rows->spilled, left, &hash))
	{
		if (hash != SJ_NO_KEY && !left->nulls[column])
			sj_filter_note(filter, left->values[column]);
	}
}

/*
 * Make the filters from the left rows in the table and in the stores.  One
 * that reaches no scan still keeps right rows out of a spill file.
 */
void
sj_pushdown_build(SjNode *node, SjStore **spilled, int nspilled)
{
	SjPushdown *pushdown = node->pushdown;
	Size budget = node->budget.filters / (pushdown->feeds != NIL ? 2 : 1);
	SjLeftRows rows = {.node = node};

	sj_reader_open(&rows.spilled, spilled, nspilled, 0,
				   node->budget.spill.npartitions);
	for (int i = 0; i < pushdown->nfilters; i++)
	{
		SjFilter *filter = &pushdown->filters[i];

		if (pushdown->has_targets[i] || nspilled > 0)
			sj_filter_build(filter, node->memory, budget / pushdown->nfilters,
							note_left_keys, &rows);
		filter->held =
			node->null_aware != NULL && sj_null_aware_needs_right_rows(node);
	}
	sj_note_memory(node);
	sj_reader_close(&rows.spilled);
}

/* NOT IN has seen all that it needs of the right rows that match nothing. */
void
sj_pushdown_release(SjNode *node)
{
	for (int i = 0; i < node->pushdown->nfilters; i++)
		node->pushdown->filters[i].held = false;
}

/* No further right row with the current one's key can change anything. */
void
sj_pushdown_retire(SjNode *node)
{
	const SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	SjFilter *filter = &node->pushdown->filters[0];

	if (node->pushdown->can_shrink && filter->ready && filter->exact &&
		node->join.inputs[SJ_RIGHT].from_child &&
		!right->nulls[filter->key->columns[SJ_RIGHT]])
		sj_filter_remove(
			filter, sj_integer(right->values[filter->key->columns[SJ_RIGHT]],
							   filter->key->widths[SJ_RIGHT]));
}

/* Might the current right row match a left row, as far as the filters know? */
bool
sj_pushdown_passes(const SjNode *node)
{
	const SjTuple *right = &node->sides[SJ_RIGHT].tuple;

	if (!node->join.inputs[SJ_RIGHT].from_child)
		return true;

	for (int i = 0; i < node->pushdown->nfilters; i++)
	{
		const SjFilter *filter = &node->pushdown->filters[i];
		int column = filter->key->columns[SJ_RIGHT];

		if (filter->ready && !sj_filter_passes(filter, right->values[column],
											   right->nulls[column],
											   filter->key->widths[SJ_RIGHT]))
			return false;
	}
	return true;
}

/*
 * Drop the filters before a rescan.  A sort, a hash table or an aggregate on
 * the right side would reuse the rows that they let through, unless told that
 * a parameter has changed.  The one named here is beyond the plan's own.
 */
void
sj_pushdown_reset(SjNode *node)
{
	SjPushdown *pushdown = node->pushdown;
	EState *estate = node->css.ss.ps.state;
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);
	int parameter = list_length(estate->es_plannedstmt->paramExecTypes);
	ListCell *lc;

	foreach (lc, pushdown->passed)
	{
		PlanState *ps = lfirst(lc);

		ps->chgParam = bms_add_member(ps->chgParam, parameter);
	}
	MemoryContextSwitchTo(old);

	for (int i = 0; i < pushdown->nfilters; i++)
		sj_filter_clear(&pushdown->filters[i]);
	sj_feeds_reset(pushdown->feeds);
}

/* The SjTargets within one side. */
List *
sj_pushdown_targets(const SjNode *node, SjSideId side)
{
	return node->pushdown->targets[side];
}
