/*
 * store.h
 *		Partitioned rows, in memory, shared memory or a temporary file.
 */
#ifndef SJ_RUNTIME_STORE_H
#define SJ_RUNTIME_STORE_H

#include "storage/sharedfileset.h"
#include "utils/dsa.h"

#include "runtime/record.h"

typedef struct SjBlockRef
{
	uint64 address; /* a pointer, a dsa_pointer or an offset in the file */
	uint32 size;	/* zero for no block */
	bool in_memory;
} SjBlockRef;

typedef struct SjPartition
{
	SjBlockRef last;
	uint64 rows;
	uint64 bytes;	   /* that the rows take when packed */
	uint32 hash;	   /* of the first row */
	bool mixed_hashes; /* can partitioning again split it? */
} SjPartition;

/* All that a reader needs.  For a shared store it is in shared memory. */
typedef struct SjDirectory
{
	SjBlockRef last_in_memory;
	SjPartition partitions[FLEXIBLE_ARRAY_MEMBER];
} SjDirectory;

/* What all the stores of one join take beyond their private memory. */
typedef struct SjStoreUsage
{
	uint64 shared_memory;
	uint64 disk;
	uint64 peak_disk;
} SjStoreUsage;

typedef struct SjStoreShape
{
	int npartitions;
	Size block_size;
	Size memory; /* blocks go to a file only once they have filled this */
	bool from_both_ends; /* how its one partition is read; see store.c */
} SjStoreShape;

typedef struct SjStore
{
	MemoryContext context;
	SjStoreShape shape;
	SjStoreUsage *usage;
	SjDirectory *directory;
	struct SjBlock **filling; /* per partition; NULL if nothing is buffered */
	Size memory_used;
	List *blocks; /* SjBlockRef, only if it is read from both ends */
	File file;
	uint64 file_size; /* as far as this process wrote it */

	/* Only for a store that several processes can read: */
	dsa_area *area;
	SharedFileSet *files;
	int number; /* names the file */
} SjStore;

/* The same run of partitions in each of several stores. */
typedef struct SjStoredRows
{
	SjStore **stores;
	int nstores;
	int first_partition;
	int npartitions;
} SjStoredRows;

/* Returns stored rows in an order that is the same in every process. */
typedef struct SjReader
{
	SjStoredRows rows;
	int position; /* the next of the nstores * npartitions chains */
	SjStore *store;
	SjBlockRef next_block;
	const char *last_row;
	const char *next_row;
	const char *end;
	char *buffer;
	Size buffer_size;
} SjReader;

extern Size sj_directory_size(int npartitions);
extern SjStore *sj_store_create(MemoryContext context, SjStoreShape shape,
								SjStoreUsage *usage);
extern void sj_store_share(SjStore *store, SjDirectory *directory,
						   dsa_area *area, SharedFileSet *files, int number);
extern void sj_store_put(SjStore *store, int number, const SjTuple *tuple,
						 uint32 hash);
extern void sj_store_flush(SjStore *store);
extern void sj_store_erase(SjStore *store);
extern void sj_store_close(SjStore *store);
extern SjPartition sj_stored_total(SjStoredRows rows);

extern void sj_reader_open(SjReader *reader, SjStoredRows rows);
extern bool sj_reader_next_block(SjReader *reader);
extern void sj_reader_close(SjReader *reader);

static inline uint64
sj_store_rows(const SjStore *store, int partition)
{
	return store->directory->partitions[partition].rows;
}

/*
 * For a row that will be hashed when it is read.  Its number stands in for the
 * hash, so that the partition counts as having mixed_hashes.
 */
static inline void
sj_store_put_unhashed(SjStore *store, int partition, const SjTuple *tuple)
{
	sj_store_put(store, partition, tuple,
				 (uint32) sj_store_rows(store, partition));
}

/* Make the next row, if there is one, current until the following call. */
static inline bool
sj_reader_next(SjReader *reader, SjTuple *tuple, uint32 *hash)
{
	if (reader->next_row == reader->end && !sj_reader_next_block(reader))
		return false;

	reader->last_row = reader->next_row;
	reader->next_row = sj_record_read(tuple, reader->last_row, hash);
	return true;
}

/* Have the next call return the same row again. */
static inline void
sj_reader_unread(SjReader *reader)
{
	reader->next_row = reader->last_row;
}

#endif /* SJ_RUNTIME_STORE_H */
