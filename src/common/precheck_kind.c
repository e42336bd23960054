/*
 * precheck_kind.c
 *		Functions that can fail, but whose arguments can prove that a call
 *won't.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "nodes/nodeFuncs.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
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

static SjPrecheckKind
function_precheck(Oid function, Oid result_type)
{
	switch (function)
	{
		/* clang-format off */
		CASE_INTEGERS(PL):
			return SJ_PRECHECK_ADD;
		CASE_INTEGERS(MI):
			return SJ_PRECHECK_SUBTRACT;
		CASE_INTEGERS(MUL):
			return SJ_PRECHECK_MULTIPLY;
		CASE_INTEGERS(DIV):
		case F_INT2MOD:
		case F_INT4MOD:
		case F_INT8MOD:
			return SJ_PRECHECK_DIVIDE;
		CASE_FLOATS(PL):
		CASE_FLOATS(MI):
		CASE_FLOATS(MUL):
		case F_NUMERIC_ADD:
		case F_NUMERIC_SUB:
		case F_NUMERIC_MUL:
		case F_DATE_MI:
		case F_TIMESTAMP_MI:
		case F_TIMESTAMPTZ_MI:
		case F_INTERVAL_PL:
		case F_INTERVAL_MI:
		case F_TIME_PL_INTERVAL:
		case F_TIME_MI_INTERVAL:
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
			return SJ_PRECHECK_MODERATE;
		CASE_FLOATS(DIV):
		case F_NUMERIC_DIV:
			return SJ_PRECHECK_MODERATE_QUOTIENT;
			/* clang-format on */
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
		case F_DATE_MII:
		case F_DATE_PL_INTERVAL:
		case F_DATE_MI_INTERVAL:
		case F_DATETIME_PL:
		case F_TIMESTAMP_PL_INTERVAL:
		case F_TIMESTAMP_MI_INTERVAL:
		case F_TIMESTAMPTZ_PL_INTERVAL:
		case F_TIMESTAMPTZ_MI_INTERVAL:
		case F_TIMESTAMP_DATE:
		case F_TIMESTAMP_TIMESTAMPTZ:
		case F_TIMESTAMPTZ_DATE:
		case F_TIMESTAMPTZ_TIMESTAMP:
		case F_DATE_TIMESTAMPTZ:
		case F_TIME_TIMESTAMP:
		case F_TIME_TIMESTAMPTZ:
			return SJ_PRECHECK_MODERATE_OR_INFINITE;
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
		case F_DATE_PART_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
			return SJ_PRECHECK_EXTRACT;
		case F_INTERVAL_MUL:
		case F_MUL_D_INTERVAL:
			return SJ_PRECHECK_SCALE_INTERVAL;
		case F_MAKE_INTERVAL:
			return SJ_PRECHECK_MAKE_INTERVAL;
		default:
			return is_range_constructor(function, result_type)
					   ? SJ_PRECHECK_RANGE
					   : SJ_PRECHECK_NONE;
	}
}

/* Is it AT TIME ZONE, with a constant that names a zone? */
static bool
is_in_known_zone(const FuncExpr *call)
{
	const Const *zone;

	if (call->funcid != F_TIMEZONE_TEXT_TIMESTAMP &&
		call->funcid != F_TIMEZONE_TEXT_TIMESTAMPTZ)
		return false;

	zone = linitial(call->args);
	return IsA(zone, Const) && !zone->constisnull &&
		   pg_tzset(TextDatumGetCString(zone->constvalue)) != NULL;
}

/* The check for an expression's top node, if that is a call that has one. */
SjPrecheckKind
sj_precheck_kind(const Node *node)
{
	if (IsA(node, OpExpr))
		return function_precheck(get_opcode(((const OpExpr *) node)->opno),
								 exprType(node));
	if (IsA(node, CoerceViaIO) && exprType(node) == INTERVALOID &&
		exprType((Node *) ((const CoerceViaIO *) node)->arg) == TEXTOID)
		return SJ_PRECHECK_PARSE_INTERVAL;
	if (IsA(node, FuncExpr) && is_in_known_zone((const FuncExpr *) node))
		return SJ_PRECHECK_IN_ZONE;
	if (IsA(node, FuncExpr))
		return function_precheck(((const FuncExpr *) node)->funcid,
								 exprType(node));
	return SJ_PRECHECK_NONE;
}
