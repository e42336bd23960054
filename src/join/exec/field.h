/*
 * field.h
 *		Ordering plain values, the bounds of ranges and the ends of periods.
 *
 * A field is the value by which a right row is ranked, such as r.v or the lower
 * bound of r.during.  Every kind becomes an SjPoint on one line, with NULLs,
 * missing bounds and empty ranges beyond all values, so that one comparison
 * serves.
 */
#ifndef SJ_JOIN_EXEC_FIELD_H
#define SJ_JOIN_EXEC_FIELD_H

#include "utils/sortsupport.h"
#include "utils/typcache.h"

#include "nodes/summary.h"
#include "runtime/row.h"

/* How far beyond all values a point lies.  Its sign gives the direction. */
#define SJ_UNBOUNDED 1
#define SJ_EMPTY_RANGE 2
#define SJ_NULL_POINT 3

typedef struct SjPoint
{
	Datum value; /* an integer is widened to the whole Datum */
	int32 beyond;
	int32 nudge; /* just after the value if 1, just before it if -1 */
} SjPoint;

typedef struct SjField
{
	SjFieldKind kind;
	int column;
	int second_column;
	bool greatest;
	bool null_passes;
	int null_position; /* SJ_NULL_POINT, with a sign */
	int width;		   /* if the values are integers; else zero */
	TypeCacheEntry *range;
	SortSupport order; /* ascending */
} SjField;

extern void sj_field_init(SjField *field, const SjFieldSpec *spec);
extern SjPoint sj_compound_point(const SjField *field, NullableDatum first,
								 NullableDatum second);

static inline SjPoint
sj_value_point(const SjField *field, Datum value, bool isnull)
{
	if (isnull)
		return (SjPoint){.beyond = field->null_position};
	if (field->width == sizeof(int32))
		value = (Datum) (intptr_t) DatumGetInt32(value);
	else if (field->width == sizeof(int16))
		value = (Datum) (intptr_t) DatumGetInt16(value);
	return (SjPoint){.value = value};
}

/* The field of a side's current row.  This may allocate. */
static inline SjPoint
sj_tuple_point(const SjField *field, const SjTuple *tuple)
{
	int a = field->column;
	int b = field->second_column;

	if (field->kind == SJ_TAKE_VALUE)
		return sj_value_point(field, tuple->values[a], tuple->nulls[a]);
	return sj_compound_point(
		field, (NullableDatum){tuple->values[a], tuple->nulls[a]},
		(NullableDatum){tuple->values[b], tuple->nulls[b]});
}

/* Likewise of a packed row. */
static inline SjPoint
sj_row_point(const SjField *field, const SjTuple *layout, const SjRow *row)
{
	const bool *nulls = sj_row_nulls(layout, row);
	int a = field->column;
	int b = field->second_column;

	if (field->kind == SJ_TAKE_VALUE)
		return sj_value_point(field, sj_row_value(layout, row, a), nulls[a]);
	return sj_compound_point(
		field, (NullableDatum){sj_row_value(layout, row, a), nulls[a]},
		(NullableDatum){sj_row_value(layout, row, b), nulls[b]});
}

static inline bool
sj_point_is_null(SjPoint point)
{
	return abs(point.beyond) == SJ_NULL_POINT;
}

/* Negative, zero or positive as a lies before, at or after b. */
static inline int
sj_compare_points(const SjField *field, SjPoint a, SjPoint b)
{
	int order;

	if ((a.beyond | b.beyond) != 0)
		return a.beyond - b.beyond;
	if (field->width > 0)
		order = ((intptr_t) a.value > (intptr_t) b.value) -
				((intptr_t) a.value < (intptr_t) b.value);
	else
		order =
			ApplySortComparator(a.value, false, b.value, false, field->order);
	return order != 0 ? order : a.nudge - b.nudge;
}

/* Positive if a is likelier to pass than b: greater, for "r.v > x". */
static inline int
sj_compare_merit(const SjField *field, SjPoint a, SjPoint b)
{
	int order = sj_compare_points(field, a, b);

	return field->greatest ? order : (order < 0) - (order > 0);
}

#endif /* SJ_JOIN_EXEC_FIELD_H */
