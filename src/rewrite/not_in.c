/*
 * not_in.c
 *		Rewrites NOT IN and <> ALL to a NULL-aware anti join.
 *
 *		WHERE x NOT IN (SELECT y FROM r)
 *
 * keeps a row only if "x = y" is false for every y, so it is the same as
 *
 *		WHERE NOT EXISTS (SELECT FROM r WHERE (x = y) IS NOT FALSE)
 *
 * with one conjunct per column.  Django writes NOT (x IN (...) AND x IS NOT
 * NULL), which is "x NOT IN (...) OR x IS NULL".  That adds the conjunct
 * "x IS NOT NULL", or is a plain anti join on "x = y" if y is never NULL.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "analyze/conditions.h"
#include "analyze/equality.h"
#include "analyze/shapes.h"
#include "rewrite/any_all.h"
#include "rewrite/candidates.h"
#include "rewrite/rewrites.h"
#include "rewrite/subplan_gain.h"

typedef struct NotIn
{
	SjAnyAll base;
	Node *or_null; /* the "x IS NULL" beside it, or NULL */
} NotIn;

static bool
may_hash_all(List *comparisons)
{
	ListCell *lc;

	foreach (lc, comparisons)
		if (!sj_may_hash(lfirst(lc)))
			return false;
	return true;
}

static SjMatch *
match_not_in(SjCondition *condition, SjQueryLevel *subquery, Node *or_null)
{
	NotIn *not_in = palloc0(sizeof(NotIn));
	SjAnyAll *base = &not_in->base;
	SjMatch *match = &base->join.match;

	sj_init_any_all(base, condition, subquery,
					sj_is_sublink(subquery, ANY_SUBLINK));
	match->column = sj_plain_column(get_leftop(linitial(base->comparisons)));
	if (!may_hash_all(base->comparisons))
		match->verdict = SJ_REFUSE_UNHASHABLE_TYPE;
	else
		sj_check_any_all(base);

	if (match->verdict == SJ_ACCEPT && or_null != NULL &&
		sj_output_of_comparison_never_null(base, 0))
		base->never_null = bms_make_singleton(0);
	else
		not_in->or_null = or_null;
	return match;
}

static SubLink *
as_not_in(Node *expr)
{
	bool negated;
	SubLink *sublink = sj_bare_sublink(expr, &negated);

	return sj_is_not_in(sublink, negated) ? sublink : NULL;
}

/* The NOT IN that a condition is, alone or with "OR x IS NULL"; else NULL. */
static SubLink *
find_in_condition(const SjCondition *condition, Node **or_null)
{
	Node *normal = sj_normalize_condition(condition->expr);
	List *arms = is_orclause(normal) ? ((BoolExpr *) normal)->args : NIL;

	*or_null = NULL;
	if (list_length(arms) != 2)
		return as_not_in(normal);

	for (int i = 0; i < 2; i++)
	{
		SubLink *sublink = as_not_in(list_nth(arms, i));

		*or_null = list_nth(arms, 1 - i);
		if (sublink != NULL && is_opclause(sublink->testexpr) &&
			sj_tests_for_null(*or_null, get_leftop(sublink->testexpr)))
			return sublink;
	}
	return NULL;
}

static List *
find_not_ins(SjQueryLevel *level)
{
	List *matches = NIL;
	List *others = list_copy(level->sublinks);
	ListCell *lc;

	foreach (lc, level->sublinks != NIL ? level->scope.conditions : NIL)
	{
		Node *or_null;
		SubLink *sublink = find_in_condition(lfirst(lc), &or_null);
		SjQueryLevel *subquery;

		CHECK_FOR_INTERRUPTS();
		if (sublink == NULL)
			continue;

		subquery = sj_level_of_sublink(level, sublink);
		others = list_delete_ptr(others, subquery);
		matches = lappend(matches, match_not_in(lfirst(lc), subquery, or_null));
	}

	/* The others are only part of an expression.  Refuse them, for the log. */
	foreach (lc, others)
	{
		SjQueryLevel *subquery = lfirst(lc);

		if (sj_is_not_in(subquery->sublink, subquery->negated))
			matches = lappend(matches, match_not_in(NULL, subquery, NULL));
	}
	return matches;
}

static void
apply_not_in(SjMatch *match, SjNeeds *needs)
{
	NotIn *not_in = (NotIn *) match;
	SjSubqueryJoin *join = &not_in->base.join;
	List *conjuncts = sj_make_join_conjuncts(&not_in->base);

	if (not_in->or_null != NULL)
	{
		Node *not_null = negate_clause(not_in->or_null);

		IncrementVarSublevelsUp(not_null, 1, 0);
		conjuncts = lcons(not_null, conjuncts);
	}
	join->condition->expr = sj_make_subquery_join(join, conjuncts);
}

const SjRewrite sj_not_in_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "NOT IN",
	.result = "anti join",
	.handles = SJ_TRAITS_AROUND_CONDITION | SJ_FULL_JOIN,
	.find = find_not_ins,
	.apply = apply_not_in,
	.check_gain = sj_check_gain_over_hashing,
};
