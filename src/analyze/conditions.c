/*
 * conditions.c
 *		Brings conditions to one form, for matching.
 *
 *		NOT (a = b OR c IS NULL)	a <> b AND c IS NOT NULL
 *		p IS TRUE, p = true			p, unless IS TRUE holds an AND together
 *		p IS FALSE, p = false		NOT p
 *		a < b OR a > b				a <> b
 *
 * The result is true exactly where the condition is, but may be NULL where that
 * is false, or the reverse.  So it suits WHERE and ON, and not a select list.
 * Nothing is evaluated or changed: the result shares what it leaves as it is.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/conditions.h"
#include "analyze/constants.h"
#include "analyze/fallible.h"
#include "analyze/functions.h"
#include "common/compat.h"

static Node *normalize(Node *condition, bool negate);

/* A user's function may hide a volatile default, which no caller would see. */
static bool
may_differ_from_copy(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return IsA(node, SubLink) || IsA(node, SubPlan) ||
		   check_functions_in_node(node, sj_is_users_function, NULL) ||
		   expression_tree_walker(node, may_differ_from_copy, NULL);
}

/* The <> of the btree family in which two operators are < and >. */
static Oid
inequality_of(Oid one, Oid other)
{
	List *roles = get_op_index_interpretation(one);
	ListCell *lc;

	foreach (lc, roles)
	{
		OpIndexInterpretation *role = lfirst(lc);
		CompareType type = sj_interpretation_type(role);
		Oid equality;

		if ((type != COMPARE_LT && type != COMPARE_GT) ||
			!sj_is_btree_family(role->opfamily_id) ||
			other != get_opfamily_member(
						 role->opfamily_id, role->oplefttype, role->oprighttype,
						 type == COMPARE_LT ? BTGreaterStrategyNumber
											: BTLessStrategyNumber))
			continue;

		equality =
			get_opfamily_member(role->opfamily_id, role->oplefttype,
								role->oprighttype, BTEqualStrategyNumber);
		if (OidIsValid(equality))
			return get_negator(equality);
	}
	return InvalidOid;
}

/* Replacing any other operator would change who may run the statement. */
static bool
is_strict_and_public(Oid opno)
{
	return OidIsValid(opno) && op_strict(opno) &&
		   sj_function_aclcheck(get_opcode(opno), ACL_ID_PUBLIC) == ACLCHECK_OK;
}

/* "a <> b" for "a < b" and either "a > b" or "b < a", else NULL. */
static Node *
merge_inequalities(Node *first, Node *second)
{
	OpExpr *one = (OpExpr *) first;
	OpExpr *other = (OpExpr *) second;
	OpExpr *merged;
	Oid opno;

	if (!is_opclause(first) || !is_opclause(second) ||
		list_length(one->args) != 2 || list_length(other->args) != 2 ||
		one->inputcollid != other->inputcollid)
		return NULL;

	if (equal(one->args, other->args))
		opno = inequality_of(one->opno, other->opno);
	else if (equal(linitial(one->args), lsecond(other->args)) &&
			 equal(lsecond(one->args), linitial(other->args)))
		opno = inequality_of(one->opno, get_commutator(other->opno));
	else
		return NULL;

	if (!is_strict_and_public(opno) || !is_strict_and_public(one->opno) ||
		!is_strict_and_public(other->opno) ||
		type_is_rowtype(exprType(linitial(one->args))) ||
		may_differ_from_copy((Node *) one->args, NULL))
		return NULL;

	merged = (OpExpr *) make_opclause(opno, BOOLOID, false, linitial(one->args),
									  lsecond(one->args), InvalidOid,
									  one->inputcollid);
	set_opfuncid(merged);
	return (Node *) merged;
}

/* Only neighbours are merged, which keeps the order of evaluation. */
static List *
append_arm(List *arms, Node *arm)
{
	Node *merged = arms != NIL ? merge_inequalities(llast(arms), arm) : NULL;

	if (merged == NULL)
		return lappend(arms, arm);
	llast(arms) = merged;
	return arms;
}

static Node *
normalize_and_or(BoolExpr *expr, bool negate)
{
	BoolExprType type =
		(expr->boolop == AND_EXPR) != negate ? AND_EXPR : OR_EXPR;
	List *args = NIL;
	bool changed = negate;
	ListCell *lc;

	foreach (lc, expr->args)
	{
		Node *arg = normalize(lfirst(lc), negate);

		changed |= arg != lfirst(lc);
		if (IsA(arg, BoolExpr) && ((BoolExpr *) arg)->boolop == type)
		{
			args = list_concat(args, ((BoolExpr *) arg)->args);
			changed = true;
		}
		else
			args = type == OR_EXPR ? append_arm(args, arg) : lappend(args, arg);
	}

	if (list_length(args) == 1)
		return linitial(args);
	if (!changed && list_length(args) == list_length(expr->args))
		return (Node *) expr;
	return (Node *) makeBoolExpr(type, args, -1);
}

/* In "p = true" and the like, return p, and flip *negate if it means NOT p. */
static Node *
compared_with_boolean(const OpExpr *op, bool *negate)
{
	if (op->opno != BooleanEqualOperator && op->opno != BooleanNotEqualOperator)
		return NULL;

	for (int side = 0; side < 2; side++)
	{
		const Const *value = list_nth(op->args, side);

		if (!IsA(value, Const) || value->constisnull)
			continue;
		*negate ^= DatumGetBool(value->constvalue) !=
				   (op->opno == BooleanEqualOperator);
		return list_nth(op->args, 1 - side);
	}
	return NULL;
}

static bool
is_exists(const Node *node)
{
	while (is_notclause(node))
		node = (Node *) get_notclausearg(node);
	return IsA(node, SubLink) &&
		   ((const SubLink *) node)->subLinkType == EXISTS_SUBLINK;
}

/* A condition in normal form has its ANDs at the top or in the arms of OR. */
static bool
has_and(Node *normal, void *unused)
{
	return is_andclause(normal) ||
		   (is_orclause(normal) &&
			expression_tree_walker(normal, has_and, NULL));
}

/* Under NOT the planner calls its negator, which need not agree with it. */
static bool
has_users_operator(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return ((IsA(node, OpExpr) || IsA(node, ScalarArrayOpExpr)) &&
			check_functions_in_node(node, sj_is_users_function, NULL)) ||
		   expression_tree_walker(node, has_users_operator, NULL);
}

/*
 * Under IS TRUE an AND runs from left to right, so one part may guard the next.
 * The planner would sort a bare one by cost, and send its parts to their scans.
 * EXISTS is never NULL, so that for it IS NOT TRUE means IS FALSE.
 */
static Node *
normalize_test(BooleanTest *test)
{
	BoolTestType type = test->booltesttype;
	Node *arg = (Node *) test->arg;

	if (type == IS_TRUE || (type == IS_FALSE && !has_users_operator(arg, NULL)))
	{
		Node *bare = normalize(arg, type == IS_FALSE);

		return has_and(bare, NULL) && sj_can_fail(NULL, bare) ? (Node *) test
															  : bare;
	}
	if ((type == IS_NOT_TRUE || type == IS_NOT_FALSE) && is_exists(arg))
		return normalize(arg, type == IS_NOT_TRUE);
	return (Node *) test;
}

/*
 * In "CASE WHEN EXISTS (...) THEN 1 ELSE 0 END = 1", as written for servers
 * without booleans, return the EXISTS, and flip *negate if it means NOT EXISTS.
 */
static Node *
compared_with_flag(const OpExpr *op, bool *negate)
{
	CaseExpr *flag = linitial(op->args);
	CaseWhen *when;
	bool is_then;

	if (op->opno != Int4EqualOperator || !IsA(flag, CaseExpr) ||
		flag->arg != NULL || list_length(flag->args) != 1)
		return NULL;

	when = linitial(flag->args);
	is_then = equal(when->result, lsecond(op->args));
	if (!is_exists((Node *) when->expr) || !IsA(when->result, Const) ||
		!IsA(flag->defresult, Const) || ((Const *) when->result)->constisnull ||
		((Const *) flag->defresult)->constisnull ||
		is_then == equal(flag->defresult, lsecond(op->args)))
		return NULL;

	*negate ^= !is_then;
	return (Node *) when->expr;
}

static Node *
normalize(Node *condition, bool negate)
{
	Node *operand;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (is_notclause(condition))
	{
		operand = (Node *) get_notclausearg(condition);
		if (!negate && IsA(operand, SubLink))
			return condition;
		return normalize(operand, !negate);
	}
	if (IsA(condition, BoolExpr))
		return normalize_and_or((BoolExpr *) condition, negate);
	if (is_opclause(condition))
	{
		operand = compared_with_boolean((OpExpr *) condition, &negate);
		if (operand == NULL)
			operand = compared_with_flag((OpExpr *) condition, &negate);
		if (operand != NULL)
			return normalize(operand, negate);
	}

	if (negate)
	{
		condition = negate_clause(condition);
		if (is_opclause(condition))
			set_opfuncid((OpExpr *) condition);
		else if (IsA(condition, ScalarArrayOpExpr))
			set_sa_opfuncid((ScalarArrayOpExpr *) condition);
	}

	return IsA(condition, BooleanTest)
			   ? normalize_test((BooleanTest *) condition)
			   : condition;
}

/* Takes an expression before or after planning, but no RestrictInfo. */
Node *
sj_normalize_condition(Node *condition)
{
	return normalize(condition, false);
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

Node *
sj_make_boolean_test(Node *arg, BoolTestType type)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg = (Expr *) arg;
	test->booltesttype = type;
	test->location = -1;
	return (Node *) test;
}

/*
 * The normal form, but for IS TRUE around each subquery that it would lay bare,
 * as in NOT (EXISTS a OR EXISTS b).  The planner would make a join of a bare
 * one, which a rewrite must first prove safe.
 */
Node *
sj_normalize_plain_condition(Node *condition)
{
	Node *normal = normalize(condition, false);
	List *conjuncts = NIL;
	bool negated;
	ListCell *lc;

	if (normal == condition)
		return condition;

	foreach (lc, is_andclause(normal) ? ((BoolExpr *) normal)->args
									  : list_make1(normal))
		conjuncts =
			lappend(conjuncts, sj_bare_sublink(lfirst(lc), &negated) != NULL
								   ? sj_make_boolean_test(lfirst(lc), IS_TRUE)
								   : lfirst(lc));
	return (Node *) make_ands_explicit(conjuncts);
}

/*
 * How an operator compares integers, as a btree strategy or COMPARE_NE; or 0.
 */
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
	OpExpr *op = (OpExpr *) condition;
	bool commuted;
	int comparison;
	int64 bound;

	if (!is_opclause(condition) || list_length(op->args) != 2)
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

typedef struct InnerJoins
{
	Bitmapset *rtindexes;
	Index depth;
} InnerJoins;

static bool
forget_nulling(Node *node, InnerJoins *join)
{
	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Var))
	{
		if (((Var *) node)->varlevelsup == join->depth)
			sj_forget_nulling_joins((Var *) node, join->rtindexes);
	}
	else if (IsA(node, Query))
	{
		join->depth++;
		query_tree_walker((Query *) node, forget_nulling, join, 0);
		join->depth--;
	}
	else
		expression_tree_walker(node, forget_nulling, join);
	return false;
}

/* Turn outer joins into inner ones, in place. */
void
sj_make_joins_inner(Query *query, List *joins)
{
	InnerJoins inner = {0};
	ListCell *lc;

	foreach (lc, joins)
	{
		JoinExpr *join = lfirst(lc);

		join->jointype = JOIN_INNER;
		rt_fetch(join->rtindex, query->rtable)->jointype = JOIN_INNER;
		inner.rtindexes = bms_add_member(inner.rtindexes, join->rtindex);
	}
	if (joins != NIL)
		query_tree_walker(query, forget_nulling, &inner, 0);
}
