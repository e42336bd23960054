/*
 * key_list.c
 *		A ready filter's keys themselves, for a target that uses them.
 *
 * Most filters only ever test rows, so the list is made when it is first asked
 * for: from a bitmap, or else from what key_filter.c has kept.
 */
#include "postgres.h"

#include "lib/qunique.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/datum.h"

#include "filter/exec/key_list.h"

/* Call before the first key is added. */
void
sj_filter_list_keys(SjFilter *filter)
{
	Oid types[SJ_NUM_SIDES];

	op_input_types(filter->key->opno, &types[SJ_LEFT], &types[SJ_RIGHT]);
	get_typlenbyval(types[filter->built_from], &filter->length,
					&filter->by_value);
	filter->lists_keys = true;
}

static int64
count_keys(const SjFilter *filter)
{
	if (filter->bits.exact)
		return (int64) pg_popcount(
			(const char *) filter->bits.words,
			(int) (filter->bits.nwords * sizeof(uint64)));
	if (filter->key->kind == SJ_KIND_INTEGER)
		return filter->npending > 0 ? filter->npending : -1;
	return filter->record.incomplete ? -1 : (int64) filter->nvalues;
}

SjKeyUses *
sj_key_uses(const SjTarget *target)
{
	SjFilter *filter = target->filter;

	Assert(filter->state == SJ_FILTER_READY);
	if (filter->uses == NULL)
	{
		filter->uses = MemoryContextAllocZero(
			AllocSetContextCreate(target->node->state->es_query_cxt,
								  "pg_semijoin keys", ALLOCSET_SMALL_SIZES),
			sizeof(SjKeyUses));
		filter->uses->count = count_keys(filter);
	}
	return filter->uses;
}

static int
compare_integers(const void *a, const void *b)
{
	int64 x = DatumGetInt64(*(const Datum *) a);
	int64 y = DatumGetInt64(*(const Datum *) b);

	return (x > y) - (x < y);
}

/* Any order will do that brings copies together. */
static int
compare_images(const void *a, const void *b, void *arg)
{
	const SjFilter *filter = arg;
	Datum x = *(const Datum *) a;
	Datum y = *(const Datum *) b;
	Size sizes[2];

	CHECK_FOR_INTERRUPTS();
	if (filter->by_value || filter->key->kind == SJ_KIND_INTEGER)
		return compare_integers(a, b);
	sizes[0] = datumGetSize(x, false, filter->length);
	sizes[1] = datumGetSize(y, false, filter->length);
	if (sizes[0] != sizes[1])
		return sizes[0] < sizes[1] ? -1 : 1;
	return memcmp(DatumGetPointer(x), DatumGetPointer(y), sizes[0]);
}

static void
list_bitmap(const SjBits *bits, SjKeyValues *keys)
{
	for (uint64 i = 0; i < bits->nwords; i++)
	{
		CHECK_FOR_INTERRUPTS();
		for (uint64 word = bits->words[i]; word != 0; word &= word - 1)
			keys->values[keys->count++] =
				Int64GetDatum((int64) ((uint64) bits->least + i * 64 +
									   pg_rightmost_one_pos64(word)));
	}
}

static void
list_recorded(SjFilter *filter, SjKeyValues *keys)
{
	char *next = filter->record.data;
	bool isnull;

	for (; keys->count < filter->uses->count; keys->count++)
		keys->values[keys->count] =
			filter->key->kind == SJ_KIND_INTEGER
				? Int64GetDatum(filter->pending[keys->count])
				: datumRestore(&next, &isnull);
	qsort_arg(keys->values, keys->count, sizeof(Datum), compare_images, filter);
	keys->count = (int64) qunique_arg(keys->values, keys->count, sizeof(Datum),
									  compare_images, filter);
}

/* The nearest value that an integer column can hold. */
static int64
clamp(int64 value, int width)
{
	int64 most = PG_INT64_MAX >> (64 - BITS_PER_BYTE * width);

	return Max(Min(value, most), -most - 1);
}

static bool
fits(Datum key, int width)
{
	return clamp(DatumGetInt64(key), width) == DatumGetInt64(key);
}

/*
 * The keys as values of the target's column.  Returns false if they are not
 * known, or too many.
 */
bool
sj_target_keys(const SjTarget *target, double most, SjKeyValues *keys)
{
	SjFilter *filter = target->filter;
	SjKeyUses *uses = sj_key_uses(target);

	if (uses->count < 0 || (double) uses->count > most ||
		uses->count * sizeof(Datum) > Min((Size) work_mem * 512, MaxAllocSize))
		return false;

	if (uses->keys.values == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(GetMemoryChunkContext(uses));

		uses->keys.values = palloc(uses->count * sizeof(Datum));
		if (filter->bits.exact)
			list_bitmap(&filter->bits, &uses->keys);
		else
			list_recorded(filter, &uses->keys);
		MemoryContextSwitchTo(old);
	}

	*keys = uses->keys;
	if (filter->key->kind != SJ_KIND_INTEGER)
		return true;
	for (; keys->count > 0 && !fits(keys->values[0], target->width);
		 keys->count--)
		keys->values++;
	while (keys->count > 0 &&
		   !fits(keys->values[keys->count - 1], target->width))
		keys->count--;
	return true;
}

/* Returns false unless the keys are integers in the order of their type. */
bool
sj_target_range(const SjTarget *target, Datum *least, Datum *greatest)
{
	const SjKeyRecord *record = &target->filter->record;

	if (!target->use->ordered)
		return false;
	*least = Int64GetDatum(clamp(record->least, target->width));
	*greatest = Int64GetDatum(clamp(record->greatest, target->width));
	return true;
}
