/*
 * fallible.c
 *		Can an expression raise an error on some rows but not on others?
 *
 * Whatever is not known to be safe can fail.  Each entry here was checked in
 * the server's source.  Running out of memory or stack does not count.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "regex/regex.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "analyze/constants.h"
#include "analyze/fallible.h"
#include "analyze/functions.h"
#include "analyze/shapes.h"
#include "analyze/type_parts.h"
#include "common/compat.h"
#include "common/finder.h"

/* A time so few days from now is in range: a thousand years. */
#define NEAR_DAYS 365000

/* Each level of multiplication can double the digits. */
#define MAX_FORMULA_DEPTH 6

/* Beside the leakproof functions, some common ones take any arguments. */
static bool
function_can_fail(Oid function)
{
	switch (function)
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
		case F_LOWER_ANYRANGE:
		case F_UPPER_ANYRANGE:
		case F_ISEMPTY_ANYRANGE:
		case F_LENGTH_TEXT:
		case F_BTRIM_TEXT:
		case F_LTRIM_TEXT:
		case F_RTRIM_TEXT:
		case F_TEXT_BPCHAR:
		case F_TEXTCAT:
		case F_LEFT:
		case F_RIGHT:
		case F_SUBSTR_TEXT_INT4:
		case F_SUBSTRING_TEXT_INT4:
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
		case F_JSONB_CONTAINS:
		case F_JSONB_EXISTS:
		case F_NOW:
		case F_OVERLAPS_TIME_TIME_TIME_TIME:
		case F_OVERLAPS_TIMETZ_TIMETZ_TIMETZ_TIMETZ:
		case F_OVERLAPS_TIMESTAMP_TIMESTAMP_TIMESTAMP_TIMESTAMP:
		case F_OVERLAPS_TIMESTAMPTZ_TIMESTAMPTZ_TIMESTAMPTZ_TIMESTAMPTZ:
		case F_UNNEST_ANYARRAY:
			return false;
		case F_STARTS_WITH:
			return true; /* leakproof, but not for every collation */
		default:
			return !get_func_leakproof(function);
	}
}

/* Is a comparison function the server's own, or that of contrib's citext? */
static bool
is_known_comparison(Oid function)
{
	if (function < FirstNormalObjectId)
		return OidIsValid(function);
	return sj_belongs_to_citext(function);
}

/* A row with a json field, say, has an "=" that fails when it is called. */
static bool
comparing_can_fail(Oid type)
{
	ListCell *lc;

	foreach (lc, sj_type_parts(type, InvalidOid))
	{
		const SjTypePart *part = lfirst(lc);
		TypeCacheEntry *entry = lookup_type_cache(
			part->type, TYPECACHE_CMP_PROC | TYPECACHE_RANGE_INFO);

		if (part->type == RECORDOID || part->type == OIDVECTOROID ||
			!is_known_comparison(part->typtype == TYPTYPE_RANGE
									 ? entry->rng_cmp_proc_finfo.fn_oid
									 : entry->cmp_proc))
			return true;
	}
	return false;
}

/* The types are those of the operands. */
static bool
comparison_can_fail(Oid opno, Oid left, Oid right)
{
	Oid function = get_opcode(opno);
	Oid declared;
	Oid unused;

	if (!function_can_fail(function))
		return false;
	if (!is_known_comparison(function) ||
		get_op_index_interpretation(opno) == NIL)
		return true;

	op_input_types(opno, &declared, &unused);
	if (declared == ANYENUMOID)
		return false;
	if (get_typtype(declared) != TYPTYPE_PSEUDO)
		return declared == OIDVECTOROID;
	return !OidIsValid(left) || getBaseType(left) != getBaseType(right) ||
		   comparing_can_fail(left);
}

/* Text of two different collations has none, which fails where one is used. */
static bool
lacks_collation(const Node *operand, Oid collation)
{
	return !OidIsValid(collation) && type_is_collatable(exprType(operand));
}

/*
 * Can sorting, grouping or comparing values of a type by an operator fail?  If
 * the type is InvalidOid, the answer holds for any that the operator accepts.
 */
bool
sj_key_can_fail(Oid opno, Oid type, Oid collation)
{
	return (!OidIsValid(collation) && type_is_collatable(type)) ||
		   comparison_can_fail(opno, type, type);
}

static bool
ends_in_escape(const char *pattern)
{
	for (; *pattern != '\0'; pattern++)
		if (*pattern == '\\' && *++pattern == '\0')
			return true;
	return false;
}

/* The function that a call or an operator runs, or InvalidOid. */
static Oid
function_of(const Node *node, List **args)
{
	if (IsA(node, FuncExpr))
	{
		*args = ((const FuncExpr *) node)->args;
		return ((const FuncExpr *) node)->funcid;
	}
	if (!IsA(node, OpExpr))
		return InvalidOid;

	*args = ((const OpExpr *) node)->args;
	return get_opcode(((const OpExpr *) node)->opno);
}

/* Is it a known text, or "... || known text", that ends in a wildcard? */
static bool
ends_in_wildcard(const Node *pattern)
{
	List *args = NIL;
	const char *end = sj_known_text(
		function_of(pattern, &args) == F_TEXTCAT ? llast(args) : pattern);

	return end != NULL && end[0] != '\0' && end[strlen(end) - 1] == '%';
}

/* The one character of an ESCAPE clause; zero for any other text. */
static char
escape_character(const Node *escape)
{
	const char *known = sj_known_text(escape);

	return known != NULL && strlen(known) == 1 ? known[0] : '\0';
}

/*
 * LIKE fails only on a backslash that is left over at the end.  ORMs write
 * upper('%x%'), '%' || $1 || '%', and ESCAPE '/' after that.
 */
static bool
is_valid_like(const Node *pattern)
{
	const char *known = sj_known_text(pattern);
	List *args = NIL;

	check_stack_depth();
	if (known != NULL)
		return !ends_in_escape(known);

	switch (function_of(pattern, &args))
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
			return is_valid_like(linitial(args));
		case F_LIKE_ESCAPE_TEXT_TEXT:
			return ends_in_wildcard(linitial(args)) &&
				   escape_character(lsecond(args)) != '\0' &&
				   escape_character(lsecond(args)) != '%';
		default:
			return ends_in_wildcard(pattern);
	}
}

static bool
is_valid_regex(const OpExpr *op, int flags)
{
	const char *pattern = sj_known_text(llast(op->args));
	pg_wchar *wide;
	regex_t regex;

	if (pattern == NULL)
		return false;

	wide = palloc((strlen(pattern) + 1) * sizeof(pg_wchar));
	if (pg_regcomp(&regex, wide, pg_mb2wchar(pattern, wide), flags,
				   op->inputcollid) != REG_OKAY)
		return false;
	pg_regfree(&regex);
	return true;
}

/* A match fails only on a bad pattern or a nondeterministic collation. */
static bool
matches_valid_pattern(const OpExpr *op)
{
	if (!OidIsValid(op->inputcollid) ||
		!get_collation_isdeterministic(op->inputcollid))
		return false;

	switch (get_opcode(op->opno))
	{
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_BPCHARLIKE:
		case F_BPCHARNLIKE:
			return is_valid_like(llast(op->args));
		case F_TEXTREGEXEQ:
		case F_TEXTREGEXNE:
			return is_valid_regex(op, REG_ADVANCED);
		case F_TEXTICREGEXEQ:
		case F_TEXTICREGEXNE:
			return is_valid_regex(op, REG_ADVANCED | REG_ICASE);
		default:
			return false;
	}
}

/* These fail only on a last argument that is zero, negative or too long. */
static bool
has_harmless_last_argument(Oid function, const List *args)
{
	switch (function)
	{
		case F_INT24DIV:
		case F_INT4DIV:
		case F_INT84DIV:
		case F_INT4MOD:
		case F_INT8MOD:
		case F_SUBSTR_TEXT_INT4_INT4:
		case F_SUBSTRING_TEXT_INT4_INT4:
			return sj_literal_limit(llast(args)) > 0;
		case F_LIKE_ESCAPE_TEXT_TEXT:
			return escape_character(llast(args)) != '\0';
		default:
			return false;
	}
}

/* Is it now() or the like, and a constant of under NEAR_DAYS? */
static bool
is_near_now(const Node *time, const Node *distance)
{
	const Const *step = (const Const *) distance;
	const Interval *span;
	List *args;

	if ((!IsA(time, SQLValueFunction) && function_of(time, &args) != F_NOW) ||
		!IsA(step, Const) || step->constisnull)
		return false;
	if (step->consttype == INT4OID)
		return fabs((double) DatumGetInt32(step->constvalue)) < NEAR_DAYS;

	span = DatumGetIntervalP(step->constvalue);
	return fabs((double) span->month) * DAYS_PER_MONTH +
			   fabs((double) span->day) +
			   fabs((double) span->time) / USECS_PER_DAY <
		   NEAR_DAYS;
}

/*
 * A numeric has room for 131,072 digits, and a declared precision is at most
 * 1,000.  So a short formula of such values cannot overflow, nor can its sum.
 */
static bool
is_small_numeric(const Node *node, int depth)
{
	List *args = NIL;

	if (node == NULL || exprType(node) != NUMERICOID)
		return false;
	if (exprTypmod(node) >= 0)
		return true;
	if (IsA(node, Const))
		return ((const Const *) node)->constisnull ||
			   strlen(OidOutputFunctionCall(
				   F_NUMERIC_OUT, ((const Const *) node)->constvalue)) <=
				   NUMERIC_MAX_PRECISION;
	if (IsA(node, Aggref))
		return ((const Aggref *) node)->aggfnoid == F_SUM_NUMERIC &&
			   is_small_numeric(sj_aggregate_argument((const Aggref *) node),
								depth);

	switch (function_of(node, &args))
	{
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
			return true;
		case F_NUMERIC_ADD:
		case F_NUMERIC_SUB:
		case F_NUMERIC_MUL:
			return depth < MAX_FORMULA_DEPTH &&
				   is_small_numeric(linitial(args), depth + 1) &&
				   is_small_numeric(lsecond(args), depth + 1);
		default:
			return false;
	}
}

/* Operators that are safe on operands of some kinds. */
static bool
has_harmless_operands(const OpExpr *op)
{
	Oid function = get_opcode(op->opno);

	switch (function)
	{
		case F_DATE_PLI:
		case F_DATE_MII:
		case F_DATE_PL_INTERVAL:
		case F_DATE_MI_INTERVAL:
		case F_TIMESTAMP_PL_INTERVAL:
		case F_TIMESTAMP_MI_INTERVAL:
		case F_TIMESTAMPTZ_PL_INTERVAL:
		case F_TIMESTAMPTZ_MI_INTERVAL:
			return is_near_now(linitial(op->args), lsecond(op->args));
		case F_NUMERIC_ADD:
		case F_NUMERIC_SUB:
		case F_NUMERIC_MUL:
			return is_small_numeric((const Node *) op, 0);
		case F_RANGE_OVERLAPS:
		case F_RANGE_CONTAINS:
		case F_RANGE_CONTAINED_BY:
		case F_RANGE_CONTAINS_ELEM:
			return !comparing_can_fail(exprType(linitial(op->args)));
		case F_ELEM_CONTAINED_BY_RANGE:
			return !comparing_can_fail(exprType(lsecond(op->args)));
		default:
			return matches_valid_pattern(op) ||
				   has_harmless_last_argument(function, op->args);
	}
}

static bool
operation_can_fail(const OpExpr *op)
{
	return lacks_collation(linitial(op->args), op->inputcollid) ||
		   (comparison_can_fail(op->opno, exprType(linitial(op->args)),
								exprType(llast(op->args))) &&
			!has_harmless_operands(op));
}

static bool
array_operation_can_fail(const ScalarArrayOpExpr *op)
{
	return lacks_collation(linitial(op->args), op->inputcollid) ||
		   comparison_can_fail(
			   op->opno, exprType(linitial(op->args)),
			   get_base_element_type(exprType(lsecond(op->args))));
}

static bool
row_comparison_can_fail(const RowCompareExpr *rows)
{
	for (int i = 0; i < list_length(rows->opnos); i++)
	{
		Node *left = list_nth(rows->largs, i);

		if (lacks_collation(left, list_nth_oid(rows->inputcollids, i)) ||
			comparison_can_fail(list_nth_oid(rows->opnos, i), exprType(left),
								exprType(list_nth(rows->rargs, i))))
			return true;
	}
	return false;
}

/* Takes the SortGroupClauses of ORDER BY, GROUP BY or DISTINCT. */
static bool
sorting_can_fail(List *clauses, List *targets)
{
	ListCell *lc;

	foreach (lc, clauses)
	{
		SortGroupClause *clause = lfirst(lc);
		Node *key = get_sortgroupclause_expr(clause, targets);

		if (sj_key_can_fail(clause->eqop, exprType(key), exprCollation(key)))
			return true;
	}
	return false;
}

static bool
aggregate_can_fail(const Aggref *call)
{
	Node *value = sj_aggregate_argument(call);

	if (sorting_can_fail(call->aggorder, call->args) ||
		sorting_can_fail(call->aggdistinct, call->args))
		return true;

	switch (call->aggfnoid)
	{
		case F_COUNT_:
		case F_COUNT_ANY:
		case F_SUM_INT2:
		case F_SUM_INT4:
		case F_SUM_INT8:
		case F_AVG_INT2:
		case F_AVG_INT4:
		case F_AVG_INT8:
		case F_ARRAY_AGG_ANYNONARRAY:
		case F_STRING_AGG_TEXT_TEXT:
			return false;
		case F_SUM_NUMERIC:
		case F_AVG_NUMERIC:
			/* Without a declared precision, two values can overflow. */
			return !is_small_numeric(value, 0);
		default:
			return !is_known_comparison(call->aggfnoid) ||
				   !sj_is_min_or_max(call->aggfnoid) ||
				   lacks_collation(value, call->inputcollid) ||
				   comparing_can_fail(exprType(value));
	}
}

/* A series whose end comes from a row may be too long for the disk. */
static bool
is_fixed_series(const FuncExpr *call)
{
	return (call->funcid == F_GENERATE_SERIES_INT4_INT4 ||
			call->funcid == F_GENERATE_SERIES_INT8_INT8) &&
		   IsA(linitial(call->args), Const) && IsA(lsecond(call->args), Const);
}

/* lower() uses a collation; length() does not. */
static bool
call_can_fail(const FuncExpr *call)
{
	if (call->args == NIL)
		return function_can_fail(call->funcid);
	if (call->funcid != F_LENGTH_TEXT &&
		lacks_collation(linitial(call->args), call->inputcollid))
		return true;
	return function_can_fail(call->funcid) && !is_fixed_series(call) &&
		   !has_harmless_last_argument(call->funcid, call->args);
}

/*
 * Any input function can fail but that of text, and no built-in output
 * function.
 */
static bool
cast_via_text_can_fail(const CoerceViaIO *cast)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(exprType((Node *) cast->arg), &output, &is_varlena);
	return (cast->resulttype != TEXTOID && cast->resulttype != VARCHAROID) ||
		   output >= FirstNormalObjectId;
}

/* Can this node itself fail, given the values of those below it? */
bool
sj_node_can_fail(Node *node)
{
	switch (nodeTag(node))
	{
		case T_Var:
		case T_Const:
		case T_Param:
		case T_List:
		case T_Query:
		case T_FromExpr:
		case T_JoinExpr:
		case T_RangeTblRef:
		case T_RangeTblFunction:
		case T_TargetEntry:
		case T_SortGroupClause:
		case T_PlaceHolderVar:
		case T_PartitionPruneStepOp:
		case T_PartitionPruneStepCombine:
		case T_GroupingFunc:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_RelabelType:
		case T_ArrayCoerceExpr:
		case T_CollateExpr:
		case T_CoalesceExpr:
		case T_CaseExpr:
		case T_CaseWhen:
		case T_CaseTestExpr:
		case T_FieldSelect:
		case T_RowExpr:
		case T_SQLValueFunction:
			return false;
		case T_ArrayExpr:
			return ((ArrayExpr *) node)->multidims;
		case T_MinMaxExpr:
			return comparing_can_fail(exprType(node)) ||
				   lacks_collation(node, ((MinMaxExpr *) node)->inputcollid);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return operation_can_fail((OpExpr *) node);
		case T_ScalarArrayOpExpr:
			return array_operation_can_fail((ScalarArrayOpExpr *) node);
		case T_RowCompareExpr:
			return row_comparison_can_fail((RowCompareExpr *) node);
		case T_FuncExpr:
			return call_can_fail((FuncExpr *) node);
		case T_CoerceViaIO:
			return cast_via_text_can_fail((CoerceViaIO *) node);
		case T_Aggref:
			return aggregate_can_fail((Aggref *) node);
		default:
			return true;
	}
}

/* Is it computed by an InitPlan, which runs when the Param is first read? */
static bool
is_initplan_result(const PlannerInfo *root, const Param *param)
{
	ListCell *lc;

	for (; root != NULL && param->paramkind == PARAM_EXEC;
		 root = root->parent_root)
		foreach (lc, root->init_plans)
			if (list_member_int(lfirst_node(SubPlan, lc)->setParam,
								param->paramid))
				return true;
	return false;
}

/* A PlaceHolderVar has been computed by a plan below, or an enclosing level. */
static bool
is_fallible(Node *node, SjFinder *finder)
{
	finder->skip_children = IsA(node, PlaceHolderVar);
	if (IsA(node, Param))
		return is_initplan_result(finder->arg, (Param *) node);
	return !IsA(node, RestrictInfo) && sj_node_can_fail(node);
}

/*
 * Can any part of an expression fail?  A SubLink or SubPlan can.  So can
 * reading the result of one of root's InitPlans; root may be NULL.
 */
bool
sj_can_fail(PlannerInfo *root, const void *expr)
{
	return sj_find_in_expr(expr, is_fallible, root);
}
