/*
 * record.h
 *		The bytes of a row in a store.
 *
 * Most of the time that spilling takes goes by the bytes written.  So a row of
 * a few by-value columns is stored with no padding: its hash, a byte of NULL
 * flags, and each value at its own width.  Any other is stored as a packed row,
 * whose by-reference values can be used where they lie.
 */
#ifndef SJ_RUNTIME_RECORD_H
#define SJ_RUNTIME_RECORD_H

#include "runtime/row.h"

static inline void
sj_write_value(char *to, Datum value, int length)
{
	if (length == sizeof(int32))
		memcpy(to, &(int32){DatumGetInt32(value)}, sizeof(int32));
	else if (length == sizeof(Datum))
		memcpy(to, &value, sizeof(Datum));
	else if (length == sizeof(int16))
		memcpy(to, &(int16){DatumGetInt16(value)}, sizeof(int16));
	else
		*to = DatumGetChar(value);
}

/* The same Datum that reading the value from a table would give. */
static inline Datum
sj_read_value(const char *from, int length)
{
	Datum datum;
	int32 word;
	int16 half;

	if (length == sizeof(int32))
		return Int32GetDatum(*(int32 *) memcpy(&word, from, sizeof(word)));
	if (length == sizeof(Datum))
		return *(Datum *) memcpy(&datum, from, sizeof(datum));
	if (length == sizeof(int16))
		return Int16GetDatum(*(int16 *) memcpy(&half, from, sizeof(half)));
	return CharGetDatum(*from);
}

/* Write the current row, given its narrow size or else its packed one. */
static inline void
sj_record_write(const SjTuple *tuple, char *record, Size size, uint32 hash)
{
	const SjTuple row = *tuple; /* a copy, which no store can alias */
	char *to = record + SJ_NARROW_HEADER;
	uint8 nulls = 0;

	if (tuple->narrow_size == 0)
	{
		sj_tuple_pack(tuple, (SjRow *) record, size, hash);
		return;
	}

	for (int i = 0; i < row.ncolumns; i++)
	{
		int length = row.lengths[i];

		nulls |= row.nulls[i] << i;
		sj_write_value(to, row.values[i], length);
		to += length;
	}
	memcpy(record, &hash, sizeof(hash));
	record[sizeof(hash)] = (char) nulls;
}

/* Make a record the current row.  Returns where the next record starts. */
static inline const char *
sj_record_read(SjTuple *tuple, const char *record, uint32 *hash)
{
	const SjTuple row = *tuple;
	const char *from = record + SJ_NARROW_HEADER;
	uint8 nulls;

	if (tuple->narrow_size == 0)
	{
		const SjRow *packed = (const SjRow *) record;

		sj_tuple_unpack(tuple, packed);
		*hash = packed->hash;
		return record + packed->size;
	}

	memcpy(hash, record, sizeof(*hash));
	nulls = (uint8) record[sizeof(*hash)];
	for (int i = 0; i < row.ncolumns; i++)
	{
		int length = row.lengths[i];

		row.nulls[i] = (nulls >> i & 1) != 0;
		row.values[i] = sj_read_value(from, length);
		from += length;
	}
	return from;
}

#endif /* SJ_RUNTIME_RECORD_H */
