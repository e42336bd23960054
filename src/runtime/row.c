/*
 * row.c
 *		A row of the join: as Datums (SjTuple), or packed (SjRow).
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/expandeddatum.h"
#include "utils/memutils.h"

#include "common/compat.h"
#include "runtime/row.h"

/* The size of each record of this layout if it is a narrow one, else zero. */
static Size
narrow_size(const SjTuple *layout)
{
	Size size = SJ_NARROW_HEADER;

	if (!layout->all_by_value || layout->ncolumns > SJ_MAX_NARROW_COLUMNS)
		return 0;
	for (int i = 0; i < layout->ncolumns; i++)
		size += layout->lengths[i];
	return size;
}

/* Describe a run of the slot's columns, which become the current row. */
void
sj_tuple_init(SjTuple *tuple, TupleTableSlot *slot, int first, int ncolumns)
{
	tuple->ncolumns = ncolumns;
	tuple->lengths = palloc(ncolumns * sizeof(int16));
	tuple->by_value = palloc(ncolumns * sizeof(bool));
	tuple->all_by_value = true;
	tuple->fixed_size = MAXALIGN(offsetof(SjRow, values) +
								 ncolumns * (sizeof(Datum) + sizeof(bool)));
	tuple->values = slot->tts_values + first;
	tuple->nulls = slot->tts_isnull + first;

	for (int i = 0; i < ncolumns; i++)
	{
		Form_pg_attribute attribute =
			TupleDescAttr(slot->tts_tupleDescriptor, first + i);

		tuple->lengths[i] = attribute->attlen;
		tuple->by_value[i] = attribute->attbyval;
		tuple->all_by_value &= attribute->attbyval;
	}
	tuple->narrow_size = narrow_size(tuple);
}

/* An expanded object lives elsewhere in memory and has to be flattened. */
static inline bool
is_expanded(const SjTuple *tuple, int column)
{
	return tuple->lengths[column] == -1 &&
		   VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(tuple->values[column]));
}

static inline Size
value_size(const SjTuple *tuple, int column)
{
	Datum value = tuple->values[column];

	if (is_expanded(tuple, column))
		return EOH_get_flat_size(DatumGetEOHP(value));
	if (tuple->lengths[column] == -1)
		return VARSIZE_ANY(DatumGetPointer(value));
	return datumGetSize(value, false, tuple->lengths[column]);
}

Size
sj_tuple_data_size(const SjTuple *tuple)
{
	Size size = 0;

	for (int i = 0; i < tuple->ncolumns; i++)
	{
		if (tuple->by_value[i] || tuple->nulls[i])
			continue;

		size += MAXALIGN(value_size(tuple, i));
		if (size > PG_INT32_MAX / 4 * 3)
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("row is too big for a semi join")));
	}
	return size;
}

void
sj_tuple_pack_data(const SjTuple *tuple, SjRow *row)
{
	Size offset = tuple->fixed_size;

	for (int i = 0; i < tuple->ncolumns; i++)
	{
		Size size;

		if (tuple->by_value[i])
			continue;
		if (tuple->nulls[i])
		{
			row->values[i] = 0;
			continue;
		}

		size = value_size(tuple, i);
		if (is_expanded(tuple, i))
			EOH_flatten_into(DatumGetEOHP(tuple->values[i]),
							 (char *) row + offset, size);
		else
			memcpy((char *) row + offset, DatumGetPointer(tuple->values[i]),
				   size);
		row->values[i] = (Datum) offset;
		offset += MAXALIGN(size);
	}
}
