/*
 * field.c
 *		Ordering plain values, the bounds of ranges and the ends of periods.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rangetypes.h"

#include "common/compat.h"
#include "join/exec/field.h"

/* The width of a comparator's second argument if it compares integers. */
static int
integer_width(Oid comparator)
{
	switch (comparator)
	{
		case F_BTINT2CMP:
		case F_BTINT42CMP:
			return sizeof(int16);
		case F_BTINT4CMP:
		case F_BTINT24CMP:
		case F_DATE_CMP:
			return sizeof(int32);
#if SIZEOF_DATUM == 8
		case F_BTINT82CMP:
			return sizeof(int16);
		case F_BTINT84CMP:
			return sizeof(int32);
		case F_BTINT8CMP:
		case F_BTINT28CMP:
		case F_BTINT48CMP:
		case F_TIME_CMP:
		case F_TIMESTAMP_CMP:
		case F_TIMESTAMPTZ_CMP:
			return sizeof(int64);
#endif
		default:
			return 0;
	}
}

/*
 * For the left field of a search, the comparator is a cross-type one that takes
 * a right value and a left one.  As in a Sort, it needs no EXECUTE privilege.
 */
void
sj_field_init(SjField *field, const SjFieldSpec *spec)
{
	*field = (SjField){
		.kind = spec->kind,
		.column = spec->column,
		.second_column = spec->second_column,
		.greatest = spec->greatest,
		.null_passes = spec->null_passes,
		.width = integer_width(spec->comparator),
	};
	field->null_position =
		field->greatest == field->null_passes ? SJ_NULL_POINT : -SJ_NULL_POINT;
	if (OidIsValid(spec->range_type))
		field->range =
			lookup_type_cache(spec->range_type, TYPECACHE_RANGE_INFO);
	if (field->width > 0)
		return;

	field->order = palloc0(sizeof(SortSupportData));
	field->order->ssup_cxt = CurrentMemoryContext;
	field->order->ssup_collation = spec->collation;
	if (OidIsValid(spec->less_operator))
		PrepareSortSupportFromOrderingOp(spec->less_operator, field->order);
	else
		PrepareSortSupportComparisonShim(spec->comparator, field->order);
}

/*
 * An exclusive bound lies just inside its value.  An empty range starts after
 * everything and ends before everything, so that it overlaps no range and is
 * contained in all.
 */
static SjPoint
bound_point(const SjField *field, Datum range)
{
	bool is_lower = field->kind == SJ_TAKE_LOWER_BOUND;
	int inwards = is_lower ? 1 : -1;
	RangeBound lower;
	RangeBound upper;
	const RangeBound *bound = is_lower ? &lower : &upper;
	SjPoint point;
	bool empty;

	range_deserialize(field->range, DatumGetRangeTypeP(range), &lower, &upper,
					  &empty);
	if (empty)
		return (SjPoint){.beyond = inwards * SJ_EMPTY_RANGE};
	if (bound->infinite)
		return (SjPoint){.beyond = -inwards * SJ_UNBOUNDED};

	point = sj_value_point(field, bound->val, false);
	point.nudge = bound->inclusive ? 0 : inwards;
	return point;
}

/*
 * With the ends chosen here, OVERLAPS is true exactly when each period starts
 * before the other ends.  Reversed ends are swapped.  An instant ends just
 * after its start, as it overlaps a period that starts with it.  A period with
 * one NULL end ends at its start: it overlaps only those that surround it.
 */
static SjPoint
period_point(const SjField *field, NullableDatum first, NullableDatum second)
{
	SjPoint a = sj_value_point(field, first.value, first.isnull);
	SjPoint b = sj_value_point(field, second.value, second.isnull);
	int order;

	if (first.isnull || second.isnull)
		return first.isnull ? b : a;

	order = sj_compare_points(field, a, b);
	if (field->kind == SJ_TAKE_PERIOD_START)
		return order <= 0 ? a : b;
	b.nudge = order == 0;
	return order <= 0 ? b : a;
}

/* A by-reference value points into the range, or into a detoasted copy. */
SjPoint
sj_compound_point(const SjField *field, NullableDatum first,
				  NullableDatum second)
{
	Assert(field->kind != SJ_TAKE_VALUE);
	if (field->range == NULL)
		return period_point(field, first, second);
	if (first.isnull)
		return sj_value_point(field, 0, true);
	return bound_point(field, first.value);
}
