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
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/columns.h"
#include "analyze/conditions.h"
#include "analyze/equality.h"
#include "rewrite/any_all.h"
#include "rewrite/rewrites.h"
#include "rewrite/subplan_gain.h"

typedef struct NotIn
{
	SjAnyAll base;
	NullTest *or_null; /* the "x IS NULL" beside it, or NULL */
} NotIn;

static SjVerdict
check_not_in(NotIn *not_in)
{
	ListCell *lc;

	foreach (lc, not_in->base.comparisons)
		if (!sj_may_hash(lfirst(lc)))
			return SJ_REFUSE_UNHASHABLE_TYPE;
	return sj_check_subquery_join(&not_in->base.join);
}

static void
find_never_null(NotIn *not_in)
{
	sj_find_never_null(&not_in->base);
	if (not_in->or_null != NULL &&
		sj_output_of_comparison_never_null(&not_in->base, 0))
	{
		not_in->base.never_null = bms_make_singleton(0);
		not_in->or_null = NULL;
	}
}

static SjMatch *
match_not_in(SjCondition *condition, SjQueryLevel *subquery, NullTest *or_null)
{
	NotIn *not_in = palloc0(sizeof(NotIn));
	SjMatch *match = &not_in->base.join.match;

	sj_init_any_all(&not_in->base, condition, subquery,
					subquery->sublink->subLinkType == ANY_SUBLINK);
	not_in->or_null = or_null;
	match->column =
		sj_plain_column(get_leftop(linitial(not_in->base.comparisons)));
	match->verdict = check_not_in(not_in);
	if (match->verdict == SJ_ACCEPT)
		find_never_null(not_in);
	return match;
}

static SubLink *
as_not_in(Node *expr)
{
	bool negated;
	SubLink *sublink = sj_bare_sublink(expr, &negated);

	return sj_is_not_in(sublink, negated) ? sublink : NULL;
}

/* IS NULL on a composite value tests its fields, which is another matter. */
static bool
tests_left_side_for_null(const SubLink *sublink, const NullTest *test)
{
	return is_opclause(sublink->testexpr) && IsA(test, NullTest) &&
		   test->nulltesttype == IS_NULL && !test->argisrow &&
		   equal(sj_strip_relabels((Node *) test->arg),
				 sj_strip_relabels(get_leftop(sublink->testexpr)));
}

/* The NOT IN that a condition is, alone or with "OR x IS NULL"; else NULL. */
static SubLink *
find_in_condition(const SjCondition *condition, NullTest **or_null)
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
		if (sublink != NULL && tests_left_side_for_null(sublink, *or_null))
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

	foreach (lc, sj_subquery_conditions(level))
	{
		NullTest *or_null;
		SubLink *sublink = find_in_condition(lfirst(lc), &or_null);
		SjQueryLevel *subquery;

		CHECK_FOR_INTERRUPTS();
		if (sublink == NULL)
			continue;

		subquery = sj_level_of_sublink(level, sublink);
		others = list_delete_ptr(others, subquery);
		matches = lappend(matches, match_not_in(lfirst(lc), subquery, or_null));
	}

	/* The log says why those are refused that are no condition of their own. */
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
		Node *not_null = negate_clause((Node *) not_in->or_null);

		IncrementVarSublevelsUp(not_null, 1, 0);
		conjuncts = lcons(not_null, conjuncts);
	}
	sj_apply_subquery_join(join, conjuncts);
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
