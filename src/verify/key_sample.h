/*
 * key_sample.h
 *		Self-check: what a key filter carries, for its strikes to be tested.
 */
#ifndef SJ_VERIFY_KEY_SAMPLE_H
#define SJ_VERIFY_KEY_SAMPLE_H
#ifdef USE_ASSERT_CHECKING

#include "utils/datum.h"
#include "utils/memutils.h"

#include "runtime/hash_key.h"

#define SJ_SAMPLED_KEYS 32

typedef struct SjKeySample
{
	Datum keys[SJ_SAMPLED_KEYS]; /* the first that went into the filter */
	int nkeys;
	MemoryContext memory; /* of those that are passed by reference */

	struct PlanState *join; /* whose filter it is, or NULL */
	AttrNumber column;		/* of the rows that core's join hashes, or zero */
	uint64 strikes;
	uint64 work; /* spent on testing them */
} SjKeySample;

static inline void
sj_sample_key(SjKeySample *sample, const SjKey *key, SjSideId side, Datum value)
{
	Oid types[SJ_NUM_SIDES];
	MemoryContext old;

	if (sample->nkeys == SJ_SAMPLED_KEYS)
		return;
	if (key->kind == SJ_KIND_INTEGER)
	{
		sample->keys[sample->nkeys++] = value;
		return;
	}

	if (sample->memory == NULL)
		sample->memory = AllocSetContextCreate(
			MemoryContextGetParent(key->scratch), "pg_semijoin self-check",
			ALLOCSET_SMALL_SIZES);
	if (sample->nkeys == 0)
		MemoryContextReset(sample->memory);
	op_input_types(key->opno, &types[SJ_LEFT], &types[SJ_RIGHT]);
	old = MemoryContextSwitchTo(sample->memory);
	sample->keys[sample->nkeys++] =
		datumCopy(value, get_typbyval(types[side]), key->widths[side]);
	MemoryContextSwitchTo(old);
}

#define sj_sample_clear(sample) ((sample)->nkeys = 0)
#define sj_sample_set_join(sample, state, hashed_column)                       \
	((sample)->join = (state), (sample)->column = (hashed_column))

#else
#define sj_sample_key(sample, key, side, value) ((void) 0)
#define sj_sample_clear(sample) ((void) 0)
#define sj_sample_set_join(sample, state, hashed_column) ((void) 0)
#endif

#endif /* SJ_VERIFY_KEY_SAMPLE_H */
