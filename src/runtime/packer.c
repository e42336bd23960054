/*
 * packer.c
 *		Some columns of a row as a string of bytes, without padding.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/tupmacs.h"

#include "common/compat.h"
#include "runtime/packer.h"

void
sj_packer_init(SjPacker *packer, int max_columns)
{
	*packer =
		(SjPacker){.columns = palloc(max_columns * sizeof(SjPackedColumn))};
}

void
sj_packer_add(SjPacker *packer, int index, int16 length, bool by_value)
{
	if (packer->ncolumns % BITS_PER_BYTE == 0)
	{
		packer->bitmap_size++;
		packer->fixed_size++;
	}
	if (by_value)
		packer->fixed_size += length;
	packer->is_simple = by_value && packer->ncolumns < BITS_PER_BYTE &&
						(packer->is_simple || packer->ncolumns == 0);
	packer->columns[packer->ncolumns++] =
		(SjPackedColumn){index, length, by_value};
}

static inline void
reserve(StringInfo out, Size size)
{
	if (unlikely(out->len + size >= (Size) out->maxlen))
		enlargeStringInfo(out, (int) size);
}

/* A value that is stored out of line on disk stays there. */
static inline void
pack_by_reference(const SjPacker *packer, char *data, int length,
				  StringInfo out)
{
	bool in_memory = length == -1 && VARATT_IS_EXTERNAL(data) &&
					 !VARATT_IS_EXTERNAL_ONDISK(data);
	Size size = length;

	if (unlikely(in_memory))
		data = (char *) detoast_external_attr((struct varlena *) data);
	if (length < 0)
		size = length == -1 ? VARSIZE_ANY(data) : strlen(data) + 1;

	reserve(out, size + packer->fixed_size);
	memcpy(out->data + out->len, data, size);
	out->len += (int) size;
	if (unlikely(in_memory))
		pfree(data);
}

static pg_noinline int
pack_any_row(const SjPacker *packer, const Datum *values, const bool *nulls,
			 StringInfo out)
{
	int start = out->len;
	int last = start;

	reserve(out, packer->fixed_size);
	out->len += packer->bitmap_size;

	for (int i = 0; i < packer->ncolumns; i++)
	{
		const SjPackedColumn *column = &packer->columns[i];
		char *bits = &out->data[start + i / BITS_PER_BYTE];

		if (i % BITS_PER_BYTE == 0)
			*bits = 0;
		last = out->len;

		if (nulls[column->index])
			*bits = (char) (*bits | 1 << i % BITS_PER_BYTE);
		else if (column->by_value)
		{
			sj_write_value(out->data + last, values[column->index],
						   column->length);
			out->len = last + column->length;
		}
		else
			pack_by_reference(packer, DatumGetPointer(values[column->index]),
							  column->length, out);
	}
	return last;
}

/* Append a row.  Returns the offset at which its last column begins. */
int
sj_pack(const SjPacker *packer, const Datum *values, const bool *nulls,
		StringInfo out)
{
	const SjPackedColumn *columns = packer->columns;
	int ncolumns = packer->ncolumns;
	char *data = out->data;
	int end = out->len + 1;
	int last = end;
	int bitmap = 0;

	if (!packer->is_simple || out->len + packer->fixed_size >= out->maxlen)
		return pack_any_row(packer, values, nulls, out);

	for (int i = 0; i < ncolumns; i++)
	{
		SjPackedColumn column = columns[i];

		last = end;
		if (nulls[column.index])
			bitmap |= 1 << i;
		else
		{
			sj_write_value(data + end, values[column.index], column.length);
			end += column.length;
		}
	}
	data[out->len] = (char) bitmap;
	out->len = end;
	return last;
}

static inline const char *
unpack_value(const SjPackedColumn *column, const char *data, Datum *value,
			 MemoryContext scratch)
{
	Size size = column->length;
	varattrib_4b header;

	if (column->by_value)
	{
		*value = sj_read_value(data, column->length);
		return data + size;
	}

	*value = PointerGetDatum(data);
	if (column->length == -2)
		return data + strlen(data) + 1;
	if (column->length == -1)
	{
		if (VARATT_IS_1B(data))
			return data + VARSIZE_ANY(data);
		memcpy(&header, data, VARHDRSZ);
		size = VARSIZE_4B(&header);
	}
	if ((uintptr_t) data != MAXALIGN(data))
		*value = PointerGetDatum(
			memcpy(MemoryContextAlloc(scratch, size), data, size));
	return data + size;
}

/* One value that is not NULL.  Returns its end. */
const char *
sj_unpack_value(const SjPackedColumn *column, const char *data, Datum *value,
				MemoryContext scratch)
{
	return unpack_value(column, data, value, scratch);
}

static pg_noinline const char *
unpack_any_row(const SjPacker *packer, const char *data, Datum *values,
			   bool *nulls, MemoryContext scratch)
{
	const char *bitmap = data;

	data += packer->bitmap_size;
	for (int i = 0; i < packer->ncolumns; i++)
	{
		const SjPackedColumn *column = &packer->columns[i];
		bool isnull = (bitmap[i / BITS_PER_BYTE] >> i % BITS_PER_BYTE & 1) != 0;

		nulls[column->index] = isnull;
		if (!isnull)
			data = unpack_value(column, data, &values[column->index], scratch);
	}
	return data;
}

/*
 * Returns the end of the row.  A value points into the row, or into the scratch
 * memory if it has to be aligned.
 */
const char *
sj_unpack(const SjPacker *packer, const char *data, Datum *values, bool *nulls,
		  MemoryContext scratch)
{
	const SjPackedColumn *columns = packer->columns;
	int ncolumns = packer->ncolumns;

	if (!packer->is_simple || *data != 0)
		return unpack_any_row(packer, data, values, nulls, scratch);

	data++;
	for (int i = 0; i < ncolumns; i++)
	{
		SjPackedColumn column = columns[i];

		values[column.index] = sj_read_value(data, column.length);
		nulls[column.index] = false;
		data += column.length;
	}
	return data;
}
