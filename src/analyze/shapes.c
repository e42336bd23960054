/*
 * shapes.c
 *		Recognises the small expressions that rewrites and joins look for.
 *
 * Most functions return the part that matters, or NULL for any other shape.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_opfamily.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/constants.h"
#include "analyze/shapes.h"
#include "common/compat.h"

/* Look through the casts that leave a datum as it is. */
Node *
sj_without_relabel(Node *expr)
{
	while (expr != NULL && IsA(expr, RelabelType))
		expr = (Node *) ((RelabelType *) expr)->arg;
	return expr;
}

/* Look through COLLATE as well. */
Node *
sj_strip_relabels(Node *expr)
{
	expr = sj_without_relabel(expr);
	while (IsA(expr, CollateExpr))
		expr = sj_without_relabel((Node *) ((CollateExpr *) expr)->arg);
	return expr;
}

/* The same for a cast that changes no element, as from varchar[] to text[]. */
Node *
sj_strip_array_relabels(Node *array)
{
	array = sj_strip_relabels(array);
	if (IsA(array, ArrayCoerceExpr) &&
		IsA(sj_strip_relabels((Node *) ((ArrayCoerceExpr *) array)->elemexpr),
			CaseTestExpr))
		return (Node *) ((ArrayCoerceExpr *) array)->arg;
	return array;
}

/* The column of the expression's own level that it amounts to, or NULL. */
Var *
sj_plain_column(Node *expr)
{
	Var *var = (Var *) sj_strip_relabels(expr);

	if (!IsA(var, Var) || var->varlevelsup != 0 ||
		var->varattno == InvalidAttrNumber)
		return NULL;
	return var;
}

/* An operator with two operands. */
OpExpr *
sj_binary_op(const Node *node)
{
	return is_opclause(node) && list_length(((const OpExpr *) node)->args) == 2
			   ? (OpExpr *) node
			   : NULL;
}

/* The same, if it is the equality of a btree family. */
OpExpr *
sj_btree_equality(const Node *node)
{
	OpExpr *op = sj_binary_op(node);

	return op != NULL &&
				   op_mergejoinable(op->opno, exprType(linitial(op->args)))
			   ? op
			   : NULL;
}

/* Is this an operator between two plain columns? */
bool
sj_compares_columns(Node *expr)
{
	return sj_binary_op(expr) != NULL &&
		   sj_plain_column(get_leftop(expr)) != NULL &&
		   sj_plain_column(get_rightop(expr)) != NULL;
}

/* The x of "x IS [NOT] NULL", unless that tests the fields of a row. */
Node *
sj_null_tested(const Node *node, NullTestType type)
{
	const NullTest *test = (const NullTest *) node;

	return IsA(node, NullTest) && test->nulltesttype == type && !test->argisrow
			   ? (Node *) test->arg
			   : NULL;
}

/* Is it "operand IS NULL"? */
bool
sj_tests_for_null(const Node *node, Node *operand)
{
	Node *tested = sj_null_tested(node, IS_NULL);

	return tested != NULL &&
		   equal(sj_strip_relabels(tested), sj_strip_relabels(operand));
}

/* Is the first "a = b", and the second "a IS NULL AND b IS NULL"? */
static bool
is_equal_or_both_null(const Node *first, const Node *second)
{
	List *operands = is_opclause(first) ? ((const OpExpr *) first)->args : NIL;
	List *tests =
		is_andclause(second) ? ((const BoolExpr *) second)->args : NIL;

	if (list_length(operands) != 2 || list_length(tests) != 2)
		return false;

	return (sj_tests_for_null(linitial(tests), linitial(operands)) &&
			sj_tests_for_null(lsecond(tests), lsecond(operands))) ||
		   (sj_tests_for_null(linitial(tests), lsecond(operands)) &&
			sj_tests_for_null(lsecond(tests), linitial(operands)));
}

/* The equality of a clause in which NULL equals NULL, or else NULL. */
OpExpr *
sj_null_safe_equality(Expr *clause)
{
	List *arms;

	/* The parser turns IS NOT DISTINCT FROM into this. */
	if (is_notclause(clause) && IsA(get_notclausearg(clause), DistinctExpr))
		return (OpExpr *) get_notclausearg(clause);

	if (!is_orclause(clause) || list_length(((BoolExpr *) clause)->args) != 2)
		return NULL;
	arms = ((BoolExpr *) clause)->args;
	if (is_equal_or_both_null(linitial(arms), lsecond(arms)))
		return linitial(arms);
	if (is_equal_or_both_null(lsecond(arms), linitial(arms)))
		return lsecond(arms);
	return NULL;
}

/* The first argument of an aggregate; count(*) has none. */
Node *
sj_aggregate_argument(const Aggref *call)
{
	return call->args != NIL
			   ? (Node *) linitial_node(TargetEntry, call->args)->expr
			   : NULL;
}

/* The EXISTS, IN or the like that a condition is, with or without NOT. */
SubLink *
sj_bare_sublink(Node *condition, bool *negated)
{
	*negated = is_notclause(condition);
	if (*negated)
		condition = (Node *) get_notclausearg(condition);
	return IsA(condition, SubLink) ? (SubLink *) condition : NULL;
}

/* The first entry of a sublink's target list. */
Node *
sj_sublink_output(const SubLink *sublink)
{
	Query *query = castNode(Query, sublink->subselect);

	return (Node *) linitial_node(TargetEntry, query->targetList)->expr;
}

/*
 * IN, ANY and ALL compare each output column in turn, under one AND or OR.
 * This is the operator that takes a column, if no function is applied to it.
 */
OpExpr *
sj_comparison_of_column(const SubLink *sublink, AttrNumber column)
{
	Node *test = sublink->testexpr;
	List *all = test != NULL && IsA(test, BoolExpr) ? ((BoolExpr *) test)->args
													: list_make1(test);
	OpExpr *op = column <= list_length(all)
					 ? sj_binary_op(list_nth(all, column - 1))
					 : NULL;

	return op != NULL && IsA(sj_strip_relabels(lsecond(op->args)), Param)
			   ? op
			   : NULL;
}

/* How an operator compares integers: a btree strategy, COMPARE_NE or 0. */
static int
integer_comparison(Oid opno)
{
	Oid negator = get_negator(opno);

	if (OidIsValid(negator) &&
		get_op_opfamily_strategy(negator, INTEGER_BTREE_FAM_OID) ==
			BTEqualStrategyNumber)
		return COMPARE_NE;
	return get_op_opfamily_strategy(opno, INTEGER_BTREE_FAM_OID);
}

/* No cast between integer types turns a count into zero, or the reverse. */
static bool
is_integer_cast(const Node *node)
{
	if (!IsA(node, FuncExpr))
		return false;

	switch (((const FuncExpr *) node)->funcid)
	{
		case F_INT2_INT4:
		case F_INT2_INT8:
		case F_INT4_INT2:
		case F_INT4_INT8:
		case F_INT8_INT2:
		case F_INT8_INT4:
			return true;
		default:
			return false;
	}
}

/*
 * Look through the casts and the "coalesce(..., 0)" around a count.  Sets
 * *zero_if_null, unless that pointer is NULL, if there is such a coalesce().
 */
Node *
sj_bare_count(Node *count, bool *zero_if_null)
{
	for (;;)
	{
		List *args =
			IsA(count, CoalesceExpr) ? ((CoalesceExpr *) count)->args : NIL;
		int64 fallback;

		if (is_integer_cast(count))
			count = linitial(((FuncExpr *) count)->args);
		else if (list_length(args) == 2 &&
				 sj_known_integer(lsecond(args), &fallback) && fallback == 0)
		{
			count = linitial(args);
			if (zero_if_null != NULL)
				*zero_if_null = true;
		}
		else
			return count;
	}
}

/* In "n = 1" or "1 = n", return n and set *value to the integer; else NULL. */
Node *
sj_equated_with_integer(Node *condition, int64 *value)
{
	OpExpr *op = (OpExpr *) condition;

	if (!is_opclause(condition) || integer_comparison(op->opno) != COMPARE_EQ)
		return NULL;
	if (sj_known_integer(lsecond(op->args), value))
		return linitial(op->args);
	return sj_known_integer(linitial(op->args), value) ? lsecond(op->args)
													   : NULL;
}

/*
 * If a condition asks whether a count is zero, as do "n = 0" and "1 > n", or
 * whether it is not, return the count.  The caller checks that it is one.
 */
Node *
sj_compared_with_zero(Node *condition, bool *is_zero)
{
	OpExpr *op = sj_binary_op(condition);
	bool commuted;
	int comparison;
	int64 bound;

	if (op == NULL)
		return NULL;

	commuted = !sj_known_integer(lsecond(op->args), &bound);
	if (commuted && !sj_known_integer(linitial(op->args), &bound))
		return NULL;
	if (bound != 0 && bound != 1)
		return NULL;

	comparison =
		integer_comparison(commuted ? get_commutator(op->opno) : op->opno);
	*is_zero = bound == 0 ? comparison == COMPARE_EQ || comparison == COMPARE_LE
						  : comparison == COMPARE_LT;
	if (*is_zero ||
		(bound == 0 ? comparison == COMPARE_NE || comparison == COMPARE_GT
					: comparison == COMPARE_GE))
		return list_nth(op->args, commuted ? 1 : 0);
	return NULL;
}
