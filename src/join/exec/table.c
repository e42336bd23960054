/*
 * table.c
 *		The key table: one entry per distinct key, within a memory budget.
 *
 * A request that would pass the budget is refused and changes nothing, unless
 * the caller says that it must be granted.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "join/exec/table.h"

#define MIN_BUCKETS 16
#define MAX_BUCKETS (1U << 31)
#define BUCKET_SIZE (sizeof(uint32) + sizeof(SjEntry *))
#define MIN_BLOCK ((Size) 2 * 1024)
#define MAX_BLOCK ((Size) 1024 * 1024)

/* What the allocator adds to a request that gets a block of its own. */
#define BLOCK_OVERHEAD 64

static inline bool
has_room(const SjTable *table, Size size)
{
	return table->used + table->reserved + size <= table->budget;
}

static bool
charge(SjTable *table, Size size, bool must)
{
	if (!must && !has_room(table, size))
		return false;

	table->used += size;
	table->peak = Max(table->peak, table->used);
	return true;
}

static void
free_buckets(SjTable *table, uint32 *hashes, SjEntry **buckets, Size count)
{
	pfree(hashes);
	pfree(buckets);
	table->used -= count * BUCKET_SIZE;
}

static void
place(SjTable *table, uint32 hash, SjEntry *entry)
{
	uint32 i = hash & table->mask;

	while (table->hashes[i] != SJ_NO_KEY)
		i = (i + 1) & table->mask;
	table->hashes[i] = hash;
	table->buckets[i] = entry;
}

static bool
resize(SjTable *table, Size count, bool must)
{
	uint32 *old_hashes = table->hashes;
	SjEntry **old_buckets = table->buckets;
	Size old_count = (Size) table->mask + 1;

	if (count > MAX_BUCKETS || !charge(table, count * BUCKET_SIZE, must))
		return false;

	table->hashes =
		MemoryContextAllocExtended(table->context, count * sizeof(uint32),
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	table->buckets =
		MemoryContextAllocHuge(table->context, count * sizeof(SjEntry *));
	table->mask = (uint32) (count - 1);
	if (old_hashes == NULL)
		return true;

	for (Size i = 0; i < old_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (old_hashes[i] != SJ_NO_KEY)
			place(table, old_hashes[i], old_buckets[i]);
	}
	free_buckets(table, old_hashes, old_buckets, old_count);
	return true;
}

/* Empty the table, keeping its budget and the size of its entries. */
void
sj_table_clear(SjTable *table)
{
	MemoryContextReset(table->context);
	*table = (SjTable){.context = table->context,
					   .budget = table->budget,
					   .entry_size = table->entry_size};
	resize(table, MIN_BUCKETS, true);
}

/* Empty the table, of which only the context has to be valid. */
void
sj_table_reset(SjTable *table, Size budget, int nwitnesses)
{
	table->budget = budget;
	table->entry_size =
		MAXALIGN(offsetof(SjEntry, witnesses) + nwitnesses * sizeof(SjRow *));
	sj_table_clear(table);
}

/* Returns NULL if there is no room.  The size is a multiple of MAXALIGN. */
void *
sj_table_alloc(SjTable *table, Size size, bool must)
{
	char *result;

	if (size > table->nfree)
	{
		/* Blocks grow with the table, so little of the last one is unused. */
		Size block = Min(Max(MAXALIGN(table->used / 16), MIN_BLOCK), MAX_BLOCK);
		bool alone = size > block / 8;

		if (alone)
			block = size;
		if (!charge(table,
					(block > MIN_BLOCK / 2 ? block : 2 * block) +
						BLOCK_OVERHEAD,
					must))
			return NULL;

		result = MemoryContextAllocHuge(
			table->since_mark != NULL ? table->since_mark : table->context,
			block);
		if (alone)
			return result;
		table->free = result;
		table->nfree = block;
	}

	result = table->free;
	table->free += size;
	table->nfree -= size;
	return result;
}

/*
 * Add an entry for a key that is not in the table, with extra bytes behind it.
 * Returns NULL if there is no room.
 */
SjEntry *
sj_table_insert(SjTable *table, uint32 hash, Size extra, bool must)
{
	Size nbuckets = (Size) table->mask + 1;
	SjEntry *entry;

	Assert(table->since_mark == NULL);
	if (table->nkeys >= nbuckets / 8 * 5 && !resize(table, nbuckets * 2, must))
		return NULL;

	entry = sj_table_alloc(table, table->entry_size + extra, must);
	if (entry == NULL)
		return NULL;

	memset(entry, 0, table->entry_size);
	if (table->last != NULL)
		table->last->next = entry;
	else
		table->first = entry;
	table->last = entry;

	if (hash == SJ_NO_KEY)
		table->no_key = entry;
	else
	{
		place(table, hash, entry);
		table->nkeys++;
	}
	return entry;
}

/*
 * Set room aside for a later request that must be granted.  The caller lowers
 * table->reserved again when it makes that request.
 */
bool
sj_table_reserve(SjTable *table, Size size, bool must)
{
	if (!must && !has_room(table, size))
		return false;
	table->reserved += size;
	return true;
}

/* All entries are in.  What is allocated from now on can be freed apart. */
void
sj_table_mark(SjTable *table)
{
	Assert(table->since_mark == NULL);
	table->since_mark = AllocSetContextCreate(
		table->context, "pg_semijoin witnesses", SJ_CONTEXT_SIZES);
	table->used_at_mark = table->used;
	table->nfree = 0;
}

/* Free what was allocated since the mark, and forget all witnesses. */
void
sj_table_release(SjTable *table)
{
	Size places = table->entry_size - offsetof(SjEntry, witnesses);

	Assert(table->since_mark != NULL);
	MemoryContextReset(table->since_mark);
	table->used = table->used_at_mark;
	table->reserved = table->nfree = 0;

	for (SjEntry *entry = table->first; entry != NULL; entry = entry->next)
	{
		CHECK_FOR_INTERRUPTS();
		memset(entry->witnesses, 0, places);
	}
}

/* For a rescan: make all left rows unmatched again, by their sibling links. */
void
sj_table_restore(SjTable *table)
{
	if (table->since_mark != NULL)
		sj_table_release(table);

	for (Size i = 0; i <= table->mask; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (table->hashes[i] != SJ_NO_KEY)
			table->hashes[i] = table->buckets[i]->key->hash;
	}

	for (SjEntry *entry = table->first; entry != NULL; entry = entry->next)
	{
		entry->rows = sj_first_left_row(entry);
		entry->nrows = entry->untested = 0;
		for (SjLeftRow *row = entry->rows; row != NULL; row = row->next)
		{
			CHECK_FOR_INTERRUPTS();
			row->next = row->sibling;
			entry->nrows += entry->nrows < PG_UINT32_MAX;
		}
	}
}

/* The most memory that so many packed left rows can take, all keys distinct. */
double
sj_table_bound(const SjTable *table, double rows, double bytes)
{
	/* While doubling there are 3 * 8 / 5 buckets for each key. */
	double buckets = 5 * rows * BUCKET_SIZE;
	double items =
		bytes + rows * (double) (table->entry_size + sizeof(SjLeftRow));

	if (rows >= MAX_BUCKETS / 2.0)
		return (double) SIZE_MAX;
	return buckets + items * 1.25 + 2 * MIN_BLOCK;
}
