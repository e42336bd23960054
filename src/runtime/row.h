/*
 * row.h
 *		A row of the join: as Datums (SjTuple), or packed (SjRow).
 *
 * A packed row holds no pointers, so the same bytes can serve in the key table,
 * in a temporary file and in shared memory.  Any column can be read without
 * looking at the others.
 */
#ifndef SJ_RUNTIME_ROW_H
#define SJ_RUNTIME_ROW_H

#include "executor/tuptable.h"

/* A narrow record begins with its hash and a byte of NULL flags. */
#define SJ_MAX_NARROW_COLUMNS BITS_PER_BYTE
#define SJ_NARROW_HEADER (sizeof(uint32) + sizeof(uint8))

/* The layout of one side's rows, and its current row. */
typedef struct SjTuple
{
	int ncolumns;
	int16 *lengths;
	bool *by_value;
	bool all_by_value;
	Size fixed_size;  /* of a packed row, up to its by-reference data */
	Size narrow_size; /* see record.h */

	Datum *values;
	bool *nulls;
} SjTuple;

/*
 * After the values come a NULL flag per column and then the by-reference data,
 * for which the value is an offset from the start of the row.
 */
typedef struct SjRow
{
	uint32 size;
	uint32 hash;
	Datum values[FLEXIBLE_ARRAY_MEMBER];
} SjRow;

extern void sj_tuple_init(SjTuple *tuple, TupleTableSlot *slot, int first,
						  int ncolumns);
extern Size sj_tuple_data_size(const SjTuple *tuple);
extern void sj_tuple_pack_data(const SjTuple *tuple, SjRow *row);

static inline bool *
sj_row_nulls(const SjTuple *layout, const SjRow *row)
{
	return (bool *) (row->values + layout->ncolumns);
}

static inline Datum
sj_row_value(const SjTuple *layout, const SjRow *row, int column)
{
	if (layout->by_value[column])
		return row->values[column];
	return PointerGetDatum((const char *) row + row->values[column]);
}

/* Make some of a slot's columns the current row. */
static inline void
sj_tuple_fill(SjTuple *tuple, const TupleTableSlot *slot, const int *sources)
{
	/* In locals, or each store would make the compiler load them again. */
	const Datum *from_values = slot->tts_values;
	const bool *from_nulls = slot->tts_isnull;
	Datum *values = tuple->values;
	bool *nulls = tuple->nulls;

	for (int i = 0, count = tuple->ncolumns; i < count; i++)
	{
		int source = sources[i];

		values[i] = from_values[source];
		nulls[i] = from_nulls[source];
	}
}

/* The size of the current row when packed; a multiple of MAXALIGN. */
static inline Size
sj_tuple_size(const SjTuple *tuple)
{
	if (tuple->all_by_value)
		return tuple->fixed_size;
	return tuple->fixed_size + sj_tuple_data_size(tuple);
}

static inline void
sj_tuple_pack(const SjTuple *tuple, SjRow *row, Size size, uint32 hash)
{
	bool *nulls = sj_row_nulls(tuple, row);

	row->size = (uint32) size;
	row->hash = hash;
	for (int i = 0; i < tuple->ncolumns; i++)
	{
		row->values[i] = tuple->values[i];
		nulls[i] = tuple->nulls[i];
	}
	if (!tuple->all_by_value)
		sj_tuple_pack_data(tuple, row);
}

/* Make a packed row the current one.  The values point into it. */
static inline void
sj_tuple_unpack(SjTuple *tuple, const SjRow *row)
{
	const bool *nulls = sj_row_nulls(tuple, row);

	for (int i = 0; i < tuple->ncolumns; i++)
	{
		tuple->values[i] = sj_row_value(tuple, row, i);
		tuple->nulls[i] = nulls[i];
	}
}

#endif /* SJ_RUNTIME_ROW_H */
