/*
 * packer.h
 *		Some columns of a row as a string of bytes, without padding.
 *
 * A bit for each column says whether it is NULL, and the other values follow.
 * Rows whose values are the same bit for bit give the same string.
 */
#ifndef SJ_RUNTIME_PACKER_H
#define SJ_RUNTIME_PACKER_H

#include "lib/stringinfo.h"

typedef struct SjPackedColumn
{
	int index; /* in the arrays of values and NULL flags */
	int16 length;
	bool by_value;
} SjPackedColumn;

typedef struct SjPacker
{
	int ncolumns;
	int bitmap_size;
	int fixed_size; /* of the bitmap and all by-value columns */
	bool is_simple; /* all are by-value, and the bitmap has one byte */
	SjPackedColumn *columns;
} SjPacker;

extern void sj_packer_init(SjPacker *packer, int max_columns);
extern void sj_packer_add(SjPacker *packer, int index, int16 length,
						  bool by_value);

extern int sj_pack(const SjPacker *packer, const Datum *values,
				   const bool *nulls, StringInfo out);
extern const char *sj_unpack(const SjPacker *packer, const char *data,
							 Datum *values, bool *nulls, MemoryContext scratch);
extern const char *sj_unpack_value(const SjPackedColumn *column,
								   const char *data, Datum *value,
								   MemoryContext scratch);

/* Write a by-value Datum at its own width, with no alignment. */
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

#endif /* SJ_RUNTIME_PACKER_H */
