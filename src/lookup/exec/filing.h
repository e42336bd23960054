/*
 * filing.h
 *		Putting a lookup's packed rows in its multimap.
 */
#ifndef SJ_LOOKUP_EXEC_FILING_H
#define SJ_LOOKUP_EXEC_FILING_H

#include "nodes/execnodes.h"
#include "utils/sortsupport.h"

#include "nodes/lookup.h"
#include "runtime/multimap.h"
#include "runtime/packer.h"

#define SJ_FILING_QUEUE 8

typedef struct SjQueuedRow
{
	uint32 hash;
	int length;
	int witness_at; /* the offset of a witness that is not NULL, or zero */
	char data[116];
} SjQueuedRow;

typedef struct SjFiling
{
	SjMultimap *map;
	MemoryContext scratch;

	const SjPackedColumn *witness;
	SortSupportData witness_order;
	bool keeps_ties;

	SjQueuedRow *queue;
	uint32 queued; /* rows so far */
	uint32 filed;
} SjFiling;

extern void sj_filing_init(SjFiling *filing, const SjLookupSpec *spec,
						   const SjPacker *packer, MemoryContext scratch);
extern void sj_filing_reset(SjFiling *filing, SjMultimap *map);

/* Each is false if there is no room. */
extern bool sj_file_row(SjFiling *filing, uint32 hash,
						const StringInfoData *row, int witness_at);
extern bool sj_file_queued_rows(SjFiling *filing);

/* Call before the map is probed. */
static inline bool
sj_finish_filing(SjFiling *filing)
{
	return likely(filing->filed == filing->queued) ||
		   sj_file_queued_rows(filing);
}

#endif /* SJ_LOOKUP_EXEC_FILING_H */
