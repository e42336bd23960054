/*
 * key_filter.h
 *		The key filter: a compact superset of one key column's values.
 */
#ifndef SJ_FILTER_KEY_FILTER_H
#define SJ_FILTER_KEY_FILTER_H

#include "spec/filter.h"
#include "table/key.h"

typedef struct SjFilter
{
	SjKey *key;
	SjSideId built_from; /* it tests values of the other side */
	bool ready;			 /* until then it must not be asked */
	bool held;			 /* ready, but for now every row must pass */

	/* Dense integers get a bit each; anything else a blocked Bloom filter. */
	bool exact;
	uint64 *words;
	uint64 nwords;

	uint64 nvalues;
	int64 least;
	int64 greatest;
} SjFilter;

/* Calls sj_filter_note() with every value; it is run twice. */
typedef void (*SjFilterSource)(SjFilter *filter, void *arg);

extern void sj_filter_build(SjFilter *filter, MemoryContext context,
							Size budget, SjFilterSource source, void *arg);
extern void sj_filter_note(SjFilter *filter, Datum value);
extern void sj_filter_clear(SjFilter *filter);

/* A value's four bits all lie in one word, so a test is one memory access. */
static inline uint64
sj_bloom_bits(uint64 hash)
{
	return UINT64CONST(1) << (hash & 63) | UINT64CONST(1) << (hash >> 6 & 63) |
		   UINT64CONST(1) << (hash >> 12 & 63) |
		   UINT64CONST(1) << (hash >> 18 & 63);
}

static inline uint64 *
sj_bloom_word(const SjFilter *filter, uint64 hash)
{
	return &filter->words[(hash >> 32) * filter->nwords >> 32];
}

static inline bool
sj_filter_has_hash(const SjFilter *filter, uint64 hash)
{
	uint64 bits = sj_bloom_bits(hash);

	return (*sj_bloom_word(filter, hash) & bits) == bits;
}

static inline bool
sj_filter_has_integer(const SjFilter *filter, int64 value)
{
	uint64 bit = (uint64) value - (uint64) filter->least;

	if (!filter->exact)
		return sj_filter_has_hash(filter, sj_mix(value));

	/* The last word is empty, and answers for everything out of range. */
	return filter->words[Min(bit / 64, filter->nwords - 1)] >> (bit % 64) & 1;
}

/* Take a value out of an exact filter. */
static inline void
sj_filter_remove(SjFilter *filter, int64 value)
{
	uint64 bit = (uint64) value - (uint64) filter->least;

	filter->words[Min(bit / 64, filter->nwords - 1)] &=
		~(UINT64CONST(1) << (bit % 64));
}

/* Might this value match?  The width matters only for integers. */
static inline bool
sj_filter_passes(const SjFilter *filter, Datum value, bool isnull, int width)
{
	if (isnull)
		return filter->key->nulls != SJ_NULL_MATCHES_NOTHING;
	if (filter->key->kind == SJ_KIND_INTEGER)
		return sj_filter_has_integer(filter, sj_integer(value, width));
	return sj_filter_has_hash(
		filter,
		sj_key_hash(filter->key,
					filter->built_from == SJ_LEFT ? SJ_RIGHT : SJ_LEFT, value));
}

#endif /* SJ_FILTER_KEY_FILTER_H */
