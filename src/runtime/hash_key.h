/*
 * hash_key.h
 *		Hashing and comparing one key column.
 *
 * Operators that are known to compare bits get inline code.  Any other goes
 * through its own hash and equality functions, since equal values need not
 * have equal bytes.
 */
#ifndef SJ_RUNTIME_HASH_KEY_H
#define SJ_RUNTIME_HASH_KEY_H

#include "fmgr.h"
#include "utils/uuid.h"

#include "common/compat.h"
#include "nodes/hash_key.h"

typedef struct SjKey
{
	SjKeyKind kind;
	Oid opno;
	Oid collation;
	SjNullPolicy nulls;
	int columns[SJ_NUM_SIDES];
	int16 widths[SJ_NUM_SIDES]; /* of an integer */

	MemoryContext scratch; /* reset by the caller after each row */
	FmgrInfo hash[SJ_NUM_SIDES];
	FmgrInfo equal_within[SJ_NUM_SIDES];
	FmgrInfo equal_across;
} SjKey;

extern void sj_key_init(SjKey *key, Oid opno, Oid collation,
						MemoryContext scratch);
extern void sj_key_replace_equality(SjKey *key, Oid written, Oid left_type,
									Oid right_type);
extern uint64 sj_key_hash_slow(SjKey *key, SjSideId side, Datum value);
extern bool sj_key_equal_slow(SjKey *key, SjSideId a_side, Datum a,
							  SjSideId b_side, Datum b);

/* Spread each input bit over the whole word. */
static inline uint64
sj_mix(uint64 x)
{
	x = (x ^ (x >> 32)) * UINT64CONST(0x9E3779B97F4A7C15);
	x = (x ^ (x >> 29)) * UINT64CONST(0xD6E8FEB86659FD93);
	return x ^ (x >> 32);
}

static inline uint64
sj_hash_bytes(const char *data, Size length)
{
	uint64 hash = length;
	uint64 word = 0;

	if (length < sizeof(word))
	{
		for (Size i = 0; i < length; i++)
			word = word << 8 | (unsigned char) data[i];
		return sj_mix(word << 8 | length);
	}

	/* The last word overlaps the one before it, so there is no tail. */
	for (Size i = 0; i + sizeof(word) < length; i += sizeof(word))
	{
		memcpy(&word, data + i, sizeof(word));
		hash = sj_mix(hash ^ word);
	}
	memcpy(&word, data + length - sizeof(word), sizeof(word));
	return sj_mix(hash ^ word);
}

static inline int64
sj_integer(Datum value, int width)
{
	if (width == sizeof(int32))
		return DatumGetInt32(value);
	return width == sizeof(int64) ? DatumGetInt64(value) : DatumGetInt16(value);
}

/* Is this varlena compressed or stored out of line? */
static inline bool
sj_is_toasted(Datum value)
{
	const char *pointer = DatumGetPointer(value);

	return VARATT_IS_EXTERNAL(pointer) || VARATT_IS_COMPRESSED(pointer);
}

static inline uint64
sj_hash_varlena(const void *pointer)
{
	return sj_hash_bytes(VARDATA_ANY(pointer), VARSIZE_ANY_EXHDR(pointer));
}

static inline bool
sj_varlenas_equal(const void *a, const void *b)
{
	Size length = VARSIZE_ANY_EXHDR(a);

	return length == VARSIZE_ANY_EXHDR(b) &&
		   memcmp(VARDATA_ANY(a), VARDATA_ANY(b), length) == 0;
}

static inline uint64
sj_key_hash(SjKey *key, SjSideId side, Datum value)
{
	if (key->kind == SJ_KIND_INTEGER)
		return sj_mix(sj_integer(value, key->widths[side]));
	if (key->kind == SJ_KIND_UUID)
		return sj_hash_bytes(DatumGetPointer(value), UUID_LEN);
	if (key->kind == SJ_KIND_BYTES && !sj_is_toasted(value))
		return sj_hash_varlena(DatumGetPointer(value));
	return sj_key_hash_slow(key, side, value);
}

static inline bool
sj_key_equal(SjKey *key, SjSideId a_side, Datum a, SjSideId b_side, Datum b)
{
	if (key->kind == SJ_KIND_INTEGER)
		return sj_integer(a, key->widths[a_side]) ==
			   sj_integer(b, key->widths[b_side]);
	if (key->kind == SJ_KIND_UUID)
		return memcmp(DatumGetPointer(a), DatumGetPointer(b), UUID_LEN) == 0;
	if (key->kind == SJ_KIND_BYTES && !sj_is_toasted(a) && !sj_is_toasted(b))
		return sj_varlenas_equal(DatumGetPointer(a), DatumGetPointer(b));
	return sj_key_equal_slow(key, a_side, a, b_side, b);
}

/* Do two values match of which at least one is NULL? */
static inline bool
sj_key_nulls_match(const SjKey *key, bool a_isnull, bool b_isnull)
{
	Assert(a_isnull || b_isnull);
	return key->nulls == SJ_NULL_MATCHES_ALL ||
		   (key->nulls == SJ_NULL_MATCHES_NULL && a_isnull == b_isnull);
}

#endif /* SJ_RUNTIME_HASH_KEY_H */
