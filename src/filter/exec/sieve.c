/*
 * sieve.c
 *		Testing the tuples of a heap page where they lie.
 *
 * The caller holds a pin on the page, which keeps its visible tuples in place.
 *
 * The loop mostly waits for memory.  It therefore avoids branches that depend
 * on the data, since each wrong guess throws away the loads that are under way.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/rel.h"

#include "common/compat.h"
#include "filter/exec/sieve.h"

typedef struct ColumnShape
{
	int16 length;  /* as attlen */
	int16 padding; /* its alignment, less one */
} ColumnShape;

/* How to find the key in a tuple. */
typedef struct SjColumnLayout
{
	/*
	 * How many columns of fixed width come before the key and any varlena, and
	 * where they end if none is NULL.
	 */
	int nfixed;
	uint32 fixed_end;

	/*
	 * For a key among the first eight columns with no varlena before it: its
	 * offset, by the first byte of the null bitmap.  Otherwise NULL.
	 */
	uint16 *offsets;

	ColumnShape attributes[FLEXIBLE_ARRAY_MEMBER]; /* up to the key */
} SjColumnLayout;

static inline uint32
align(uint32 offset, ColumnShape attribute)
{
	return (offset + attribute.padding) & ~(uint32) attribute.padding;
}

static TupleDesc
descriptor_of(const SjTarget *target)
{
	return RelationGetDescr(target->table);
}

/* Each column doubles the table.  In the first half, it is NULL. */
static uint16 *
tabulate_offsets(const ColumnShape *attributes, int key)
{
	uint16 *offsets = palloc0(sizeof(uint16) << key);

	for (int i = 0; i < key; i++)
	{
		for (int bits = 0; bits < 1 << i; bits++)
			offsets[1 << i | bits] =
				(uint16) (align(offsets[bits], attributes[i]) +
						  attributes[i].length);
	}
	for (int bits = 0; bits < 1 << key; bits++)
		offsets[bits] = (uint16) align(offsets[bits], attributes[key]);
	return offsets;
}

void
sj_sieve_init(SjTarget *target, Relation table)
{
	SjColumnLayout *layout = palloc0(offsetof(SjColumnLayout, attributes) +
									 target->column * sizeof(ColumnShape));
	ColumnShape *attributes = layout->attributes;
	int key = target->column - 1;

	target->table = table;
	for (int i = 0; i <= key; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor_of(target), i);

		attributes[i] =
			(ColumnShape){column->attlen,
						  (int16) (att_align_nominal(1, column->attalign) - 1)};
	}
	for (int i = 0; i < key && attributes[i].length > 0; i++)
	{
		layout->fixed_end =
			align(layout->fixed_end, attributes[i]) + attributes[i].length;
		layout->nfixed++;
	}
	if (layout->nfixed == key && key < BITS_PER_BYTE &&
		attributes[key].length > 0)
		layout->offsets = tabulate_offsets(attributes, key);
	target->layout = layout;
}

/* Is one of the first n columns NULL? */
static inline bool
has_null_among(HeapTupleHeader tuple, int n)
{
	int last_bits = (1 << n % 8) - 1;

	if (likely(!(tuple->t_infomask & HEAP_HASNULL)))
		return false;

	for (int i = 0; i < n / 8; i++)
	{
		if (tuple->t_bits[i] != 0xFF)
			return true;
	}
	return last_bits != 0 && (tuple->t_bits[n / 8] & last_bits) != last_bits;
}

/* Padding bytes are zero, and the first byte of a short varlena is not. */
static inline uint32
start_of(const char *data, uint32 offset, ColumnShape attribute)
{
	return attribute.length == -1 && VARATT_NOT_PAD_BYTE(data + offset)
			   ? offset
			   : align(offset, attribute);
}

/* Where the tuple's value of a column starts; NULL for a NULL. */
static inline const char *
find_column(HeapTupleHeader tuple, const SjColumnLayout *layout, int column)
{
	const ColumnShape *attributes = layout->attributes;
	const char *data = (const char *) tuple + tuple->t_hoff;
	bool has_nulls = has_null_among(tuple, column);
	uint32 offset = has_nulls ? 0 : layout->fixed_end;

	if (has_nulls && att_isnull(column - 1, tuple->t_bits))
		return NULL;

	for (int i = has_nulls ? 0 : layout->nfixed; i < column - 1; i++)
	{
		if (has_nulls && att_isnull(i, tuple->t_bits))
			continue;
		offset = start_of(data, offset, attributes[i]);
		offset =
			att_addlength_pointer(offset, attributes[i].length, data + offset);
	}
	return data + start_of(data, offset, attributes[column - 1]);
}

/* For a key of any type, also in a column that is newer than the tuple. */
static pg_noinline bool
tuple_passes(const SjTarget *target, HeapTupleHeader tuple)
{
	TupleDesc descriptor = descriptor_of(target);
	int column = target->column;
	bool isnull = false;
	Datum value = (Datum) 0;
	const char *key;

	if (HeapTupleHeaderGetNatts(tuple) < column)
		value = getmissingattr(descriptor, column, &isnull);
	else if ((key = find_column(tuple, target->layout, column)) == NULL)
		isnull = true;
	else
		value = fetchatt(TupleDescAttr(descriptor, column - 1), key);
	return sj_target_passes(target, value, isnull);
}

/* The kinds of key and filter that have a loop of their own. */
typedef enum KeyLoop
{
	LOOP_INT4_BITMAP,
	LOOP_INT4_BLOOM,
	LOOP_INT8_BITMAP,
	LOOP_INT8_BLOOM,
	LOOP_UUID,
	LOOP_BYTES,
	LOOP_OTHER
} KeyLoop;

static pg_attribute_always_inline bool
key_passes(const SjBits *bits, const char *key, KeyLoop loop)
{
	switch (loop)
	{
		case LOOP_INT4_BITMAP:
			return sj_bitmap_has(bits, *(const int32 *) key);
		case LOOP_INT4_BLOOM:
			return sj_bloom_has(bits, sj_mix((int64) * (const int32 *) key));
		case LOOP_INT8_BITMAP:
			return sj_bitmap_has(bits, *(const int64 *) key);
		case LOOP_INT8_BLOOM:
			return sj_bloom_has(bits, sj_mix(*(const int64 *) key));
		case LOOP_UUID:
			return sj_bloom_has(bits, sj_hash_bytes(key, UUID_LEN));
		default:
			return sj_bloom_has(bits, sj_hash_varlena(key));
	}
}

/*
 * Test a key whose offset is in the table, with no branch on NULLs.  In place
 * of a NULL key it reads the tuple's header, and ignores the answer.
 */
static pg_attribute_always_inline bool
tabulated_key_passes(const SjBits *bits, HeapTupleHeader tuple,
					 const uint16 *offsets, uint32 key_bit, KeyLoop loop)
{
	uint32 present =
		tuple->t_bits[0] | ((uint32) (tuple->t_infomask & HEAP_HASNULL) - 1);
	uint32 has_key = (present & key_bit) != 0;
	uint32 offset = tuple->t_hoff + offsets[present & (key_bit - 1)];

	StaticAssertStmt(HEAP_HASNULL == 1, "the flag less one must be a mask");
	return has_key &
		   key_passes(bits, (const char *) tuple + (offset & -has_key), loop);
}

/* A varlena without a short header may be toasted. */
static pg_attribute_always_inline bool
is_plain(const char *key, KeyLoop loop)
{
	return key != NULL && (loop != LOOP_BYTES ||
						   (VARATT_IS_SHORT(key) && !VARATT_IS_EXTERNAL(key)));
}

/* Inlined with constants, so that each kind of key gets its own code. */
static pg_attribute_always_inline int
sieve_loop(const SjTarget *target, const SjPageRows *rows, KeyLoop loop,
		   bool tabulated)
{
	const SjBits bits = target->filter->bits;
	const SjColumnLayout *layout = target->layout;
	const uint16 *table = layout->offsets;
	const SjPageRows at = *rows;
	int column = target->column;
	uint32 key_bit = tabulated ? 1U << (column - 1) : 0;
	int kept = 0;

	for (int i = 0; i < at.n; i++)
	{
		OffsetNumber offset = at.offsets[i];
		HeapTupleHeader tuple = (HeapTupleHeader) PageGetItem(
			at.page, PageGetItemId(at.page, offset));
		bool stored =
			loop != LOOP_OTHER && HeapTupleHeaderGetNatts(tuple) >= column;
		const char *key;

		sj_prefetch_for_later((char *) tuple->t_bits + at.ahead);
		at.offsets[kept] = offset;
		if (tabulated && likely(stored))
			kept += tabulated_key_passes(&bits, tuple, table, key_bit, loop);
		else if (likely(stored) &&
				 is_plain(key = find_column(tuple, layout, column), loop))
			kept += key_passes(&bits, key, loop);
		else
			kept += tuple_passes(target, tuple);
	}
	return kept;
}

static pg_attribute_always_inline int
sieve_fixed_width(const SjTarget *target, const SjPageRows *rows, KeyLoop loop)
{
	return target->layout->offsets != NULL &&
				   target->filter->key->nulls == SJ_NULL_MATCHES_NOTHING
			   ? sieve_loop(target, rows, loop, true)
			   : sieve_loop(target, rows, loop, false);
}

/* Move the tuples that may match to the front, and say how many there are. */
int
sj_sieve(const SjTarget *target, const SjPageRows *rows)
{
	SjKeyKind kind = target->filter->key->kind;
	bool exact = target->filter->bits.exact;

	if (kind == SJ_KIND_INTEGER && target->width == sizeof(int32))
		return exact ? sieve_fixed_width(target, rows, LOOP_INT4_BITMAP)
					 : sieve_fixed_width(target, rows, LOOP_INT4_BLOOM);
	if (kind == SJ_KIND_INTEGER && target->width == sizeof(int64))
		return exact ? sieve_fixed_width(target, rows, LOOP_INT8_BITMAP)
					 : sieve_fixed_width(target, rows, LOOP_INT8_BLOOM);
	if (kind == SJ_KIND_UUID)
		return sieve_fixed_width(target, rows, LOOP_UUID);
	if (kind == SJ_KIND_BYTES)
		return sieve_loop(target, rows, LOOP_BYTES, false);
	return sieve_loop(target, rows, LOOP_OTHER, false);
}
