/*
 * load.c
 *		Filling the key table with a pass's build side.
 *
 * Built left, an entry chains its left rows.  Built right, it holds witnesses,
 * or else all of its right rows.  What does not fit is spilled.
 */
#include "postgres.h"

#include "join/exec/batches.h"
#include "join/exec/input.h"
#include "join/exec/load.h"
#include "join/exec/split.h"

/* The first row always fits, so that every pass gets somewhere. */
static bool
add_left_row(SjNode *node, SjTable *table, SjLoaded *loaded, uint32 hash)
{
	bool replicated = node->join.pass.replicated;
	SjTuple *left = &node->sides[SJ_LEFT].tuple;
	SjEntry *entry = sj_find_entry(node, SJ_LEFT, hash);
	Size size = sj_tuple_size(left);
	Size room = MAXALIGN(sizeof(SjLeftRow)) + size;
	bool must = replicated || loaded->nrows == 0;
	SjLeftRow *row;

	if (entry != NULL)
		row = sj_table_alloc(table, room, must);
	else if ((entry = sj_table_insert(table, hash, room, must)) != NULL)
	{
		row = sj_entry_extra(table, entry);
		row->sibling = NULL;
		entry->key = sj_left_row(row);
	}
	else
		row = NULL;
	if (row == NULL)
		return false;

	sj_tuple_pack(left, sj_left_row(row), size, hash);
	if (replicated)
		row->number = loaded->nrows;
	else if (entry->rows != NULL)
	{
		row->sibling = sj_first_left_row(entry)->sibling;
		sj_first_left_row(entry)->sibling = row;
	}

	row->next = entry->rows;
	entry->rows = row;
	entry->nrows += entry->nrows < PG_UINT32_MAX;
	loaded->nrows++;
	loaded->nmatchable += hash != SJ_NO_KEY;
	return true;
}

/* Likewise the first key's witnesses always fit. */
static bool
add_witness(SjNode *node, SjTable *table, bool full, uint32 hash)
{
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	SjEntry *entry = sj_find_entry(node, SJ_RIGHT, hash);

	if (entry == NULL)
	{
		Size size = sj_tuple_size(right);

		if (full)
			return false;
		entry = sj_table_insert(table, hash, sj_witness_room(size),
								table->first == NULL);
		if (entry == NULL)
			return false;
		entry->key = entry->witnesses[0] =
			sj_witness_create(sj_entry_extra(table, entry), right, size, hash);
		if (node->summary.nrules == 1)
			return true;
	}

	if (sj_summary_add(&node->summary, table, entry->witnesses, right, hash,
					   entry == table->first))
		return true;
	entry->overflowed = true;
	return false;
}

static void
spill_packed(SjNode *node, SjSideId side, const SjRow *row)
{
	CHECK_FOR_INTERRUPTS();
	sj_tuple_unpack(&node->sides[side].tuple, row);
	sj_spill(node, side, row->hash);
}

static void
spill_entry(SjNode *node, SjEntry *entry)
{
	if (node->join.pass.build == SJ_LEFT)
	{
		for (SjLeftRow *row = entry->rows; row != NULL; row = row->next)
			spill_packed(node, SJ_LEFT, sj_left_row(row));
	}
	else if (sj_keeps_right_rows(&node->join))
	{
		for (SjRightRow *row = sj_right_rows(entry)->newest; row != NULL;
			 row = row->next)
			spill_packed(node, SJ_RIGHT, sj_right_row(row));
	}
	else
	{
		for (int i = 0; i < node->summary.nwitnesses; i++)
		{
			if (entry->witnesses[i] != NULL)
				spill_packed(node, SJ_RIGHT, entry->witnesses[i]);
		}
	}
}

/* Leave all that has been loaded to later passes, and empty the table. */
static void
spill_table(SjNode *node, SjTable *table)
{
	for (SjEntry *entry = table->first; entry != NULL; entry = entry->next)
		spill_entry(node, entry);
	sj_note_memory(node);
	sj_table_clear(table);
}

/* Spill all the build rows that are still to be read. */
static SjLoaded
spill_the_rest(SjNode *node)
{
	SjSideId side = node->join.pass.build;
	uint32 hash;

	while (sj_read_row(node, side, &hash))
		sj_spill(node, side, hash);
	return (SjLoaded){.full = true};
}

/* Keep what fits of the left rows or of the right keys. */
static SjLoaded
load_what_fits(SjNode *node, SjTable *table)
{
	const SjPass *pass = &node->join.pass;
	SjLoaded loaded = {0};
	uint64 nkept = 0;
	uint64 nspilled = 0;
	bool may_evict = node->join.inputs[pass->build].from_child;
	uint32 hash;

	while (sj_read_row(node, pass->build, &hash))
	{
		if (pass->build == SJ_RIGHT
				? add_witness(node, table, loaded.full, hash)
				: !loaded.full && add_left_row(node, table, &loaded, hash))
		{
			nkept++;
			continue;
		}

		loaded.full = true;
		if (pass->build == SJ_LEFT && pass->one_hash)
		{
			/* The next chunk begins with this row. */
			sj_unread_row(node, SJ_LEFT);
			break;
		}
		sj_spill(node, pass->build, hash);

		/*
		 * With under a third in the table, probing it costs more than it saves.
		 */
		if (may_evict && ++nspilled > 2 * nkept)
		{
			spill_table(node, table);
			return spill_the_rest(node);
		}
	}
	return loaded;
}

/* If this returns false, the current row is the first that did not fit. */
static bool
keep_right_rows(SjNode *node, SjTable *table, uint32 *hash)
{
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	const SjSearch *search =
		node->join.strategy == SJ_RESIDUAL_SORTED ? node->search : NULL;

	while (sj_read_row(node, SJ_RIGHT, hash))
	{
		if (search != NULL && !sj_search_can_find(search, right))
			continue;
		if (!sj_keep_right_row(search, table,
							   sj_find_entry(node, SJ_RIGHT, *hash), right,
							   *hash, table->first == NULL))
			return false;
	}
	return true;
}

/*
 * Keep all right rows or none.  Were some kept, nearly every key would still
 * have others in a file, and so nearly every left row would be spilled anyway.
 */
static SjLoaded
load_all_or_nothing(SjNode *node, SjTable *table)
{
	const SjPass *pass = &node->join.pass;
	uint32 hash = SJ_NO_KEY;

	if (!pass->too_large && keep_right_rows(node, table, &hash))
		return (SjLoaded){0};

	if (pass->one_hash)
	{
		sj_note_memory(node);
		sj_table_clear(table);
		sj_split_right(node, table);
		return (SjLoaded){.full = true, .sampled = true};
	}

	if (!pass->too_large)
		sj_spill(node, SJ_RIGHT, hash);
	spill_table(node, table);
	return spill_the_rest(node);
}

/* Read the pass's build side into its empty table. */
SjLoaded
sj_load(SjNode *node, SjTable *table)
{
	SjSideId build = node->join.pass.build;
	Size budget = table->budget;
	SjLoaded loaded;

	Assert(table == &node->join.table && table->first == NULL);
	if (build == SJ_LEFT)
		table->budget = sj_room_for_left_rows(node);
	loaded = build == SJ_RIGHT && sj_keeps_right_rows(&node->join)
				 ? load_all_or_nothing(node, table)
				 : load_what_fits(node, table);
	table->budget = budget;

	sj_note_memory(node);
	if (node->batches.spills[build] != NULL)
		sj_store_flush(node->batches.spills[build]);
	return loaded;
}

/*
 * For a parallel build: spill the whole build side to the shared store.  Of a
 * right side that has witnesses, spill only those.
 */
void
sj_load_for_others(SjNode *node, SjTable *table)
{
	if (node->join.pass.build == SJ_LEFT || sj_keeps_right_rows(&node->join))
		spill_the_rest(node);
	else
	{
		load_what_fits(node, table);
		spill_table(node, table);
	}
}
