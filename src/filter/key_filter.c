/*
 * key_filter.c
 *		The key filter: a compact superset of one key column's values.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "filter/key_filter.h"

/* A Bloom filter of this many bits per value passes under 1% by mistake. */
#define BLOOM_BITS 16

/* With fewer than this it passes too much to be worth asking. */
#define MIN_BLOOM_BITS 3

/* A bitmap this small stays in cache, however sparse it is. */
#define SMALL_BITMAP_WORDS (4096 / sizeof(uint64))

/* Count the value on the first pass over the source, add it on the second. */
void
sj_filter_note(SjFilter *filter, Datum value)
{
	SjKey *key = filter->key;
	int64 integer = 0;

	CHECK_FOR_INTERRUPTS();
	if (key->kind == SJ_KIND_INTEGER)
		integer = sj_integer(value, key->widths[filter->built_from]);

	if (filter->words == NULL)
	{
		filter->nvalues++;
		filter->least = Min(filter->least, integer);
		filter->greatest = Max(filter->greatest, integer);
	}
	else if (filter->exact)
	{
		uint64 bit = (uint64) integer - (uint64) filter->least;

		filter->words[bit / 64] |= UINT64CONST(1) << (bit % 64);
	}
	else
	{
		uint64 hash = sj_key_hash(key, filter->built_from, value);

		*sj_bloom_word(filter, hash) |= sj_bloom_bits(hash);
		MemoryContextReset(key->scratch);
	}
}

/* Leaves the filter not ready if it could reject little within the budget. */
void
sj_filter_build(SjFilter *filter, MemoryContext context, Size budget,
				SjFilterSource source, void *arg)
{
	uint64 most_words = Min(budget, MaxAllocSize) / sizeof(uint64);
	uint64 bloom_words;
	uint64 bitmap_words;

	Assert(filter->words == NULL);
	filter->nvalues = 0;
	filter->least = PG_INT64_MAX;
	filter->greatest = PG_INT64_MIN;
	source(filter, arg);

	bloom_words = filter->nvalues * BLOOM_BITS / 64 + 1;
	bitmap_words =
		((uint64) filter->greatest - (uint64) filter->least) / 64 + 2;
	filter->exact =
		filter->key->kind == SJ_KIND_INTEGER && bitmap_words <= most_words &&
		bitmap_words <= Max(filter->nvalues * SJ_BITMAP_BITS_PER_VALUE / 64,
							SMALL_BITMAP_WORDS);
	filter->nwords =
		filter->exact ? bitmap_words : Min(bloom_words, most_words);
	if (!filter->exact &&
		filter->nwords * 64 <= filter->nvalues * MIN_BLOOM_BITS)
		return;

	filter->words =
		MemoryContextAllocZero(context, filter->nwords * sizeof(uint64));
	source(filter, arg);
	filter->ready = true;
}

void
sj_filter_clear(SjFilter *filter)
{
	if (filter->words != NULL)
		pfree(filter->words);
	filter->words = NULL;
	filter->ready = false;
}
