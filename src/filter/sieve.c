/*
 * sieve.c
 *		Testing the tuples of a heap page where they lie.
 *
 * The caller holds a pin on the page, which keeps its visible tuples in place.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/rel.h"

#include "filter/sieve.h"

typedef struct SjAttribute
{
	int16 length;  /* as attlen */
	int16 padding; /* its alignment, less one */
} SjAttribute;

/* How to find the key in a tuple. */
typedef struct SjColumnLayout
{
	int offset; /* where no NULL comes before it, or -1 if that varies too */
	SjAttribute attributes[FLEXIBLE_ARRAY_MEMBER]; /* up to the key */
} SjColumnLayout;

static inline uint32
align(uint32 offset, SjAttribute attribute)
{
	return (offset + attribute.padding) & ~(uint32) attribute.padding;
}

static TupleDesc
descriptor_of(const SjTarget *target)
{
	return RelationGetDescr(((ScanState *) target->node)->ss_currentRelation);
}

void
sj_sieve_init(SjTarget *target)
{
	SjColumnLayout *layout = palloc(offsetof(SjColumnLayout, attributes) +
									target->column * sizeof(SjAttribute));
	int offset = 0;

	for (int i = 0; i < target->column; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor_of(target), i);
		SjAttribute attribute = {
			column->attlen,
			(int16) (att_align_nominal(1, column->attalign) - 1)};

		layout->attributes[i] = attribute;

		/* A varlena with a short header is not aligned. */
		if (offset >= 0 && attribute.length > 0)
			offset = (int) align(offset, attribute);
		layout->offset = offset;
		offset = offset >= 0 && attribute.length > 0 ? offset + attribute.length
													 : -1;
	}
	target->layout = layout;
}

/* Is the column present, with no NULL in or before it? */
static inline bool
is_at_offset(HeapTupleHeader tuple, int column)
{
	int last_bits = (1 << column % 8) - 1;

	if (unlikely(HeapTupleHeaderGetNatts(tuple) < column))
		return false;
	if (likely(!(tuple->t_infomask & HEAP_HASNULL)))
		return true;

	for (int i = 0; i < column / 8; i++)
	{
		if (tuple->t_bits[i] != 0xFF)
			return false;
	}
	return last_bits == 0 ||
		   (tuple->t_bits[column / 8] & last_bits) == last_bits;
}

/* Padding bytes are zero, and the first byte of a short varlena is not. */
static inline uint32
start_of(const char *data, uint32 offset, SjAttribute attribute)
{
	return attribute.length == -1 && VARATT_NOT_PAD_BYTE(data + offset)
			   ? offset
			   : align(offset, attribute);
}

/* Step over the columns before one that is present and not NULL. */
static inline const char *
find_column(HeapTupleHeader tuple, const SjAttribute *attributes, int column)
{
	const char *data = (const char *) tuple + tuple->t_hoff;
	bool has_nulls = tuple->t_infomask & HEAP_HASNULL;
	uint32 offset = 0;

	for (int i = 0; i < column - 1; i++)
	{
		if (has_nulls && att_isnull(i, tuple->t_bits))
			continue;
		offset = start_of(data, offset, attributes[i]);
		offset =
			att_addlength_pointer(offset, attributes[i].length, data + offset);
	}
	return data + start_of(data, offset, attributes[column - 1]);
}

/* For a key of any type, also one that an older row has only as a default. */
static pg_noinline bool
tuple_passes(const SjTarget *target, HeapTupleHeader tuple)
{
	TupleDesc descriptor = descriptor_of(target);
	int column = target->column;
	bool isnull = false;
	Datum value = (Datum) 0;

	if (HeapTupleHeaderGetNatts(tuple) < column)
		value = getmissingattr(descriptor, column, &isnull);
	else if ((tuple->t_infomask & HEAP_HASNULL) &&
			 att_isnull(column - 1, tuple->t_bits))
		isnull = true;
	else
		value =
			fetchatt(TupleDescAttr(descriptor, column - 1),
					 find_column(tuple, target->layout->attributes, column));
	return sj_target_passes(target, value, isnull);
}

typedef enum SjLoop
{
	LOOP_INT4_BITMAP,
	LOOP_INT4_BLOOM,
	LOOP_INT8_BITMAP,
	LOOP_INT8_BLOOM,
	LOOP_UUID,
	LOOP_BYTES,
	LOOP_OTHER
} SjLoop;

static pg_attribute_always_inline bool
key_passes(const SjBits *bits, const char *key, SjLoop loop)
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

/* Inlined with a constant loop, so that each kind of key gets its own code. */
static pg_attribute_always_inline int
sieve_loop(const SjTarget *target, Page page, OffsetNumber *offsets, int n,
		   SjLoop loop)
{
	const SjBits bits = target->filter->bits;
	const SjColumnLayout *layout = target->layout;
	int column = target->column;
	int position = layout->offset;
	int kept = 0;

	for (int i = 0; i < n; i++)
	{
		OffsetNumber offset = offsets[i];
		HeapTupleHeader tuple =
			(HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
		const char *key = NULL;

		if (loop != LOOP_OTHER && likely(is_at_offset(tuple, column)))
			key = position >= 0
					  ? (const char *) tuple + tuple->t_hoff + position
					  : find_column(tuple, layout->attributes, column);

		/* A varlena without a short header may be padded, or toasted. */
		if (loop == LOOP_BYTES && key != NULL &&
			(!VARATT_IS_SHORT(key) || VARATT_IS_EXTERNAL(key)))
			key = NULL;

		offsets[kept] = offset;
		kept += likely(key != NULL) ? key_passes(&bits, key, loop)
									: tuple_passes(target, tuple);
	}
	return kept;
}

/* Move the tuples that may match to the front, and say how many there are. */
int
sj_sieve(const SjTarget *target, Page page, OffsetNumber *offsets, int n)
{
	SjKeyKind kind = target->filter->key->kind;
	bool exact = target->filter->bits.exact;

	if (kind == SJ_KIND_INTEGER && target->width == sizeof(int32))
		return exact ? sieve_loop(target, page, offsets, n, LOOP_INT4_BITMAP)
					 : sieve_loop(target, page, offsets, n, LOOP_INT4_BLOOM);
	if (kind == SJ_KIND_INTEGER && target->width == sizeof(int64))
		return exact ? sieve_loop(target, page, offsets, n, LOOP_INT8_BITMAP)
					 : sieve_loop(target, page, offsets, n, LOOP_INT8_BLOOM);
	if (kind == SJ_KIND_UUID)
		return sieve_loop(target, page, offsets, n, LOOP_UUID);
	if (kind == SJ_KIND_BYTES)
		return sieve_loop(target, page, offsets, n, LOOP_BYTES);
	return sieve_loop(target, page, offsets, n, LOOP_OTHER);
}
