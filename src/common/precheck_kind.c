/*
 * precheck_kind.c
 *		Which functions can fail in ways that their arguments tell in advance.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "nodes/nodeFuncs.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "common/precheck_kind.h"

#define CASE_INTEGERS(operation)                                               \
	case F_INT2##operation:                                                    \
	case F_INT24##operation:                                                   \
	case F_INT28##operation:                                                   \
	case F_INT42##operation:                                                   \
	case F_INT4##operation:                                                    \
	case F_INT48##operation:                                                   \
	case F_INT82##operation:                                                   \
	case F_INT84##operation:                                                   \
	case F_INT8##operation

#define CASE_FLOATS(operation)                                                 \
	case F_FLOAT4##operation:                                                  \
	case F_FLOAT48##operation:                                                 \
	case F_FLOAT84##operation:                                                 \
	case F_FLOAT8##operation

/*
 * Each range type has constructors of its own.  They call the type's canonical
 * function, which can fail in ways that we cannot foresee unless it is built
 * in.
 */
static bool
is_range_constructor(Oid function, Oid type)
{
	FmgrInfo info;
	Oid canonical;

	if (!type_is_range(type))
		return false;

	fmgr_info(function, &info);
	canonical = lookup_type_cache(type, TYPECACHE_RANGE_INFO)
					->rng_canonical_finfo.fn_oid;
	return (info.fn_addr == range_constructor2 ||
			info.fn_addr == range_constructor3) &&
		   (!OidIsValid(canonical) || canonical == F_INT4RANGE_CANONICAL ||
			canonical == F_INT8RANGE_CANONICAL ||
			canonical == F_DATERANGE_CANONICAL);
}

/* The text of a constant, or else "". */
static const char *
constant_text(const Const *arg)
{
	return IsA(arg, Const) && !arg->constisnull
			   ? TextDatumGetCString(arg->constvalue)
			   : "";
}

static bool
names_zone(const Const *arg)
{
	return constant_text(arg)[0] != '\0' &&
		   pg_tzset(constant_text(arg)) != NULL;
}

static bool
is_among(const char *word, const char *const *words)
{
	while (*words != NULL && pg_strcasecmp(word, *words) != 0)
		words++;
	return *words != NULL;
}

/* Is it a unit that date_trunc() accepts, or with "extract", EXTRACT? */
static bool
is_usual_unit(const Const *unit, bool extract)
{
	static const char *const of_both[] = {
		"microseconds", "milliseconds", "second", "minute",	 "hour",
		"day",			"week",			"month",  "quarter", "year",
		"decade",		"century",		NULL};
	static const char *const of_extract[] = {"dow", "isodow", "doy", "isoyear",
											 NULL};

	return is_among(constant_text(unit), of_both) ||
		   (extract && is_among(constant_text(unit), of_extract));
}

/*
 * Half of "1 month 3 days" carries a fraction from one part of the interval
 * into the next, which can then overflow.  That takes a factor that is not
 * whole, and an interval of several parts.
 */
static bool
scales_parts_apart(const Const *span, const Const *factor)
{
	const Interval *parts;

	if (IsA(factor, FuncExpr))
	{
		Oid cast = ((const FuncExpr *) factor)->funcid;

		if (cast == F_FLOAT8_INT2 || cast == F_FLOAT8_INT4 ||
			cast == F_FLOAT8_INT8)
			return true;
	}
	if (IsA(factor, Const) && !factor->constisnull)
		return fmod(DatumGetFloat8(factor->constvalue), 1) == 0;
	if (!IsA(span, Const) || span->constisnull)
		return false;

	parts = DatumGetIntervalP(span->constvalue);
	return (parts->month != 0) + (parts->day != 0) + (parts->time != 0) == 1;
}

static inline SjPrecheckKind
kind_if(bool condition, SjPrecheckKind kind)
{
	return condition ? kind : SJ_PRECHECK_NONE;
}

static SjPrecheckKind
function_precheck(Oid function, Oid result_type, const List *args)
{
	switch (function)
	{
		/* clang-format off */
		CASE_INTEGERS(PL):
		CASE_FLOATS(PL):
		case F_NUMERIC_ADD:
			return SJ_PRECHECK_ADD;
		CASE_INTEGERS(MI):
		CASE_FLOATS(MI):
		case F_NUMERIC_SUB:
			return SJ_PRECHECK_SUBTRACT;
		CASE_INTEGERS(MUL):
		CASE_FLOATS(MUL):
		case F_NUMERIC_MUL:
			return SJ_PRECHECK_MULTIPLY;
		CASE_INTEGERS(DIV):
		CASE_FLOATS(DIV):
		case F_NUMERIC_DIV:
			return SJ_PRECHECK_DIVIDE;
			/* clang-format on */
		case F_INT2MOD:
		case F_INT4MOD:
		case F_INT8MOD:
			return SJ_PRECHECK_MODULO;
		case F_INT2UM:
		case F_INT4UM:
		case F_INT8UM:
		case F_ABS_INT2:
		case F_ABS_INT4:
		case F_ABS_INT8:
			return SJ_PRECHECK_NEGATE;
		case F_INT2_INT4:
		case F_INT2_INT8:
		case F_INT4_INT8:
			return SJ_PRECHECK_NARROW;
		case F_DATE_PLI:
		case F_DATE_PL_INTERVAL:
		case F_DATETIME_PL:
		case F_TIME_PL_INTERVAL:
		case F_TIMESTAMP_PL_INTERVAL:
		case F_TIMESTAMPTZ_PL_INTERVAL:
		case F_INTERVAL_PL:
			return SJ_PRECHECK_ADD_TIME;
		case F_DATE_MI:
		case F_DATE_MII:
		case F_DATE_MI_INTERVAL:
		case F_TIME_MI_INTERVAL:
		case F_TIMESTAMP_MI:
		case F_TIMESTAMP_MI_INTERVAL:
		case F_TIMESTAMPTZ_MI:
		case F_TIMESTAMPTZ_MI_INTERVAL:
		case F_INTERVAL_MI:
			return SJ_PRECHECK_SUBTRACT_TIME;
		case F_TIMESTAMP_DATE:
		case F_TIMESTAMP_TIMESTAMPTZ:
		case F_TIMESTAMPTZ_DATE:
		case F_TIMESTAMPTZ_TIMESTAMP:
			return SJ_PRECHECK_CONVERT_TIME;
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
			return kind_if(is_usual_unit(linitial(args), false),
						   SJ_PRECHECK_CONVERT_TIME);
		case F_TIMEZONE_TEXT_TIMESTAMP:
		case F_TIMEZONE_TEXT_TIMESTAMPTZ:
			return kind_if(names_zone(linitial(args)),
						   SJ_PRECHECK_CONVERT_TIME);
		case F_DATE_TIMESTAMPTZ:
		case F_TIME_TIMESTAMPTZ:
			return SJ_PRECHECK_SAFE;
		case F_DATE_TIMESTAMP:
		case F_TIME_TIMESTAMP:
			return SJ_PRECHECK_READ_TIME;
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
		case F_DATE_PART_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
			if (pg_strcasecmp(constant_text(linitial(args)), "epoch") == 0)
				return SJ_PRECHECK_SAFE;
			return kind_if(is_usual_unit(linitial(args), true),
						   SJ_PRECHECK_READ_TIME);
		case F_INTERVAL_MUL:
			return kind_if(scales_parts_apart(linitial(args), lsecond(args)),
						   SJ_PRECHECK_SCALE_INTERVAL);
		case F_MUL_D_INTERVAL:
			return kind_if(scales_parts_apart(lsecond(args), linitial(args)),
						   SJ_PRECHECK_SCALE_INTERVAL);
		case F_MAKE_INTERVAL:
			return SJ_PRECHECK_MAKE_INTERVAL;
		default:
			return kind_if(is_range_constructor(function, result_type),
						   SJ_PRECHECK_RANGE);
	}
}

/* The check for an expression's top node, if that is a call that has one. */
SjPrecheckKind
sj_precheck_kind(const Node *node)
{
	if (IsA(node, CoerceViaIO))
		return kind_if(exprType(node) == INTERVALOID &&
						   exprType(linitial(sj_precheck_arguments(node))) ==
							   TEXTOID,
					   SJ_PRECHECK_PARSE_INTERVAL);
	if (!IsA(node, OpExpr) && !IsA(node, FuncExpr))
		return SJ_PRECHECK_NONE;
	return function_precheck(IsA(node, OpExpr)
								 ? get_opcode(((const OpExpr *) node)->opno)
								 : ((const FuncExpr *) node)->funcid,
							 exprType(node), sj_precheck_arguments(node));
}

/* Of a node that has a check. */
List *
sj_precheck_arguments(const Node *node)
{
	if (IsA(node, CoerceViaIO))
		return list_make1(((const CoerceViaIO *) node)->arg);
	return IsA(node, OpExpr) ? ((const OpExpr *) node)->args
							 : ((const FuncExpr *) node)->args;
}
