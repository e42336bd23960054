/*
 * precheck.c
 *		Proving that an expression will not fail on the current row.
 *
 * Each call of a function in common/precheck_kind.h gets a check of its
 *arguments, innermost first, so that computing an argument has itself been
 *proved safe. The planner has seen to it that nothing else in the expression
 *can fail.
 *
 * A check may refuse a call that would have worked, which only costs time.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "common/precheck_kind.h"
#include "runtime/hash_key.h"
#include "runtime/precheck.h"

#define MAX_ARGUMENTS 7 /* of make_interval() */

/*
 * Timestamps run from 4713 BC to AD 294276.  A moderate one lies between about
 * 1000 BC and AD 100000.  Each of an interval's three parts is at most 1000
 * years, so their sum cannot move it out of range.
 */
#define DAYS_PER_MILLENNIUM INT64CONST(365000)
#define FIRST_MODERATE_DAY (-3 * DAYS_PER_MILLENNIUM) /* day 0 is in 2000 */
#define LAST_MODERATE_DAY (98 * DAYS_PER_MILLENNIUM)

/* Years and months, or weeks and days, up to this add up to an int4. */
#define GREATEST_INTERVAL_PART 100000000

/* A number of years with so many digits still fits in an interval. */
#define MAX_INTERVAL_DIGITS 8

/* Between this and its inverse, a product or quotient fits in a float4. */
#define GREATEST_MODERATE_FLOAT 1e18

/* A numeric can have 131072 digits before its point. */
#define GREATEST_MODERATE_NUMERIC "1e1000"

typedef struct SjPrecheck
{
	SjPrecheckKind kind;
	int nargs;
	ExprState *args[MAX_ARGUMENTS];
	Oid types[MAX_ARGUMENTS];
	int16 widths[MAX_ARGUMENTS];
	int16 result_width;
	TypeCacheEntry *range;
	Datum numeric_bounds[2];
} SjPrecheck;

typedef struct SjPrecheckList
{
	PlanState *parent;
	List *checks;
} SjPrecheckList;

static Datum
make_numeric(const char *digits)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(digits),
							   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

static List *
arguments_of(Node *call)
{
	if (IsA(call, CoerceViaIO))
		return list_make1(((CoerceViaIO *) call)->arg);
	return IsA(call, OpExpr) ? ((OpExpr *) call)->args
							 : ((FuncExpr *) call)->args;
}

static SjPrecheck *
make_check(SjPrecheckKind kind, Node *call, PlanState *parent)
{
	List *args = arguments_of(call);
	SjPrecheck *check = palloc0(sizeof(SjPrecheck));

	Assert(list_length(args) <= MAX_ARGUMENTS);
	check->kind = kind;
	check->nargs = list_length(args);
	check->result_width = get_typlen(exprType(call));
	for (int i = 0; i < check->nargs; i++)
	{
		check->args[i] = ExecInitExpr(list_nth(args, i), parent);
		check->types[i] = getBaseType(exprType(list_nth(args, i)));
		check->widths[i] = get_typlen(check->types[i]);
	}

	if (kind == SJ_PRECHECK_RANGE)
		check->range = lookup_type_cache(exprType(call), TYPECACHE_RANGE_INFO);
	if (exprType(call) == NUMERICOID)
	{
		check->numeric_bounds[0] = make_numeric("-" GREATEST_MODERATE_NUMERIC);
		check->numeric_bounds[1] = make_numeric(GREATEST_MODERATE_NUMERIC);
	}
	return check;
}

static bool
add_checks(Node *node, void *context)
{
	SjPrecheckList *list = context;
	SjPrecheckKind kind;

	if (node == NULL)
		return false;

	expression_tree_walker(node, add_checks, context);
	if ((kind = sj_precheck_kind(node)) != SJ_PRECHECK_NONE)
		list->checks =
			lappend(list->checks, make_check(kind, node, list->parent));
	return false;
}

List *
sj_prechecks_create(Expr *expr, PlanState *parent)
{
	SjPrecheckList list = {.parent = parent};

	add_checks((Node *) expr, &list);
	return list.checks;
}

static inline bool
fits(int64 value, int width)
{
	if (width == sizeof(int32))
		return value == (int32) value;
	return width == sizeof(int64) || value == (int16) value;
}

static bool
integer_result_fits(const SjPrecheck *check, const NullableDatum *args)
{
	int last = check->nargs - 1;
	int64 a = sj_integer(args[0].value, check->widths[0]);
	int64 b = sj_integer(args[last].value, check->widths[last]);
	int64 result = a;
	bool overflow = false;

	if (check->kind == SJ_PRECHECK_ADD)
		overflow = pg_add_s64_overflow(a, b, &result);
	else if (check->kind == SJ_PRECHECK_SUBTRACT)
		overflow = pg_sub_s64_overflow(a, b, &result);
	else if (check->kind == SJ_PRECHECK_MULTIPLY)
		overflow = pg_mul_s64_overflow(a, b, &result);
	else if (check->kind == SJ_PRECHECK_DIVIDE && b == 0)
		return false;
	else if (check->kind == SJ_PRECHECK_NEGATE ||
			 (check->kind == SJ_PRECHECK_DIVIDE && b == -1))
		overflow = pg_sub_s64_overflow(0, a, &result);

	return !overflow && fits(result, check->result_width);
}

static inline bool
is_moderate_interval(const Interval *span, double factor)
{
	return fabs(span->month * factor) <= 1000 * MONTHS_PER_YEAR &&
		   fabs(span->day * factor) <= DAYS_PER_MILLENNIUM &&
		   fabs((double) span->time * factor) <=
			   (double) (DAYS_PER_MILLENNIUM * USECS_PER_DAY);
}

/* Arithmetic on a NaN or an infinity never overflows or underflows. */
static inline bool
is_moderate_float(double value)
{
	return value == 0 || !isfinite(value) ||
		   (fabs(value) <= GREATEST_MODERATE_FLOAT &&
			fabs(value) >= 1 / GREATEST_MODERATE_FLOAT);
}

static inline bool
is_moderate_timestamp(Timestamp value, bool may_be_infinite)
{
	if (TIMESTAMP_NOT_FINITE(value))
		return may_be_infinite;
	return value >= FIRST_MODERATE_DAY * USECS_PER_DAY &&
		   value <= LAST_MODERATE_DAY * USECS_PER_DAY;
}

static inline bool
is_moderate_date(DateADT value, bool may_be_infinite)
{
	if (DATE_NOT_FINITE(value))
		return may_be_infinite;
	return value >= FIRST_MODERATE_DAY && value <= LAST_MODERATE_DAY;
}

static bool
is_moderate_numeric(const SjPrecheck *check, Numeric number)
{
	Datum value = NumericGetDatum(number);

	return numeric_is_nan(number) || numeric_is_inf(number) ||
		   (DatumGetBool(DirectFunctionCall2(numeric_gt, value,
											 check->numeric_bounds[0])) &&
			DatumGetBool(DirectFunctionCall2(numeric_lt, value,
											 check->numeric_bounds[1])));
}

/* Is the word in a list that ends with NULL? */
static bool
is_among(const char *word, const char *const *words)
{
	while (*words != NULL && strcmp(word, *words) != 0)
		words++;
	return *words != NULL;
}

/* Is it a unit that date_trunc(), or else EXTRACT, accepts? */
static bool
is_usual_unit(const SjPrecheck *check, const char *unit)
{
	static const char *const of_both[] = {"second",	 "minute", "hour",
										  "day",	 "week",   "month",
										  "quarter", "year",   NULL};
	static const char *const of_extract[] = {"epoch", "dow", "isodow", "doy",
											 NULL};

	return is_among(unit, of_both) ||
		   (check->kind == SJ_PRECHECK_EXTRACT && is_among(unit, of_extract));
}

/* A whole number, a space and a unit.  The string may be changed. */
static bool
is_simple_interval(char *string)
{
	static const char *const units[] = {"sec",	"second", "min",  "minute",
										"hour", "day",	  "week", "month",
										"year", NULL};
	char *number = string + (string[0] == '-');
	Size digits = strspn(number, "0123456789");
	char *last;

	if (digits == 0 || digits > MAX_INTERVAL_DIGITS || number[digits] != ' ')
		return false;

	last = string + strlen(string) - 1;
	if (*last == 's')
		*last = '\0';
	return is_among(number + digits + 1, units);
}

static bool
is_moderate(const SjPrecheck *check, Oid type, Datum value)
{
	bool may_be_infinite = check->kind != SJ_PRECHECK_MODERATE;

	switch (type)
	{
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return is_moderate_timestamp(DatumGetTimestamp(value),
										 may_be_infinite);
		case DATEOID:
			return is_moderate_date(DatumGetDateADT(value), may_be_infinite);
		case INTERVALOID:
			return is_moderate_interval(DatumGetIntervalP(value), 1);
		case INT4OID: /* a number of days */
			return DatumGetInt32(value) >= -DAYS_PER_MILLENNIUM &&
				   DatumGetInt32(value) <= DAYS_PER_MILLENNIUM;
		case TEXTOID:
			return check->kind == SJ_PRECHECK_IN_ZONE ||
				   is_usual_unit(check, TextDatumGetCString(value));
		case FLOAT4OID:
			return is_moderate_float(DatumGetFloat4(value));
		case FLOAT8OID:
			return is_moderate_float(DatumGetFloat8(value));
		case NUMERICOID:
			return is_moderate_numeric(check, DatumGetNumeric(value));
		default:
			return type == TIMEOID;
	}
}

static bool
are_moderate(const SjPrecheck *check, const NullableDatum *args)
{
	for (int i = 0; i < check->nargs; i++)
	{
		if (!is_moderate(check, check->types[i], args[i].value))
			return false;
	}
	return true;
}

static bool
is_zero(Oid type, Datum value)
{
	if (type == NUMERICOID)
		return DatumGetBool(DirectFunctionCall2(
			numeric_eq, value, NumericGetDatum(int64_to_numeric(0))));
	return (type == FLOAT4OID ? DatumGetFloat4(value)
							  : DatumGetFloat8(value)) == 0;
}

/* The parts are integers, except for the seconds.  A NaN fails the test. */
static bool
can_make_interval(const SjPrecheck *check, const NullableDatum *args)
{
	for (int i = 0; i < check->nargs; i++)
	{
		double part = check->types[i] == FLOAT8OID
						  ? DatumGetFloat8(args[i].value)
						  : DatumGetInt32(args[i].value);

		if (!(fabs(part) <= GREATEST_INTERVAL_PART))
			return false;
	}
	return true;
}

static bool
can_scale_interval(const SjPrecheck *check, const NullableDatum *args)
{
	int at = check->types[0] == INTERVALOID ? 0 : 1;
	const Interval *span = DatumGetIntervalP(args[at].value);

	/* An infinite or NaN factor fails the second test. */
	return is_moderate_interval(span, 1) &&
		   is_moderate_interval(span, DatumGetFloat8(args[1 - at].value));
}

/* A discrete range may add one to a bound, to bring it into canonical form. */
static bool
has_successor(const SjPrecheck *check, NullableDatum bound)
{
	int64 next;

	if (bound.isnull || !OidIsValid(check->range->rng_canonical_finfo.fn_oid))
		return true;
	if (check->types[0] == DATEOID)
		return is_moderate_date(DatumGetDateADT(bound.value), true);
	return !pg_add_s64_overflow(sj_integer(bound.value, check->widths[0]), 1,
								&next) &&
		   fits(next, check->widths[0]);
}

static bool
are_range_flags(NullableDatum flags)
{
	const char *marks = flags.isnull ? "" : TextDatumGetCString(flags.value);

	return strlen(marks) == 2 && strchr("[(", marks[0]) != NULL &&
		   strchr("])", marks[1]) != NULL;
}

/* A NULL bound stands for none. */
static bool
can_make_range(const SjPrecheck *check, const NullableDatum *args)
{
	if (check->nargs == 3 && !are_range_flags(args[2]))
		return false;
	if (!has_successor(check, args[0]) || !has_successor(check, args[1]))
		return false;
	return args[0].isnull || args[1].isnull ||
		   DatumGetInt32(FunctionCall2Coll(&check->range->rng_cmp_proc_finfo,
										   check->range->rng_collation,
										   args[0].value, args[1].value)) <= 0;
}

static bool
passes(const SjPrecheck *check, ExprContext *context)
{
	NullableDatum args[MAX_ARGUMENTS] = {0};
	bool has_null = false;

	for (int i = 0; i < check->nargs; i++)
	{
		args[i].value = ExecEvalExpr(check->args[i], context, &args[i].isnull);
		has_null |= args[i].isnull;
	}

	if (check->kind == SJ_PRECHECK_RANGE)
		return can_make_range(check, args);

	/* The other functions are strict, and so are not called with a NULL. */
	if (has_null)
		return true;

	switch (check->kind)
	{
		case SJ_PRECHECK_MODERATE:
		case SJ_PRECHECK_MODERATE_OR_INFINITE:
		case SJ_PRECHECK_EXTRACT:
		case SJ_PRECHECK_IN_ZONE:
			return are_moderate(check, args);
		case SJ_PRECHECK_MODERATE_QUOTIENT:
			return are_moderate(check, args) &&
				   !is_zero(check->types[1], args[1].value);
		case SJ_PRECHECK_SCALE_INTERVAL:
			return can_scale_interval(check, args);
		case SJ_PRECHECK_MAKE_INTERVAL:
			return can_make_interval(check, args);
		case SJ_PRECHECK_PARSE_INTERVAL:
			return is_simple_interval(TextDatumGetCString(args[0].value));
		default:
			return integer_result_fits(check, args);
	}
}

/* Call this in the context's per-tuple memory. */
bool
sj_prechecks_pass(List *checks, ExprContext *context)
{
	ListCell *lc;

	Assert(CurrentMemoryContext == context->ecxt_per_tuple_memory);
	foreach (lc, checks)
	{
		if (!passes(lfirst(lc), context))
			return false;
	}
	return true;
}
