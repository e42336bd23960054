/*
 * not_in.c
 *		Rewrites NOT IN and <> ALL to a NULL-aware anti join.
 *
 *		WHERE x NOT IN (SELECT y FROM r)
 *
 * keeps a row only if "x = y" is false for every y, so it is the same as
 *
 *		WHERE NOT EXISTS (SELECT FROM (SELECT y FROM r) s
 *						  WHERE (x = s.y) IS NOT FALSE)
 *
 * with one conjunct per column.  The planner makes a join of an EXISTS only if
 * all of its correlation is in its own WHERE clause, so a subquery that is
 * simple enough is not wrapped but gets the conjuncts itself.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "analyze/effects.h"
#include "analyze/fallible.h"
#include "rewrite/build.h"
#include "analyze/columns.h"
#include "analyze/failures.h"
#include "rewrite/sublink_rewrites.h"
#include "analyze/reads.h"
#include "analyze/protection.h"
#include "analyze/tables.h"

typedef struct NotIn
{
	SjMatch match;
	SjQueryLevel *subquery;
	SjCondition *condition;
	List *equalities;	   /* OpExpr; each compares with one Param, in order */
	Bitmapset *never_null; /* positions of those that are true or false */
	bool correlated;
	bool wrapped;
	bool left_can_fail; /* the first column of the left side */
} NotIn;

/* The comparisons of a NOT IN or <> ALL as equalities, else NIL. */
static List *
find_equalities(const SjQueryLevel *subquery)
{
	const SubLink *sublink = subquery->sublink;
	bool all = sublink->subLinkType == ALL_SUBLINK;
	Node *test = sublink->testexpr;
	List *comparisons;
	List *equalities = NIL;
	ListCell *lc;

	if (all ? subquery->negated
			: sublink->subLinkType != ANY_SUBLINK || !subquery->negated)
		return NIL;

	/* Rows are equal if all their fields are, and differ if any does. */
	comparisons = (all ? is_orclause(test) : is_andclause(test))
					  ? ((BoolExpr *) test)->args
					  : list_make1(test);

	foreach (lc, comparisons)
	{
		OpExpr *comparison = lfirst(lc);
		Oid opno;

		if (!IsA(comparison, OpExpr))
			return NIL;

		opno = all ? get_negator(comparison->opno) : comparison->opno;
		if (!OidIsValid(opno) || get_oprrest(opno) != F_EQSEL)
			return NIL;

		equalities = lappend(
			equalities,
			make_opclause(opno, BOOLOID, false, linitial(comparison->args),
						  lsecond(comparison->args), InvalidOid,
						  comparison->inputcollid));
	}
	return equalities;
}

/* Can the planner merge a subquery into the level above? */
static bool
can_be_pulled_up(const Query *subquery, bool correlated)
{
	Query rest = *subquery;
	FromExpr from = *subquery->jointree;

	if (subquery->hasAggs || subquery->groupClause != NIL ||
		subquery->groupingSets != NIL || subquery->havingQual != NULL ||
		subquery->hasWindowFuncs || subquery->hasTargetSRFs ||
		subquery->hasDistinctOn || subquery->sortClause != NIL ||
		subquery->limitCount != NULL || subquery->limitOffset != NULL ||
		subquery->setOperations != NULL || subquery->cteList != NIL)
		return false;

	from.quals = NULL;
	rest.jointree = &from;
	rest.targetList = NIL;
	return !correlated || !contain_vars_of_level((Node *) &rest, 1);
}

/*
 * As written, the left side is computed only if the subquery has a row, and a
 * later column only if the earlier ones equal that row's.
 */
static SjVerdict
check_left_side(NotIn *not_in)
{
	ListCell *lc;

	foreach (lc, not_in->equalities)
	{
		if (!sj_can_fail(not_in->match.level, get_leftop(lfirst(lc))))
			continue;
		if (not_in->correlated || foreach_current_index(lc) > 0 ||
			!sj_is_repeatable(not_in->match.level,
							  (Node *) not_in->subquery->query))
			return SJ_REFUSE_MAY_RAISE_ERROR;

		/* The subquery is planned once more; see only_if_any_row(). */
		not_in->left_can_fail = true;
		not_in->match.new_joins++;
	}
	return SJ_ACCEPT;
}

/* As a join it runs later, so other conditions meet the rows that it drops. */
static SjVerdict
check_other_conditions(NotIn *not_in)
{
	SjProtection protection =
		sj_find_protection(not_in->match.level, not_in->condition);

	if (protection == SJ_PROTECTS_JOIN)
		return SJ_REFUSE_SHIELDS_CONDITION;

	/* A correlated subquery is never hashed. */
	not_in->match.needs_unhashed =
		protection == SJ_PROTECTS_FILTER && !not_in->correlated;
	return SJ_ACCEPT;
}

static SjVerdict
check_not_in(NotIn *not_in)
{
	SjQueryLevel *level = not_in->match.level;
	Query *subquery = not_in->subquery->query;
	SjCondition *condition = not_in->condition;
	SjVerdict verdict;
	ListCell *lc;

	/* Elsewhere, NULL and false are not the same. */
	if (condition == NULL || sj_is_merge_query(level->query))
		return SJ_REFUSE_NOT_TOP_LEVEL;

	foreach (lc, not_in->equalities)
	{
		OpExpr *op = lfirst(lc);

		/* Without a collation it fails, in words that depend on the plan. */
		if (sj_lacks_collation(linitial(op->args), op->inputcollid))
			return SJ_REFUSE_UNHASHABLE_TYPE;
		if (!op_strict(op->opno) ||
			!op_hashjoinable(op->opno, exprType(linitial(op->args))))
			return SJ_REFUSE_UNHASHABLE_TYPE;
	}

	sj_find_reads(level);
	if (bms_is_empty(condition->tables))
		return SJ_REFUSE_NO_COLUMN;
	if (sj_has_effects(level, (Node *) level->query->jointree))
		return SJ_REFUSE_VOLATILE;

	/* Merged into a level that rechecks, the join would not see the new row. */
	if (level->under_recheck && condition->correlated)
		return SJ_REFUSE_CONCURRENT_UPDATE;

	not_in->correlated = contain_vars_of_level((Node *) subquery, 1);
	not_in->wrapped = !can_be_pulled_up(subquery, not_in->correlated);
	if (not_in->correlated && not_in->wrapped)
		return SJ_REFUSE_COMPLEX_CORRELATION;

	/* As a join, it runs also on rows that belong to no outer row. */
	if (not_in->correlated && sj_level_can_fail(not_in->subquery))
		return SJ_REFUSE_MAY_RAISE_ERROR;

	verdict = check_left_side(not_in);
	return verdict != SJ_ACCEPT ? verdict : check_other_conditions(not_in);
}

static Bitmapset *
find_never_null(const NotIn *not_in)
{
	SjQueryLevel *level = not_in->match.level;
	Bitmapset *positions = NULL;
	ListCell *lc;

	foreach (lc, not_in->equalities)
	{
		int position = foreach_current_index(lc);
		Node *right = sj_strip_relabels(get_rightop(lfirst(lc)));

		if (IsA(right, Param) &&
			sj_never_null(level, &level->scope, get_leftop(lfirst(lc))) &&
			sj_output_never_null(not_in->subquery, (AttrNumber) (position + 1)))
			positions = bms_add_member(positions, position);
	}
	return positions;
}

static SjMatch *
match_not_in(SjQueryLevel *level, SjQueryLevel *subquery, List *equalities,
			 int joins)
{
	NotIn *not_in = palloc0(sizeof(NotIn));
	SjMatch *match = &not_in->match;

	not_in->subquery = subquery;
	not_in->equalities = equalities;
	not_in->condition = subquery->condition;

	match->level = level;
	match->table = sj_level_table(subquery);
	match->column = sj_plain_column(get_leftop(linitial(equalities)));
	match->needs_recheck = sj_can_be_rechecked(level->query);
	match->new_joins = 1;
	match->verdict = joins < SJ_MAX_NEW_JOINS ? check_not_in(not_in)
											  : SJ_REFUSE_TOO_MANY_JOINS;

	/* A recheck finds its join by the IS NOT FALSE, so that has to stay. */
	if (match->verdict == SJ_ACCEPT && !match->needs_recheck)
		not_in->never_null = find_never_null(not_in);
	return match;
}

/* Once a level has all the joins that it may get, no more are checked. */
static List *
find_not_ins(SjQueryLevel *level)
{
	List *matches = NIL;
	int joins = 0;
	ListCell *lc;

	foreach (lc, level->sublinks)
	{
		List *equalities = find_equalities(lfirst(lc));
		SjMatch *match;

		CHECK_FOR_INTERRUPTS();
		if (equalities == NIL)
			continue;

		match = match_not_in(level, lfirst(lc), equalities, joins);
		matches = lappend(matches, match);
		if (match->verdict == SJ_ACCEPT)
			joins += match->new_joins;
	}
	return matches;
}

/* The right operand is a Param, possibly under casts. */
static Node *
replace_param(Node *node, Node *column)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK)
		return column;
	return expression_tree_mutator(node, replace_param, column);
}

static Node *
make_not_false(OpExpr *equality)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg = (Expr *) equality;
	test->booltesttype = IS_NOT_FALSE;
	test->location = -1;
	return (Node *) test;
}

/* CASE WHEN EXISTS (subquery) THEN expr END */
static Node *
only_if_any_row(Node *expr, const Query *subquery)
{
	CaseExpr *result = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = (Expr *) sj_make_exists(copyObjectImpl(subquery));
	when->result = (Expr *) expr;
	when->location = -1;

	result->casetype = exprType(expr);
	result->casecollid = exprCollation(expr);
	result->args = list_make1(when);
	result->defresult = (Expr *) makeNullConst(
		result->casetype, exprTypmod(expr), result->casecollid);
	result->location = -1;
	return (Node *) result;
}

static List *
make_conjuncts(const NotIn *not_in, List *outputs)
{
	List *conjuncts = NIL;
	ListCell *lc;

	foreach (lc, not_in->equalities)
	{
		int position = foreach_current_index(lc);
		OpExpr *op = lfirst(lc);
		TargetEntry *output = list_nth(outputs, position);
		Node *column = not_in->wrapped
						   ? (Node *) makeVarFromTargetEntry(1, output)
						   : (Node *) output->expr;

		if (position == 0 && not_in->left_can_fail)
			linitial(op->args) =
				only_if_any_row(linitial(op->args), not_in->subquery->query);
		IncrementVarSublevelsUp(linitial(op->args), 1, 0);
		lsecond(op->args) = replace_param(lsecond(op->args), column);
		conjuncts =
			lappend(conjuncts, bms_is_member(position, not_in->never_null)
								   ? (Node *) op
								   : make_not_false(op));
	}
	return conjuncts;
}

static void
apply_not_in(SjMatch *match, SjNeeds *needs)
{
	NotIn *not_in = (NotIn *) match;
	Query *subquery = not_in->subquery->query;
	Query *exists = subquery;
	List *conjuncts = make_conjuncts(not_in, subquery->targetList);

	needs->large_not_in |=
		!not_in->correlated && sj_is_large_table(match->table);
	needs->unhashed |= match->needs_unhashed;
	if (match->needs_recheck)
		sj_mark_not_in(&needs->rechecks, conjuncts);

	if (!not_in->wrapped)
	{
		exists->targetList = NIL;
		exists->distinctClause = NIL;
	}
	else
	{
		exists = sj_make_select();
		IncrementVarSublevelsUp((Node *) subquery, 1, 1);
		sj_add_from(exists, sj_make_subquery_rte(subquery, "not_in"));
	}

	exists->hasSubLinks |= checkExprHasSubLink((Node *) conjuncts);
	exists->jointree->quals = make_and_qual(
		exists->jointree->quals, (Node *) make_ands_explicit(conjuncts));
	not_in->condition->expr =
		(Node *) make_notclause((Expr *) sj_make_exists(exists));
}

const SjRewrite sj_not_in_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "NOT IN",
	.result = "anti join",
	.find = find_not_ins,
	.apply = apply_not_in,
};
