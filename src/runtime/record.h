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

#include "runtime/packer.h"
#include "runtime/row.h"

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
