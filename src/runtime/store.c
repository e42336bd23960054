/*
 * store.c
 *		Partitioned rows, in memory, shared memory or a temporary file.
 *
 * A partition is a chain of blocks, each pointing to the one written before
 * it.  A store therefore needs one append-only file however many partitions it
 * has, and a partition that waits its turn takes no buffer.
 *
 * So a reader gets the newest block first.  A store can also list its blocks,
 * to be read from both ends in turn: the last, the first, the last but one.
 *
 * One process writes a store and flushes it; then any may read it.  After an
 * error the resource owner removes the files.
 */
#include "postgres.h"

#include <fcntl.h>

#include "commands/tablespace.h"
#include "miscadmin.h"

#include "common/compat.h"
#include "runtime/store.h"
#include "runtime/temp_file.h"

/* The records follow. */
typedef struct SjBlock
{
	SjBlockRef previous;		   /* in the partition */
	SjBlockRef previous_in_memory; /* in the store */
	Size size;
} SjBlock;

#define HEADER_SIZE MAXALIGN(sizeof(SjBlock))
#define NO_FILE (-1)

Size
sj_directory_size(int npartitions)
{
	return MAXALIGN(offsetof(SjDirectory, partitions) +
					npartitions * sizeof(SjPartition));
}

SjStore *
sj_store_create(MemoryContext context, SjStoreShape shape, SjStoreUsage *usage)
{
	SjStore *store = MemoryContextAllocZero(context, sizeof(SjStore));

	store->context = context;
	store->shape = shape;
	store->usage = usage;
	store->directory =
		MemoryContextAllocZero(context, sj_directory_size(shape.npartitions));
	store->file = NO_FILE;
	return store;
}

/* Make a new store stand for the shared one with this directory. */
void
sj_store_share(SjStore *store, SjDirectory *directory, dsa_area *area,
			   SharedFileSet *files, int number)
{
	pfree(store->directory);
	store->directory = directory;
	store->area = area;
	store->files = files;
	store->number = number;
}

static void
open_file(SjStore *store, bool create)
{
	char name[NAMEDATALEN];

	if (store->files == NULL)
	{
		PrepareTempTablespaces();
		store->file = OpenTemporaryFile(false);
		return;
	}

	snprintf(name, sizeof(name), "semijoin.%d", store->number);
	store->file = create ? sj_shared_file_create(store->files, name)
						 : sj_shared_file_open(store->files, name, O_RDONLY);
	if (store->file < 0)
		ereport(ERROR,
				(errcode_for_file_access(),
				 errmsg("could not open temporary file \"%s\": %m", name)));
}

static uint64
write_to_file(SjStore *store, SjBlock *block)
{
	uint64 offset = store->file_size;

	if (store->file == NO_FILE)
		open_file(store, true);
	sj_temp_file_write(store->file, offset, (char *) block, block->size);

	store->file_size += block->size;
	store->usage->disk += block->size;
	store->usage->peak_disk = Max(store->usage->peak_disk, store->usage->disk);
	return offset;
}

static SjBlock *
block_in_memory(const SjStore *store, uint64 address)
{
	if (store->area != NULL)
		return dsa_get_address(store->area, (dsa_pointer) address);
	return (SjBlock *) (uintptr_t) address;
}

static uint64
copy_to_memory(SjStore *store, SjBlock *block)
{
	uint64 address;

	if (store->area != NULL)
	{
		address =
			dsa_allocate_extended(store->area, block->size, DSA_ALLOC_HUGE);
		store->usage->shared_memory += block->size;
	}
	else
		address =
			(uintptr_t) MemoryContextAllocHuge(store->context, block->size);

	block->previous_in_memory = store->directory->last_in_memory;
	memcpy(block_in_memory(store, address), block, block->size);
	store->memory_used += block->size;
	return address;
}

/* Add a block to a partition's chain, and leave it empty. */
static void
append_block(SjStore *store, SjPartition *partition, SjBlock *block)
{
	SjBlockRef ref = {.size = (uint32) block->size};

	block->previous = partition->last;
	ref.in_memory = store->memory_used + block->size <= store->shape.memory;
	if (ref.in_memory)
	{
		ref.address = copy_to_memory(store, block);
		store->directory->last_in_memory = ref;
	}
	else
		ref.address = write_to_file(store, block);

	if (store->shape.from_both_ends)
	{
		MemoryContext old = MemoryContextSwitchTo(store->context);

		Assert(store->shape.npartitions == 1 && store->area == NULL);
		store->blocks = lappend(store->blocks,
								memcpy(palloc(sizeof(ref)), &ref, sizeof(ref)));
		MemoryContextSwitchTo(old);
	}

	partition->last = ref;
	block->size = HEADER_SIZE;
}

static SjBlock *
new_block(SjStore *store, Size capacity)
{
	SjBlock *block = MemoryContextAllocHuge(store->context, capacity);

	*block = (SjBlock){.size = HEADER_SIZE};
	return block;
}

void
sj_store_put(SjStore *store, int number, const SjTuple *tuple, uint32 hash)
{
	SjPartition *partition = &store->directory->partitions[number];
	Size packed_size = sj_tuple_size(tuple);
	Size size = tuple->narrow_size > 0 ? tuple->narrow_size : packed_size;
	bool oversized = HEADER_SIZE + size > store->shape.block_size;
	SjBlock *block;

	if (store->filling == NULL)
		store->filling = MemoryContextAllocZero(
			store->context, store->shape.npartitions * sizeof(SjBlock *));

	if (oversized)
		block = new_block(store, HEADER_SIZE + size);
	else if ((block = store->filling[number]) == NULL)
		block = store->filling[number] =
			new_block(store, store->shape.block_size);
	else if (block->size + size > store->shape.block_size)
		append_block(store, partition, block);

	sj_record_write(tuple, (char *) block + block->size, size, hash);
	block->size += size;
	sj_prefetch((char *) block + block->size + PG_CACHE_LINE_SIZE);
	if (oversized)
	{
		append_block(store, partition, block);
		pfree(block);
	}

	if (partition->rows++ == 0)
		partition->hash = hash;
	partition->mixed_hashes |= hash != partition->hash;
	partition->bytes += packed_size;
}

static void
free_buffers(SjStore *store, bool keep_rows)
{
	if (store->filling == NULL)
		return;

	for (int i = 0; i < store->shape.npartitions; i++)
	{
		if (store->filling[i] == NULL)
			continue;
		if (keep_rows)
			append_block(store, &store->directory->partitions[i],
						 store->filling[i]);
		pfree(store->filling[i]);
	}
	pfree(store->filling);
	store->filling = NULL;
}

/* Make all rows readable, and give the buffers back. */
void
sj_store_flush(SjStore *store)
{
	free_buffers(store, true);
}

/* Free the blocks in memory and empty the directory.  No one may be reading. */
void
sj_store_erase(SjStore *store)
{
	SjBlockRef ref = store->directory->last_in_memory;

	while (ref.size != 0)
	{
		uint64 address = ref.address;
		SjBlock *block = block_in_memory(store, address);

		ref = block->previous_in_memory;
		if (store->area != NULL)
			dsa_free(store->area, (dsa_pointer) address);
		else
			pfree(block);
	}
	memset(store->directory, 0, sj_directory_size(store->shape.npartitions));
}

/* Free a store, which may be NULL.  The rows of a shared one stay. */
void
sj_store_close(SjStore *store)
{
	if (store == NULL)
		return;

	free_buffers(store, false);
	list_free_deep(store->blocks);
	if (store->file != NO_FILE)
		FileClose(store->file);
	store->usage->disk -= store->file_size;

	if (store->area != NULL)
		store->usage->shared_memory -= store->memory_used;
	else
	{
		sj_store_erase(store);
		pfree(store->directory);
	}
	pfree(store);
}

/* Of the nstores * npartitions chains of blocks that hold the rows, one. */
static inline const SjPartition *
nth_chain(SjStoredRows rows, int n)
{
	return &rows.stores[n % rows.nstores]
				->directory
				->partitions[rows.first_partition + n / rows.nstores];
}

/* The counts of all the rows, as if they were one partition. */
SjPartition
sj_stored_total(SjStoredRows rows)
{
	SjPartition total = {0};

	for (int i = 0; i < rows.nstores * rows.npartitions; i++)
	{
		const SjPartition *partition = nth_chain(rows, i);

		if (partition->rows == 0)
			continue;
		if (total.rows == 0)
			total.hash = partition->hash;
		total.mixed_hashes |=
			partition->mixed_hashes || partition->hash != total.hash;
		total.rows += partition->rows;
		total.bytes += partition->bytes;
	}
	return total;
}

/* Start at the first row.  The reader is zeroed, or was opened before. */
void
sj_reader_open(SjReader *reader, SjStoredRows rows)
{
	reader->rows = rows;
	reader->position = 0;
	reader->next_block.size = 0;
	reader->next_row = reader->end = NULL;
}

/* The block that comes next, whose size is zero at the end. */
static SjBlockRef
next_in_chains(SjReader *reader)
{
	SjStoredRows rows = reader->rows;
	SjBlockRef ref = reader->next_block;

	while (ref.size == 0 && reader->position < rows.nstores * rows.npartitions)
	{
		reader->store = rows.stores[reader->position % rows.nstores];
		ref = nth_chain(rows, reader->position++)->last;
	}
	return ref;
}

static SjBlockRef
next_from_both_ends(SjReader *reader)
{
	List *blocks = reader->rows.stores[0]->blocks;
	int position = reader->position;

	if (position == list_length(blocks))
		return (SjBlockRef){0};

	reader->position++;
	reader->store = reader->rows.stores[0];
	return *(SjBlockRef *) list_nth(
		blocks,
		position % 2 ? position / 2 : list_length(blocks) - 1 - position / 2);
}

bool
sj_reader_next_block(SjReader *reader)
{
	SjBlockRef ref = reader->rows.nstores == 1 &&
							 reader->rows.stores[0]->shape.from_both_ends
						 ? next_from_both_ends(reader)
						 : next_in_chains(reader);
	const SjBlock *block;

	CHECK_FOR_INTERRUPTS();
	if (ref.size == 0)
		return false;

	if (ref.in_memory)
		block = block_in_memory(reader->store, ref.address);
	else
	{
		if (reader->buffer_size < ref.size)
		{
			sj_reader_close(reader);
			reader->buffer_size =
				Max(ref.size, reader->store->shape.block_size);
			reader->buffer = MemoryContextAllocHuge(reader->store->context,
													reader->buffer_size);
		}
		if (reader->store->file == NO_FILE)
			open_file(reader->store, false);
		sj_temp_file_read(reader->store->file, ref.address, reader->buffer,
						  ref.size);
		block = (const SjBlock *) reader->buffer;
	}

	reader->next_block = block->previous;
	reader->next_row = (const char *) block + HEADER_SIZE;
	reader->end = (const char *) block + ref.size;
	return true;
}

void
sj_reader_close(SjReader *reader)
{
	if (reader->buffer != NULL)
		pfree(reader->buffer);
	reader->buffer = NULL;
	reader->buffer_size = 0;
}
