/*
 * key_filter.h
 *		The key filter: a compact superset of one key column's values.
 */
#ifndef SJ_FILTER_EXEC_KEY_FILTER_H
#define SJ_FILTER_EXEC_KEY_FILTER_H

#include "utils/dsa.h"

#include "runtime/hash_key.h"
#include "verify/key_sample.h"

/* Memory that several filters share. */
typedef struct SjFilterMemory
{
	MemoryContext context;
	Size available;
} SjFilterMemory;

/* Dense integers get a bit each; anything else a blocked Bloom filter. */
typedef struct SjBits
{
	bool exact;	   /* a bitmap, and not a Bloom filter */
	int64 least;   /* a bitmap's first value, a multiple of 64 */
	uint64 nwords; /* of a Bloom filter, a power of two */
	uint64 *words;
} SjBits;

/*
 * What a Bloom filter cannot tell.  If it was made in one go, its integers stay
 * in the list of pending values.  Keys of other types are copied here.
 */
typedef struct SjKeyRecord
{
	int64 least; /* of the integers in the bits, if there are any */
	int64 greatest;
	bool incomplete;
	int size;	  /* in bytes, as datumSerialize() writes them */
	int capacity; /* in words */
	char *data;
} SjKeyRecord;

typedef enum SjFilterState
{
	SJ_FILTER_COLLECTING,
	SJ_FILTER_READY,	/* only now may values be tested */
	SJ_FILTER_ABANDONED /* it could reject little within its memory */
} SjFilterState;

typedef struct SjFilter
{
	SjKey *key;
	SjSideId built_from; /* it tests values of the other side */
	SjFilterMemory *memory;
	double expected; /* a guess at the number of values */

	SjFilterState state;
	SjBits bits;
	bool held;	 /* its owner wants every row to pass for now */
	bool missed; /* rows have reached a grouping node untested */

	/* If set, targets call this until it has made the filter ready. */
	void (*complete)(struct SjFilter *filter);

	/* Integers, or else hashes, that are not in the bits yet. */
	int64 *pending;
	int npending;
	int capacity;
	uint64 nvalues; /* the values that are in the bits */

	/* For the uses of the keys themselves; see key_list.c. */
	bool lists_keys;
	bool by_value; /* as of the keys' type, if they are listed */
	int16 length;
	SjKeyRecord record;
	struct SjKeyUses *uses; /* what has been made of them since it was ready */
	uint64 generation;		/* counts the times that it was cleared */
#ifdef USE_ASSERT_CHECKING
	SjKeySample sample;
#endif
} SjFilter;

/* A filter's contents without pointers, for another process. */
typedef struct SjFilterImage
{
	dsa_pointer next; /* for whoever keeps images in a list */
	SjFilterState state;
	SjBits bits; /* but for its words */
	uint64 nvalues;
	int npending;
	SjKeyRecord record; /* but for its data */

	/* The words, what is pending, and the record's data. */
	uint64 data[FLEXIBLE_ARRAY_MEMBER];
} SjFilterImage;

extern bool sj_filter_make_room(SjFilter *filter);
extern void sj_filter_record(SjFilter *filter, Datum value);
extern void sj_filter_finish(SjFilter *filter);
extern bool sj_filter_abandon(SjFilter *filter);
extern void sj_filter_clear(SjFilter *filter);

extern Size sj_filter_image_size(const SjFilter *filter);
extern void sj_filter_write_image(const SjFilter *filter, SjFilterImage *image);
extern void sj_filter_merge_image(SjFilter *filter, SjFilterImage *image);
extern void sj_filter_borrow_image(SjFilter *filter, SjFilterImage *image);

static inline void
sj_filter_append(SjFilter *filter, int64 code)
{
	if (likely(filter->npending < filter->capacity) ||
		sj_filter_make_room(filter))
		filter->pending[filter->npending++] = code;
}

/* Add a value that is not NULL.  The caller resets the key's scratch memory. */
static inline void
sj_filter_add(SjFilter *filter, Datum value)
{
	SjKey *key = filter->key;

	Assert(filter->state != SJ_FILTER_READY);
	sj_sample_key(&filter->sample, key, filter->built_from, value);
	if (key->kind != SJ_KIND_INTEGER && filter->lists_keys &&
		!filter->record.incomplete)
		sj_filter_record(filter, value);
	sj_filter_append(filter,
					 key->kind == SJ_KIND_INTEGER
						 ? sj_integer(value, key->widths[filter->built_from])
						 : (int64) sj_key_hash(key, filter->built_from, value));
}

/* A value's four bits all lie in one word, so a test is one memory access. */
static inline uint64
sj_bloom_mask(uint64 hash)
{
	return UINT64CONST(1) << (hash & 63) | UINT64CONST(1) << (hash >> 6 & 63) |
		   UINT64CONST(1) << (hash >> 12 & 63) |
		   UINT64CONST(1) << (hash >> 18 & 63);
}

static inline uint64 *
sj_bloom_word(const SjBits *bits, uint64 hash)
{
	return &bits->words[hash >> 32 & (bits->nwords - 1)];
}

static inline bool
sj_bloom_has(const SjBits *bits, uint64 hash)
{
	uint64 mask = sj_bloom_mask(hash);

	return (*sj_bloom_word(bits, hash) & mask) == mask;
}

/* The last word is empty, and answers for everything out of range. */
static inline uint64 *
sj_bitmap_word(const SjBits *bits, int64 value)
{
	return &bits->words[Min(((uint64) value - (uint64) bits->least) / 64,
							bits->nwords - 1)];
}

static inline bool
sj_bitmap_has(const SjBits *bits, int64 value)
{
	return *sj_bitmap_word(bits, value) >> (value & 63) & 1;
}

static inline void
sj_bitmap_remove(SjBits *bits, int64 value)
{
	*sj_bitmap_word(bits, value) &= ~(UINT64CONST(1) << (value & 63));
}

/* Might this value match?  The width matters only for integers. */
static inline bool
sj_filter_passes(const SjFilter *filter, Datum value, bool isnull, int width)
{
	Assert(filter->state == SJ_FILTER_READY);
	if (isnull)
		return filter->key->nulls != SJ_NULL_MATCHES_NOTHING;
	if (filter->bits.exact)
		return sj_bitmap_has(&filter->bits, sj_integer(value, width));
	return sj_bloom_has(&filter->bits,
						filter->key->kind == SJ_KIND_INTEGER
							? sj_mix(sj_integer(value, width))
							: sj_key_hash(filter->key,
										  sj_other_side(filter->built_from),
										  value));
}

#endif /* SJ_FILTER_EXEC_KEY_FILTER_H */
