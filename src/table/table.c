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

#include "table/table.h"

#define MIN_BUCKETS 16
#define MAX_BUCKETS (1U << 31)
#define BUCKET_SIZE (sizeof(uint32) + sizeof(SjEntry *))
#define MIN_BLOCK ((Size) 2 * 1024)
#define MAX_BLOCK ((Size) 1024 * 1024)

/* What the allocator adds to a request that gets a block of its own. */
#define BLOCK_OVERHEAD 64

static bool
charge(SjTable *table, Size size, bool must)
{
	if (!must && table->used + size > table->budget)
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

/* Empty the table, of which only the context has to be valid. */
void
sj_table_reset(SjTable *table, Size budget, int nwitnesses)
{
	MemoryContextReset(table->context);
	*table = (SjTable){
		.context = table->context,
		.budget = budget,
		.entry_size = MAXALIGN(offsetof(SjEntry, witnesses) +
							   nwitnesses * sizeof(SjRow *)),
	};
	resize(table, MIN_BUCKETS, true);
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

		result = MemoryContextAllocHuge(table->context, block);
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
