/*
 * precheck.c
 *		Whether an expression would fail on the current row.
 *
 * An error cannot be caught without a subtransaction, which a parallel query
 * may not start before version 17.  So each call that common/precheck_kind.c
 * lists gets a check of its arguments.  The innermost come first, so computing
 * an argument is itself known to be safe.  The planner has seen to it that
 * nothing else in the expression can fail.
 *
 * The answer must be exact both ways.  The join tries the rows that are refused
 * here last, in no particular order.  If one of them could match, it might be
 * the row that spares stock an error which we would then raise.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/typcache.h"

#include "common/precheck_kind.h"
#include "runtime/hash_key.h"
#include "runtime/precheck.h"
#include "runtime/precheck_time.h"

#define MAX_ARGUMENTS 7 /* of make_interval() */

/* The check of one call; or, with SJ_PRECHECK_NONE, a branch of a CASE. */
typedef struct SjPrecheck
{
	SjPrecheckKind kind;
	Oid function;
	Oid result_type;
	int16 result_width;
	int nargs;
	ExprState *args[MAX_ARGUMENTS];
	Oid types[MAX_ARGUMENTS];
	int16 widths[MAX_ARGUMENTS];
	TypeCacheEntry *range;
	List *branch; /* the checks to make if the one argument is true */
} SjPrecheck;

typedef struct PrecheckList
{
	PlanState *parent;
	List *checks;
} PrecheckList;

static SjPrecheck *
make_check(SjPrecheckKind kind, Node *call, List *args, PlanState *parent)
{
	SjPrecheck *check = palloc0(sizeof(SjPrecheck));

	Assert(list_length(args) <= MAX_ARGUMENTS);
	check->kind = kind;
	if (IsA(call, FuncExpr))
		check->function = ((FuncExpr *) call)->funcid;
	else if (IsA(call, OpExpr))
		check->function = get_opcode(((OpExpr *) call)->opno);
	check->result_type = exprType(call);
	check->result_width = get_typlen(check->result_type);
	check->nargs = list_length(args);
	for (int i = 0; i < check->nargs; i++)
	{
		check->args[i] = ExecInitExpr(list_nth(args, i), parent);
		check->types[i] = getBaseType(exprType(list_nth(args, i)));
		check->widths[i] = get_typlen(check->types[i]);
	}
	if (kind == SJ_PRECHECK_RANGE)
		check->range =
			lookup_type_cache(check->result_type, TYPECACHE_RANGE_INFO);
	return check;
}

/* Make some checks only where a condition is true. */
static List *
only_if(void *condition, List *checks, PlanState *parent)
{
	SjPrecheck *check;

	if (checks == NIL)
		return NIL;
	check =
		make_check(SJ_PRECHECK_NONE, condition, list_make1(condition), parent);
	check->branch = checks;
	return list_make1(check);
}

/* When does a CASE, COALESCE, AND or OR go on past one of its arguments? */
static Node *
goes_past(const Node *node, Expr *arg)
{
	BooleanTest truth = {.xpr.type = T_BooleanTest,
						 .arg = arg,
						 .booltesttype =
							 is_andclause(node) ? IS_NOT_FALSE : IS_NOT_TRUE};
	NullTest null = {
		.xpr.type = T_NullTest, .arg = arg, .nulltesttype = IS_NULL};

	return copyObject(IsA(node, CoalesceExpr) ? (Node *) &null
											  : (Node *) &truth);
}

/* The checks of such a node's arguments, given those of what follows them. */
static List *
checks_in_turn(const Node *node, List *args, List *rest, PlanState *parent)
{
	for (int i = list_length(args) - 1; i >= 0; i--)
	{
		Expr *arg = list_nth(args, i);
		List *then = NIL;

		CHECK_FOR_INTERRUPTS();
		if (IsA(arg, CaseWhen))
		{
			then = sj_prechecks_create(((CaseWhen *) arg)->result, parent);
			arg = ((CaseWhen *) arg)->expr;
		}
		rest = list_concat(only_if(arg, then, parent),
						   only_if(goes_past(node, arg), rest, parent));
		rest = list_concat(sj_prechecks_create(arg, parent), rest);
	}
	return rest;
}

static bool
add_checks(Node *node, PrecheckList *list)
{
	PlanState *parent = list->parent;
	SjPrecheckKind kind;
	List *own = NIL;

	if (node == NULL)
		return false;

	check_stack_depth();
	if (IsA(node, CaseExpr))
		own = checks_in_turn(
			node, ((CaseExpr *) node)->args,
			sj_prechecks_create(((CaseExpr *) node)->defresult, parent),
			parent);
	else if (IsA(node, CoalesceExpr))
		own = checks_in_turn(node, ((CoalesceExpr *) node)->args, NIL, parent);
	else if (IsA(node, BoolExpr))
		own = checks_in_turn(node, ((BoolExpr *) node)->args, NIL, parent);
	else
	{
		expression_tree_walker(node, add_checks, list);
		kind = sj_precheck_kind(node);
		if (kind != SJ_PRECHECK_NONE && kind != SJ_PRECHECK_SAFE)
			own = list_make1(
				make_check(kind, node, sj_precheck_arguments(node), parent));
	}
	list->checks = list_concat(list->checks, own);
	return false;
}

/* The expression may be a List.  The result is NIL if nothing needs a check. */
List *
sj_prechecks_create(Expr *expr, PlanState *parent)
{
	PrecheckList list = {.parent = parent};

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
integer_result_fits(const SjPrecheck *check, const Datum *args)
{
	int last = check->nargs - 1;
	int64 a = sj_integer(args[0], check->widths[0]);
	int64 b = sj_integer(args[last], check->widths[last]);
	int64 result = a;
	bool overflow = false;

	if (check->kind == SJ_PRECHECK_ADD)
		overflow = pg_add_s64_overflow(a, b, &result);
	else if (check->kind == SJ_PRECHECK_SUBTRACT)
		overflow = pg_sub_s64_overflow(a, b, &result);
	else if (check->kind == SJ_PRECHECK_MULTIPLY)
		overflow = pg_mul_s64_overflow(a, b, &result);
	else if (check->kind == SJ_PRECHECK_MODULO ||
			 (check->kind == SJ_PRECHECK_DIVIDE && b != -1))
		return b != 0;
	else if (check->kind != SJ_PRECHECK_NARROW)
		overflow = pg_sub_s64_overflow(0, a, &result);

	return !overflow && fits(result, check->result_width);
}

static inline double
float_argument(const SjPrecheck *check, const Datum *args, int i)
{
	return check->types[i] == FLOAT4OID ? DatumGetFloat4(args[i])
										: DatumGetFloat8(args[i]);
}

/* Finite arguments may give no infinity, and nonzero factors no zero. */
static bool
float_result_fits(const SjPrecheck *check, const Datum *args)
{
	double a = float_argument(check, args, 0);
	double b = float_argument(check, args, 1);
	bool scales = check->kind == SJ_PRECHECK_MULTIPLY ||
				  check->kind == SJ_PRECHECK_DIVIDE;
	double result;

	if (check->kind == SJ_PRECHECK_DIVIDE && b == 0)
		return isnan(a);
	if (!isfinite(a) || !isfinite(b) || a == 0 || b == 0)
		return true;

	if (scales)
		result = check->kind == SJ_PRECHECK_MULTIPLY ? a * b : a / b;
	else
		result = check->kind == SJ_PRECHECK_ADD ? a + b : a - b;
	if (check->result_type == FLOAT4OID)
		result = (float) result;
	return isfinite(result) && (result != 0 || !scales);
}

static bool
numeric_result_fits(const SjPrecheck *check, const Datum *args)
{
	Numeric a = DatumGetNumeric(args[0]);
	Numeric b = DatumGetNumeric(args[1]);
	bool fails = false;

	if (check->kind == SJ_PRECHECK_ADD)
		numeric_add_opt_error(a, b, &fails);
	else if (check->kind == SJ_PRECHECK_SUBTRACT)
		numeric_sub_opt_error(a, b, &fails);
	else if (check->kind == SJ_PRECHECK_MULTIPLY)
		numeric_mul_opt_error(a, b, &fails);
	else
		numeric_div_opt_error(a, b, &fails);
	return !fails;
}

static bool
has_successor(const SjPrecheck *check, Datum bound)
{
	int64 value = sj_integer(bound, check->widths[0]);

	if (check->types[0] == DATEOID)
		return DATE_NOT_FINITE(value) || IS_VALID_DATE(value + 1);
	return value < PG_INT64_MAX && fits(value + 1, check->widths[0]);
}

/*
 * A NULL bound stands for none.  A discrete range is brought to the form "[)",
 * which adds one to a bound of the other kind, unless the range is empty.
 */
static bool
can_make_range(const SjPrecheck *check, const Datum *args, const bool *nulls)
{
	const char *marks = "[)";
	int order = -1;

	if (check->nargs == 3)
		marks = nulls[2] ? "" : TextDatumGetCString(args[2]);
	if (strlen(marks) != 2 || strchr("[(", marks[0]) == NULL ||
		strchr("])", marks[1]) == NULL)
		return false;

	if (!nulls[0] && !nulls[1])
		order = DatumGetInt32(
			FunctionCall2Coll(&check->range->rng_cmp_proc_finfo,
							  check->range->rng_collation, args[0], args[1]));
	if (order > 0)
		return false;
	if (!OidIsValid(check->range->rng_canonical_finfo.fn_oid) ||
		(order == 0 && strcmp(marks, "[]") != 0))
		return true;
	return (nulls[0] || marks[0] == '[' || has_successor(check, args[0])) &&
		   (nulls[1] || marks[1] == ')' || has_successor(check, args[1]));
}

/* For a strict function, none of whose arguments is NULL. */
static bool
call_succeeds(const SjPrecheck *check, const Datum *args)
{
	SjTimeCall call = {check->function, check->result_type, check->nargs,
					   check->types, args};

	switch (check->kind)
	{
		case SJ_PRECHECK_ADD_TIME:
			return sj_can_add_times(&call, 1);
		case SJ_PRECHECK_SUBTRACT_TIME:
			return sj_can_add_times(&call, -1);
		case SJ_PRECHECK_CONVERT_TIME:
			return sj_can_convert_time(&call);
		case SJ_PRECHECK_READ_TIME:
			return sj_can_read_time(args[check->nargs - 1]);
		case SJ_PRECHECK_SCALE_INTERVAL:
			return sj_can_scale_interval(&call);
		case SJ_PRECHECK_MAKE_INTERVAL:
			return sj_can_make_interval(&call);
		case SJ_PRECHECK_PARSE_INTERVAL:
			return sj_can_parse_interval(TextDatumGetCString(args[0]));
		default:
			break;
	}
	if (check->result_type == NUMERICOID)
		return numeric_result_fits(check, args);
	if (check->result_type == FLOAT4OID || check->result_type == FLOAT8OID)
		return float_result_fits(check, args);
	return integer_result_fits(check, args);
}

static bool
passes(const SjPrecheck *check, ExprContext *context)
{
	Datum args[MAX_ARGUMENTS] = {0};
	bool nulls[MAX_ARGUMENTS] = {0};
	bool has_null = false;

	for (int i = 0; i < check->nargs; i++)
	{
		args[i] = ExecEvalExpr(check->args[i], context, &nulls[i]);
		has_null |= nulls[i];
	}

	if (check->kind == SJ_PRECHECK_RANGE)
		return can_make_range(check, args, nulls);
	if (has_null)
		return true;
	if (check->kind != SJ_PRECHECK_NONE)
		return call_succeeds(check, args);

	check_stack_depth();
	return !DatumGetBool(args[0]) || sj_prechecks_pass(check->branch, context);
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
