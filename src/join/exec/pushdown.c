/*
 * pushdown.c
 *		A join's key filters, from the left rows to the right side's scans.
 *
 * Each key column has a filter of its own, since the columns of a key may come
 * from different tables.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "filter/exec/scan_filter.h"
#include "filter/exec/targets.h"
#include "join/exec/null_aware.h"
#include "join/exec/pushdown.h"

typedef struct SjPushdown
{
	SjFilter *filters;
	bool *has_targets;
	int nfilters;
	bool serves_rechecks; /* EvalPlanQual needs the keys that have matched */
	bool can_shrink; /* the filter may drop a key while the right side runs */
	SjFilterMemory memory;
	SjTargets found;
} SjPushdown;

void
sj_pushdown_init(SjNode *node)
{
	SjPushdown *pushdown = palloc0(sizeof(SjPushdown));
	List *specs = node->spec.filters;
	ListCell *lc;

	node->pushdown = pushdown;
	pushdown->nfilters =
		node->flags & SJ_FLAG_BUILD_LEFT ? list_length(specs) : 0;
	pushdown->filters = palloc(pushdown->nfilters * sizeof(SjFilter));
	pushdown->has_targets = palloc0(pushdown->nfilters * sizeof(bool));
	pushdown->memory = (SjFilterMemory){node->memory, node->budget.filters};
	pushdown->found.removed = &node->stats.rows_skipped;

	for (int i = 0; i < pushdown->nfilters; i++)
	{
		const SjFilterSpec *spec = list_nth(specs, i);

		pushdown->filters[i] = (SjFilter){.key = &node->keys[i],
										  .built_from = SJ_LEFT,
										  .memory = &pushdown->memory};
		sj_sample_set_join(&pushdown->filters[i].sample, &node->css.ss.ps, 0);
		pushdown->has_targets[i] =
			spec->targets != NIL && (node->flags & SJ_FLAG_FILTER_RIGHT);
		if (pushdown->has_targets[i])
			sj_find_targets(&pushdown->found, &pushdown->filters[i], spec,
							&node->css.ss.ps, node->sides[SJ_RIGHT].child);
	}

	pushdown->serves_rechecks = (node->spec.flags & SJ_FLAG_RECHECK_USING) != 0;
	pushdown->can_shrink = node->nkeys == 1 && pushdown->nfilters == 1 &&
						   !pushdown->serves_rechecks;
	foreach (lc, pushdown->found.targets)
		pushdown->can_shrink &=
			((SjTarget *) lfirst(lc))->grouping == SJ_UNGROUPED;
}

void
sj_pushdown_attach(SjNode *node)
{
	sj_attach_targets(node->pushdown->found.targets);
}

static void
add_key(SjFilter *filter, Datum value)
{
	CHECK_FOR_INTERRUPTS();
	sj_filter_add(filter, value);
	if (filter->key->kind != SJ_KIND_INTEGER)
		MemoryContextReset(filter->key->scratch);
}

/* Add the key of every left row of the pass, in the table or spilled. */
static void
build_filter(SjNode *node, SjFilter *filter, SjStoredRows spilled)
{
	SjReader reader = {0};
	SjTuple *left = &node->sides[SJ_LEFT].tuple;
	int column = filter->key->columns[SJ_LEFT];
	uint32 hash;

	filter->expected = (double) node->stats.rows_read[SJ_LEFT];
	for (SjEntry *entry = node->join.table.first; entry != NULL;
		 entry = entry->next)
	{
		if (entry->key->hash != SJ_NO_KEY &&
			!sj_row_nulls(left, entry->key)[column])
			add_key(filter, sj_row_value(left, entry->key, column));
	}

	sj_reader_open(&reader, spilled);
	while (sj_reader_next(&reader, left, &hash))
	{
		if (hash != SJ_NO_KEY && !left->nulls[column])
			add_key(filter, left->values[column]);
	}
	sj_filter_finish(filter);
	sj_note_memory(node);
	sj_reader_close(&reader);
}

/*
 * Make the filters from the left rows in the table and in the stores.  One
 * that reaches no scan still keeps right rows out of a spill file, or out of
 * the map that recheck.c makes.
 */
void
sj_pushdown_build(SjNode *node, SjStore **spilled, int nspilled)
{
	SjPushdown *pushdown = node->pushdown;
	SjStoredRows rows = {spilled, nspilled, 0, node->budget.spill.npartitions};

	for (int i = 0; i < pushdown->nfilters; i++)
	{
		SjFilter *filter = &pushdown->filters[i];

		if (pushdown->has_targets[i] || nspilled > 0 ||
			pushdown->serves_rechecks)
			build_filter(node, filter, rows);
		filter->held = sj_null_aware_needs_right_rows(node);
	}
}

/* NOT IN needs no more right rows that match nothing, so start filtering. */
void
sj_pushdown_release(SjNode *node)
{
	for (int i = 0; i < node->pushdown->nfilters; i++)
		node->pushdown->filters[i].held = false;
}

/*
 * No further right row with the current one's key can change anything, so take
 * that key out of an exact bitmap.
 */
void
sj_pushdown_retire(SjNode *node)
{
	const SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	SjFilter *filter = &node->pushdown->filters[0];

	if (node->pushdown->can_shrink && filter->state == SJ_FILTER_READY &&
		filter->bits.exact && node->join.inputs[SJ_RIGHT].from_child &&
		!right->nulls[filter->key->columns[SJ_RIGHT]])
		sj_bitmap_remove(
			&filter->bits,
			sj_integer(right->values[filter->key->columns[SJ_RIGHT]],
					   filter->key->widths[SJ_RIGHT]));
}

static inline bool
rejects(const SjFilter *filter, const SjTuple *right)
{
	int column = filter->key->columns[SJ_RIGHT];

	return filter->state == SJ_FILTER_READY &&
		   !sj_filter_passes(filter, right->values[column],
							 right->nulls[column],
							 filter->key->widths[SJ_RIGHT]);
}

/* Might the current right row match a left row, as far as the filters know? */
bool
sj_pushdown_passes(const SjNode *node)
{
	if (!node->join.inputs[SJ_RIGHT].from_child)
		return true;

	for (int i = 0; i < node->pushdown->nfilters; i++)
	{
		if (rejects(&node->pushdown->filters[i], &node->sides[SJ_RIGHT].tuple))
			return false;
	}
	return true;
}

/* Likewise in EvalPlanQual's copy of the node, by the original's filters. */
bool
sj_pushdown_passes_recheck(const SjNode *copy, const SjNode *original)
{
	for (int i = 0; i < original->pushdown->nfilters; i++)
	{
		SjFilter filter = original->pushdown->filters[i];

		/* Hashing allocates in the key's context; only the copy's is reset. */
		filter.key = &copy->keys[i];
		if (rejects(&filter, &copy->sides[SJ_RIGHT].tuple))
			return false;
	}
	return true;
}

/*
 * Drop the filters before a rescan.  A Sort, Hash or Agg on the right side
 * would reuse the rows that they let through, unless its chgParam is set.  So
 * set a parameter there whose number is beyond the plan's own.
 */
void
sj_pushdown_reset(SjNode *node)
{
	SjPushdown *pushdown = node->pushdown;
	EState *estate = node->css.ss.ps.state;
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);
	int parameter = list_length(estate->es_plannedstmt->paramExecTypes);
	ListCell *lc;

	foreach (lc, pushdown->found.route)
	{
		PlanState *ps = lfirst(lc);

		ps->chgParam = bms_add_member(ps->chgParam, parameter);
	}
	MemoryContextSwitchTo(old);

	for (int i = 0; i < pushdown->nfilters; i++)
		sj_filter_clear(&pushdown->filters[i]);
}

void
sj_pushdown_count(const SjNode *node)
{
	sj_count_spared_rows(&node->pushdown->found, node->css.ss.ps.state);
}

void
sj_pushdown_explain(const SjNode *node, ExplainState *es)
{
	sj_explain_targets(&node->pushdown->found, es);
}
