/*
 * conditions.c
 *		Brings conditions to a normal form, for matching.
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
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/conditions.h"
#include "analyze/fallible.h"
#include "analyze/functions.h"
#include "analyze/shapes.h"
#include "common/compat.h"
#include "common/finder.h"

static Node *normalize(Node *condition, bool negate);

/*
 * Could two evaluations of it differ?  Even a stable function may have a
 * volatile default argument, which the Query does not show.
 */
static bool
may_differ_from_copy(Node *node, SjFinder *finder)
{
	return IsA(node, SubLink) || IsA(node, SubPlan) ||
		   check_functions_in_node(node, sj_is_users_function, NULL);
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
		   sj_anyone_may_execute(get_opcode(opno));
}

/* "a <> b" for "a < b" and either "a > b" or "b < a", else NULL. */
static Node *
merge_inequalities(Node *first, Node *second)
{
	OpExpr *one = sj_binary_op(first);
	OpExpr *other = sj_binary_op(second);
	Oid opno;

	if (one == NULL || other == NULL || one->inputcollid != other->inputcollid)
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
		sj_find_in_expr(one->args, may_differ_from_copy, NULL))
		return NULL;

	return sj_make_comparison(opno, linitial(one->args), lsecond(one->args),
							  one->inputcollid);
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
is_and(Node *node, SjFinder *finder)
{
	finder->skip_children = !is_orclause(node);
	return is_andclause(node);
}

/* Under NOT the planner calls its negator, which need not agree with it. */
static bool
is_users_operator(Node *node, SjFinder *finder)
{
	return (IsA(node, OpExpr) || IsA(node, ScalarArrayOpExpr)) &&
		   check_functions_in_node(node, sj_is_users_function, NULL);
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

	if (type == IS_TRUE ||
		(type == IS_FALSE && !sj_find_in_expr(arg, is_users_operator, NULL)))
	{
		Node *bare = normalize(arg, type == IS_FALSE);

		return sj_find_in_expr(bare, is_and, NULL) && sj_can_fail(NULL, bare)
				   ? (Node *) test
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

/*
 * The normal form, but with IS TRUE around each sublink that it would leave as
 * a conjunct, as from NOT (EXISTS a OR EXISTS b).  The planner would pull such
 * a sublink up into a join, which a rewrite must first prove safe.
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
