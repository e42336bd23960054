/*
 * split.c
 *		Sorted right rows of one key that do not fit in memory.
 *
 * They are partitioned by value, as in quicksort.  A sample of them makes the
 * steps of join/exec/sorted.c, and the rows in each gap between two steps go to
 * that gap's partition.  A left row is tested against the witnesses of the last
 * step that it passes.  If none matches, only the next gap can still hold a
 * match, so the row goes to that partition too.
 *
 * Each batch is then smaller than this one, since no row that ties with a step
 * is spilled.  Keys that merely have the same hash share the partitions; those
 * that are not in the table have only the first gap.
 */
#include "postgres.h"

#include "join/exec/batches.h"
#include "join/exec/input.h"
#include "join/exec/split.h"

/* Evenly spaced rows, and while there is room the first row of each key. */
static void
take_sample(SjNode *node, SjTable *table)
{
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	uint32 most = node->budget.spill.npartitions - 1;
	uint64 stride =
		sj_stored_total(node->join.pass.sources[SJ_RIGHT]).rows / most + 1;
	uint64 waited = 0;
	uint32 hash;

	while (sj_read_row(node, SJ_RIGHT, &hash))
	{
		SjEntry *entry;

		waited++;
		if (!sj_search_can_find(node->search, right))
			continue;

		entry = sj_find_entry(node, SJ_RIGHT, hash);
		if (entry != NULL &&
			(waited < stride || sj_right_rows(entry)->count == most))
			continue;

		/* However wide the rows are, the first key gets a second step. */
		sj_keep_right_row(
			node->search, table, entry, right, hash,
			table->first == NULL ||
				(entry == table->first && sj_right_rows(entry)->count == 1));
		if (entry != NULL)
			waited = 0;
	}
}

static void
distribute(SjNode *node, SjTable *table)
{
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	uint32 hash;

	while (sj_read_row(node, SJ_RIGHT, &hash))
	{
		SjEntry *entry;
		int gap = 0;

		if (!sj_search_can_find(node->search, right))
			continue;
		if ((entry = sj_find_entry(node, SJ_RIGHT, hash)) != NULL)
			gap = sj_place_in_sample(node->search, table, entry, right, hash);
		if (gap != SJ_NO_GAP)
			sj_spill_to(node, SJ_RIGHT, gap, hash);
	}
}

/* Read the pass's right rows twice, from their beginning. */
void
sj_split_right(SjNode *node, SjTable *table)
{
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	Size budget = table->budget;

	Assert(node->join.strategy == SJ_RESIDUAL_SORTED && table->first == NULL);

	/* Each step will have witnesses, which may take twice their size. */
	table->budget /= 2 + 4 * node->summary.nwitnesses;
	sj_rewind_input(node, SJ_RIGHT);
	take_sample(node, table);
	table->budget = budget;

	for (SjEntry *entry = table->first; entry != NULL; entry = entry->next)
		sj_sort_sample(node->search, table, entry, right);

	sj_rewind_input(node, SJ_RIGHT);
	distribute(node, table);

	for (SjEntry *entry = table->first; entry != NULL; entry = entry->next)
	{
		CHECK_FOR_INTERRUPTS();
		sj_reset_scratch(node);
		sj_finish_sample(node->search, entry, right);
	}
}
