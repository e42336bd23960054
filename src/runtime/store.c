/*
 * store.c
 *		Rows set aside in partitions: in memory, shared memory or a file.
 *
 * A partition is a chain of blocks, each pointing to the one written before
 * it.  A store therefore needs one append-only file however many partitions it
 * has, and a partition that waits its turn takes no buffer.
 *
 * A reader so gets the newest block first.  A store can also list its blocks,
 * to be read from both ends in turn: the last, the first, the last but one.
 *
 * One process writes a store and flushes it; then any may read it.  After an
 * error the resource owner removes the files.
 */
#include "postgres.h"

#include <fcntl.h>

#include "commands/tablespace.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/fd.h"
#include "utils/wait_event.h"

#include "common/compat.h"
#include "runtime/store.h"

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

/* The clock if track_io_timing is on, and otherwise zero. */
static instr_time
io_clock(void)
{
	instr_time now;

	INSTR_TIME_SET_ZERO(now);
	if (track_io_timing)
		INSTR_TIME_SET_CURRENT(now);
	return now;
}

static instr_time
io_time_since(instr_time start)
{
	instr_time elapsed = io_clock();

	INSTR_TIME_SUBTRACT(elapsed, start);
	return elapsed;
}

static uint64
write_to_file(SjStore *store, SjBlock *block)
{
	uint64 offset = store->file_size;
	Size done = 0;
	instr_time time;

	if (store->file == NO_FILE)
		open_file(store, true);

	time = io_clock();
	while (done < block->size)
	{
		int written = (int) FileWrite(
			store->file, (char *) block + done, (int) (block->size - done),
			(off_t) (offset + done), WAIT_EVENT_BUFFILE_WRITE);

		if (written <= 0)
			ereport(ERROR, (errcode_for_file_access(),
							errmsg("could not write to file \"%s\": %m",
								   FilePathName(store->file))));
		done += written;
	}
	time = io_time_since(time);
	sj_add_temp_io_time(temp_blk_write_time, time);

	store->file_size += block->size;
	store->usage->disk += block->size;
	store->usage->peak_disk = Max(store->usage->peak_disk, store->usage->disk);
	pgBufferUsage.temp_blks_written +=
		(int64) ((store->file_size + BLCKSZ - 1) / BLCKSZ -
				 (offset + BLCKSZ - 1) / BLCKSZ);
	return offset;
}

static void
read_from_file(SjStore *store, SjBlockRef ref, char *buffer)
{
	Size done = 0;
	instr_time time;

	if (store->file == NO_FILE)
		open_file(store, false);

	time = io_clock();
	while (done < ref.size)
	{
		int got = (int) FileRead(
			store->file, buffer + done, (int) (ref.size - done),
			(off_t) (ref.address + done), WAIT_EVENT_BUFFILE_READ);

		if (got < 0)
			ereport(ERROR, (errcode_for_file_access(),
							errmsg("could not read file \"%s\": %m",
								   FilePathName(store->file))));
		if (got == 0)
			ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
							errmsg("unexpected end of temporary file \"%s\"",
								   FilePathName(store->file))));
		done += got;
	}
	time = io_time_since(time);
	sj_add_temp_io_time(temp_blk_read_time, time);

	pgBufferUsage.temp_blks_read +=
		(int64) ((ref.address + ref.size + BLCKSZ - 1) / BLCKSZ -
				 (ref.address + BLCKSZ - 1) / BLCKSZ);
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

/* Add up some partitions of some stores. */
SjPartition
sj_stores_total(SjStore **stores, int nstores, int first_partition,
				int npartitions)
{
	SjPartition total = {0};

	for (int i = 0; i < nstores * npartitions; i++)
	{
		const SjPartition *partition =
			&stores[i % nstores]
				 ->directory->partitions[first_partition + i / nstores];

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

/* The reader is zeroed or was opened before.  It keeps the array of stores. */
void
sj_reader_open(SjReader *reader, SjStore **stores, int nstores,
			   int first_partition, int npartitions)
{
	reader->stores = stores;
	reader->nstores = nstores;
	reader->first_partition = first_partition;
	reader->npartitions = npartitions;
	sj_reader_rewind(reader);
}

void
sj_reader_rewind(SjReader *reader)
{
	reader->position = 0;
	reader->next_block.size = 0;
	reader->next_row = reader->end = NULL;
}

/* The block that comes next, whose size is zero at the end. */
static SjBlockRef
next_in_chains(SjReader *reader)
{
	SjBlockRef ref = reader->next_block;

	while (ref.size == 0 &&
		   reader->position < reader->nstores * reader->npartitions)
	{
		int position = reader->position++;

		reader->store = reader->stores[position % reader->nstores];
		ref = reader->store->directory
				  ->partitions[reader->first_partition +
							   position / reader->nstores]
				  .last;
	}
	return ref;
}

static SjBlockRef
next_from_both_ends(SjReader *reader)
{
	List *blocks = reader->stores[0]->blocks;
	int position = reader->position;

	if (position == list_length(blocks))
		return (SjBlockRef){0};

	reader->position++;
	reader->store = reader->stores[0];
	return *(SjBlockRef *) list_nth(
		blocks,
		position % 2 ? position / 2 : list_length(blocks) - 1 - position / 2);
}

bool
sj_reader_next_block(SjReader *reader)
{
	SjBlockRef ref =
		reader->nstores == 1 && reader->stores[0]->shape.from_both_ends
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
		read_from_file(reader->store, ref, reader->buffer);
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
