/*
 * key_filter.c
 *		The key filter: a compact superset of one key column's values.
 *
 * Values arrive once, and nobody knows how many will come.  They wait in a
 * list, so that most filters get their form and size when all are known.  When
 * the list is full, it is emptied into a bitmap, which grows as needed, or once
 * the values are too sparse for that, into a Bloom filter of a guessed size.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "filter/exec/key_filter.h"
#include "nodes/filter.h"

/* With this many bits per value, a Bloom filter passes 1% of other values. */
#define BLOOM_BITS 12

/* With this share of its bits set it passes a third, and is abandoned. */
#define MAX_BLOOM_FILL 0.75

/* A bitmap this small stays in cache, however sparse it is. */
#define SMALL_BITMAP_WORDS (16384 / sizeof(uint64))

/* The list of pending values grows from 512 bytes to 512 kB. */
#define MIN_PENDING 64
#define MAX_PENDING 65536

/* When the values outnumber their estimate, expect this many times more. */
#define GROWTH 8

/* The most memory for copies of keys. */
#define MAX_RECORD_BYTES (1024 * 1024)

static void *
allocate(SjFilter *filter, uint64 nwords)
{
	Assert(nwords * sizeof(uint64) <= filter->memory->available);
	filter->memory->available -= nwords * sizeof(uint64);
	return MemoryContextAllocZero(filter->memory->context,
								  nwords * sizeof(uint64));
}

static void
release(SjFilter *filter, void *words, uint64 nwords)
{
	filter->memory->available += nwords * sizeof(uint64);
	if (words != NULL)
		pfree(words);
}

static void
release_pending(SjFilter *filter)
{
	release(filter, filter->pending, filter->capacity);
	filter->pending = NULL;
	filter->npending = filter->capacity = 0;
}

static void
drop_record(SjFilter *filter)
{
	release(filter, filter->record.data, filter->record.capacity);
	filter->record.data = NULL;
	filter->record.size = filter->record.capacity = 0;
	filter->record.incomplete = true;
}

/* Returns where to put so many more bytes, or NULL if the record is dropped. */
static char *
extend_record(SjFilter *filter, Size bytes)
{
	SjKeyRecord *record = &filter->record;
	Size needed = record->size + bytes;

	if (needed > record->capacity * sizeof(uint64))
	{
		int capacity = (int) (Min(needed, MAX_RECORD_BYTES) / 4 + MIN_PENDING);
		char *larger;

		if (needed > MAX_RECORD_BYTES ||
			capacity * sizeof(uint64) > filter->memory->available / 4)
		{
			drop_record(filter);
			return NULL;
		}
		larger = allocate(filter, capacity);
		if (record->data != NULL)
			memcpy(larger, record->data, record->size);
		release(filter, record->data, record->capacity);
		record->data = larger;
		record->capacity = capacity;
	}
	record->size = (int) needed;
	return record->data + needed - bytes;
}

/* An index would fetch a toasted key again for each comparison. */
void
sj_filter_record(SjFilter *filter, Datum value)
{
	char *place;

	if (filter->length == -1 && sj_is_toasted(value))
		drop_record(filter);
	else if ((place = extend_record(
				  filter, datumEstimateSpace(value, false, filter->by_value,
											 filter->length))) != NULL)
		datumSerialize(value, false, filter->by_value, filter->length, &place);
}

void
sj_filter_clear(SjFilter *filter)
{
	if (filter->uses != NULL)
		MemoryContextDelete(GetMemoryChunkContext(filter->uses));
	filter->uses = NULL;
	filter->generation++;
	drop_record(filter);
	filter->record.incomplete = false;
	release_pending(filter);
	release(filter, filter->bits.words, filter->bits.nwords);
	filter->bits = (SjBits){0};
	filter->nvalues = 0;
	filter->missed = false;
	sj_sample_clear(&filter->sample);
	filter->state = SJ_FILTER_COLLECTING;
}

/* Returns false, for the convenience of its callers. */
bool
sj_filter_abandon(SjFilter *filter)
{
	sj_filter_clear(filter);
	filter->state = SJ_FILTER_ABANDONED;
	filter->record.incomplete = true;
	return false;
}

/* A filter leaves a quarter of the free memory for those that come later. */
static uint64
affordable_words(Size available)
{
	return Min(available / 4 * 3, MaxAllocSize / 2) / sizeof(uint64);
}

static int64
greatest_covered(const SjBits *bitmap)
{
	return (int64) ((uint64) bitmap->least + (bitmap->nwords - 1) * 64 - 1);
}

/* Make the bitmap cover a range too, unless that is too sparse or too large. */
static bool
cover(SjFilter *filter, int64 least, int64 greatest, double nvalues)
{
	SjBits *bits = &filter->bits;
	Size available = filter->memory->available + bits->nwords * sizeof(uint64);
	uint64 nwords;
	uint64 below;

	least &= ~INT64CONST(63);
	if (bits->exact)
	{
		least = Min(least, bits->least);
		greatest = Max(greatest, greatest_covered(bits));
	}
	nwords = ((uint64) greatest - (uint64) least) / 64 + 2;
	if (nwords == bits->nwords)
		return true;
	if (nwords > affordable_words(available) ||
		(nwords > SMALL_BITMAP_WORDS &&
		 (double) nwords * 64 > nvalues * SJ_BITMAP_BITS_PER_VALUE))
		return false;

	if (!bits->exact)
	{
		*bits = (SjBits){true, least, nwords, allocate(filter, nwords)};
		return true;
	}

	below = ((uint64) bits->least - (uint64) least) / 64;
	filter->memory->available = available - nwords * sizeof(uint64);
	bits->words = repalloc(bits->words, nwords * sizeof(uint64));
	memmove(bits->words + below, bits->words, bits->nwords * sizeof(uint64));
	memset(bits->words, 0, below * sizeof(uint64));
	memset(bits->words + below + bits->nwords, 0,
		   (nwords - below - bits->nwords) * sizeof(uint64));
	bits->least = least;
	bits->nwords = nwords;
	return true;
}

static inline void
add_hash(SjBits *bloom, uint64 hash)
{
	*sj_bloom_word(bloom, hash) |= sj_bloom_mask(hash);
}

/* Add all that one set of bits holds to another, which has room for it. */
static void
add_bits(SjBits *to, const SjBits *from)
{
	Assert(from->exact || !to->exact);
	if (to->exact)
	{
		uint64 *words = sj_bitmap_word(to, from->least);

		for (uint64 i = 0; i < from->nwords - 1; i++)
			words[i] |= from->words[i];
	}
	else if (from->exact)
	{
		for (uint64 i = 0; i < from->nwords; i++)
		{
			CHECK_FOR_INTERRUPTS();
			for (uint64 word = from->words[i]; word != 0; word &= word - 1)
				add_hash(to, sj_mix((uint64) from->least + i * 64 +
									pg_rightmost_one_pos64(word)));
		}
	}
	else
	{
		for (uint64 i = 0; i < Max(to->nwords, from->nwords); i++)
			to->words[i & (to->nwords - 1)] |=
				from->words[i & (from->nwords - 1)];
	}
}

static bool
is_bloom(const SjFilter *filter)
{
	return filter->bits.words != NULL && !filter->bits.exact;
}

static bool
become_bloom(SjFilter *filter, double nvalues)
{
	SjBits bitmap = filter->bits;
	uint64 most = affordable_words(filter->memory->available);
	uint64 nwords;

	if (is_bloom(filter))
		return true;
	if (most == 0)
		return sj_filter_abandon(filter);

	nwords = (uint64) Min(nvalues * BLOOM_BITS / 64 + 1, (double) most);
	nwords = Min(pg_nextpower2_64(nwords), pg_prevpower2_64(most));
	filter->bits = (SjBits){false, 0, nwords, allocate(filter, nwords)};
	if (bitmap.exact)
		add_bits(&filter->bits, &bitmap);
	release(filter, bitmap.words, bitmap.nwords);
	return true;
}

/* Prepare for integers in a range; nvalues is how many there will be in all. */
static bool
admit_range(SjFilter *filter, int64 least, int64 greatest, double nvalues)
{
	SjKeyRecord *record = &filter->record;
	bool first = filter->bits.words == NULL;

	record->least = first ? least : Min(record->least, least);
	record->greatest = first ? greatest : Max(record->greatest, greatest);
	return (!is_bloom(filter) && cover(filter, least, greatest, nvalues)) ||
		   become_bloom(filter, nvalues);
}

static bool
admit_pending(SjFilter *filter, double nvalues)
{
	int64 least = PG_INT64_MAX;
	int64 greatest = PG_INT64_MIN;

	if (filter->key->kind != SJ_KIND_INTEGER)
		return become_bloom(filter, nvalues);
	if (filter->npending == 0)
		return filter->bits.words != NULL || admit_range(filter, 0, 0, 0);

	for (int i = 0; i < filter->npending; i++)
	{
		least = Min(least, filter->pending[i]);
		greatest = Max(greatest, filter->pending[i]);
	}
	return admit_range(filter, least, greatest, nvalues);
}

/* Move the pending values into the bits, or else abandon the filter. */
static bool
flush(SjFilter *filter, double nvalues)
{
	bool integers = filter->key->kind == SJ_KIND_INTEGER;
	SjBits bits;

	if (!admit_pending(filter, nvalues))
		return false;

	bits = filter->bits;
	for (int i = 0; i < filter->npending; i++)
	{
		int64 code = filter->pending[i];

		if (bits.exact)
			*sj_bitmap_word(&bits, code) |= UINT64CONST(1) << (code & 63);
		else
			add_hash(&bits, integers ? sj_mix(code) : (uint64) code);
	}
	filter->nvalues += filter->npending;
	filter->npending = 0;
	return true;
}

static double
likely_total(const SjFilter *filter)
{
	double so_far = (double) (filter->nvalues + filter->npending);

	return so_far < filter->expected ? filter->expected : so_far * GROWTH;
}

/* The list is full.  Returns false if the filter is abandoned. */
bool
sj_filter_make_room(SjFilter *filter)
{
	int capacity = Max(filter->capacity * 4, MIN_PENDING);
	int64 *larger;

	if (filter->state == SJ_FILTER_ABANDONED)
		return false;
	if (capacity > MAX_PENDING ||
		capacity * sizeof(int64) > filter->memory->available / 4)
		return filter->capacity > 0 ? flush(filter, likely_total(filter))
									: sj_filter_abandon(filter);

	larger = allocate(filter, capacity);
	if (filter->pending != NULL)
		memcpy(larger, filter->pending, filter->npending * sizeof(int64));
	release(filter, filter->pending, filter->capacity);
	filter->pending = larger;
	filter->capacity = capacity;
	return true;
}

static bool
is_too_full(const SjBits *bits)
{
	return !bits->exact &&
		   (double) pg_popcount((const char *) bits->words,
								(int) (bits->nwords * sizeof(uint64))) >
			   (double) bits->nwords * 64 * MAX_BLOOM_FILL;
}

/* All values have been added.  The filter is then ready, or abandoned. */
void
sj_filter_finish(SjFilter *filter)
{
	int all_pending = filter->nvalues == 0 ? filter->npending : 0;

	if (filter->state != SJ_FILTER_COLLECTING ||
		!flush(filter, (double) (filter->nvalues + filter->npending)))
		return;

	if (filter->lists_keys && filter->key->kind == SJ_KIND_INTEGER &&
		is_bloom(filter) && all_pending > 0)
		filter->npending = all_pending;
	else
		release_pending(filter);
	if (is_too_full(&filter->bits))
		sj_filter_abandon(filter);
	else
		filter->state = SJ_FILTER_READY;
}

Size
sj_filter_image_size(const SjFilter *filter)
{
	return offsetof(SjFilterImage, data) +
		   (filter->bits.nwords + filter->npending) * sizeof(uint64) +
		   filter->record.size;
}

void
sj_filter_write_image(const SjFilter *filter, SjFilterImage *image)
{
	uint64 nwords = filter->bits.nwords;

	image->state = filter->state;
	image->bits = filter->bits;
	image->bits.words = NULL;
	image->nvalues = filter->nvalues;
	image->npending = filter->npending;
	image->record = filter->record;
	image->record.data = NULL;
	if (filter->record.size > 0)
		memcpy(image->data + nwords + filter->npending, filter->record.data,
			   filter->record.size);
	if (nwords > 0)
		memcpy(image->data, filter->bits.words, nwords * sizeof(uint64));
	if (filter->npending > 0)
		memcpy(image->data + nwords, filter->pending,
			   filter->npending * sizeof(int64));
}

static SjBits
bits_of(SjFilterImage *image)
{
	SjBits bits = image->bits;

	bits.words = image->data;
	return bits;
}

static char *
record_of(SjFilterImage *image)
{
	return (char *) (image->data + image->bits.nwords + image->npending);
}

static void
merge_record(SjFilter *filter, SjFilterImage *image)
{
	char *place;

	if (image->record.incomplete)
		drop_record(filter);
	if (!filter->record.incomplete && image->record.size > 0 &&
		(place = extend_record(filter, image->record.size)) != NULL)
		memcpy(place, record_of(image), image->record.size);
}

/* Add the values that another process has collected for the same filter. */
void
sj_filter_merge_image(SjFilter *filter, SjFilterImage *image)
{
	SjBits bits = bits_of(image);

	Assert(filter->state != SJ_FILTER_READY);
	if (image->state == SJ_FILTER_ABANDONED)
		sj_filter_abandon(filter);
	if (filter->state == SJ_FILTER_ABANDONED)
		return;

	filter->nvalues += image->nvalues;
	if (filter->lists_keys)
		merge_record(filter, image);
	if (bits.nwords > 0 &&
		(filter->key->kind != SJ_KIND_INTEGER ||
		 admit_range(filter, image->record.least, image->record.greatest,
					 likely_total(filter))) &&
		(bits.exact || become_bloom(filter, likely_total(filter))))
		add_bits(&filter->bits, &bits);
	for (int i = 0; i < image->npending; i++)
		sj_filter_append(filter, (int64) image->data[bits.nwords + i]);
}

/* Make a filter read a ready image in place.  It must never be cleared. */
void
sj_filter_borrow_image(SjFilter *filter, SjFilterImage *image)
{
	Assert(image->state == SJ_FILTER_READY && filter->memory == NULL);
	filter->bits = bits_of(image);
	filter->nvalues = image->nvalues;
	filter->pending = (int64 *) image->data + image->bits.nwords;
	filter->npending = image->npending;
	filter->record = image->record;
	filter->record.data = record_of(image);
	filter->state = SJ_FILTER_READY;
}
