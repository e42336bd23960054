/*
 * filing.c
 *		Putting a lookup's packed rows in its multimap.
 *
 * A large map is not in the CPU's cache, and waiting for it would take half of
 * a build's time.  So a short row stands in a queue while its place is fetched.
 */
#include "postgres.h"

#include "lookup/exec/filing.h"

/* The witness, if there is one, is the packer's last column. */
void
sj_filing_init(SjFiling *filing, const SjLookupSpec *spec,
			   const SjPacker *packer, MemoryContext scratch)
{
	*filing = (SjFiling){.scratch = scratch};
	if (spec->witness == NULL)
		return;

	filing->witness = &packer->columns[packer->ncolumns - 1];
	filing->keeps_ties =
		spec->witness_output > 0 && spec->kind != SJ_LOOKUP_ANY;
	filing->witness_order.ssup_cxt = CurrentMemoryContext;
	filing->witness_order.ssup_collation = spec->witness_collation;
	PrepareSortSupportFromOrderingOp(spec->witness_order,
									 &filing->witness_order);
}

/* The queue lives as long as the map. */
void
sj_filing_reset(SjFiling *filing, SjMultimap *map)
{
	filing->map = map;
	filing->queue = MemoryContextAlloc(GetMemoryChunkContext(map),
									   SJ_FILING_QUEUE * sizeof(SjQueuedRow));
	filing->queued = filing->filed = 0;
}

static inline int
compare_witnesses(SjFiling *filing, const char *a, const char *b)
{
	int length = filing->witness->length;
	MemoryContext old;
	Datum first;
	Datum second;
	int order;

	if (filing->witness->by_value)
		return ApplySortComparator(sj_read_value(a, length), false,
								   sj_read_value(b, length), false,
								   &filing->witness_order);
	old = MemoryContextSwitchTo(filing->scratch);
	sj_unpack_value(filing->witness, a, &first, filing->scratch);
	sj_unpack_value(filing->witness, b, &second, filing->scratch);
	order = ApplySortComparator(first, false, second, false,
								&filing->witness_order);
	MemoryContextSwitchTo(old);
	return order;
}

/*
 * Let one row stand for this one and for the one stored before it, if they do
 * not differ before the witness.  Returns whether this one is dealt with.
 */
static inline bool
merge_witnesses(SjFiling *filing, uint32 hash, const char *row, Size length,
				Size witness_at)
{
	Size room;
	char *newest = sj_multimap_newest(filing->map, hash, &room);
	int order;

	if (newest == NULL || room <= witness_at ||
		memcmp(newest, row, witness_at) != 0)
		return false;

	order = compare_witnesses(filing, row + witness_at, newest + witness_at);
	if (order == 0 && filing->keeps_ties)
		return length <= room && memcmp(newest, row, length) == 0;
	if (order >= 0)
		return true;
	if (length > room)
	{
		sj_multimap_retract(newest);
		return false;
	}
	memcpy(newest, row, length);
	return true;
}

static inline bool
file_now(SjFiling *filing, uint32 hash, const char *row, int length,
		 int witness_at)
{
	if (witness_at > 0 &&
		merge_witnesses(filing, hash, row, length, witness_at))
		return true;
	while (!sj_multimap_add(filing->map, hash, row, length))
	{
		if (!sj_multimap_spill(filing->map))
			return false;
	}
	return true;
}

/* A row that finds no room stays in the queue, so later calls fail too. */
static inline bool
file_oldest(SjFiling *filing)
{
	const SjQueuedRow *row = &filing->queue[filing->filed % SJ_FILING_QUEUE];

	if (!file_now(filing, row->hash, row->data, row->length, row->witness_at))
		return false;
	filing->filed++;
	return true;
}

bool
sj_file_queued_rows(SjFiling *filing)
{
	while (filing->filed != filing->queued)
		if (!file_oldest(filing))
			return false;
	return true;
}

bool
sj_file_row(SjFiling *filing, uint32 hash, const StringInfoData *row,
			int witness_at)
{
	SjQueuedRow *place = &filing->queue[filing->queued % SJ_FILING_QUEUE];

	if ((Size) row->len > sizeof(place->data))
		return row->len <= SJ_MAX_STRING_LENGTH && sj_finish_filing(filing) &&
			   file_now(filing, hash, row->data, row->len, witness_at);

	if (filing->queued - filing->filed == SJ_FILING_QUEUE &&
		!file_oldest(filing))
		return false;
	place->hash = hash;
	place->length = row->len;
	place->witness_at = witness_at;
	memcpy(place->data, row->data, row->len);
	filing->queued++;

	/* By half way, a queued row's slot has arrived and tells its rival. */
	sj_multimap_prefetch(
		filing->map, hash,
		filing->queued - filing->filed > SJ_FILING_QUEUE / 2
			? filing
				  ->queue[(filing->queued - SJ_FILING_QUEUE / 2 - 1) %
						  SJ_FILING_QUEUE]
				  .hash
			: hash);
	return true;
}
