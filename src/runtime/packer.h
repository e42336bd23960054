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

#endif /* SJ_RUNTIME_PACKER_H */
