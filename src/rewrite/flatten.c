/*
 * flatten.c
 *		Removes what keeps the planner from flattening an EXISTS or an IN.
 *
 *		EXISTS (...) IS TRUE, NOT (EXISTS (...) OR p)
 *		EXISTS (SELECT FROM a JOIN b ON b.k = l.k AND ...)
 *		x IN (SELECT [DISTINCT] y FROM r ORDER BY y)
 *
 * The planner runs the first two once for each row.  It joins the third, but
 * only after it has computed the whole subquery, so no index on y can serve.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "analyze/correlation.h"
#include "analyze/effects.h"
#include "analyze/row_marks.h"
#include "analyze/shapes.h"
#include "rewrite/build/subquery_join.h"
#include "rewrite/candidates.h"
#include "rewrite/rewrites.h"
#include "rewrite/subplan_gain.h"

static SjMatch *
match_exists(SjCondition *condition, SjQueryLevel *subquery, bool negated)
{
	SjSubqueryJoin *join;
	bool ignored;

	/* An uncorrelated one runs once, and OFFSET 0 is a fence on purpose. */
	if (!contain_vars_of_level((Node *) subquery->query->jointree, 1) ||
		!sj_planner_simplifies_exists(subquery->query) ||
		(sj_bare_sublink(condition->expr, &ignored) == subquery->sublink &&
		 !sj_is_correlated_in_on(subquery)))
		return NULL;

	join = palloc0(sizeof(SjSubqueryJoin));
	sj_init_subquery_join(join, condition, subquery, negated);
	join->match.verdict = sj_check_subquery_join(join);
	return &join->match;
}

static bool
has_needless_order(const SjQueryLevel *subquery)
{
	return (subquery->query->sortClause != NIL ||
			subquery->query->distinctClause != NIL) &&
		   sj_order_is_needless(subquery);
}

/* Once it is pulled up, its expressions may run before its conditions. */
static SjVerdict
check_pull_up(SjQueryLevel *subquery)
{
	if (sj_level_has_effects(subquery))
		return SJ_REFUSE_VOLATILE;
	return sj_pull_up_adds_row_marks(subquery) ? SJ_REFUSE_ROW_MARK : SJ_ACCEPT;
}

static SjMatch *
match_in(SjCondition *condition, SjQueryLevel *subquery)
{
	bool is_join = IsA(condition->expr, SubLink);
	SjSubqueryJoin *join;
	SjMatch *match;

	if (sj_is_correlated(subquery) ||
		(is_join && !has_needless_order(subquery)))
		return NULL;

	join = palloc0(sizeof(SjSubqueryJoin));
	match = &join->match;
	sj_init_subquery_join(join, condition, subquery, false);
	match->new_joins = is_join ? 0 : 1;
	match->verdict =
		is_join ? check_pull_up(subquery) : sj_check_subquery_join(join);
	return match;
}

static SjMatch *
match_sublink(SjCondition *condition, SjQueryLevel *subquery, bool negated)
{
	if (sj_is_sublink(subquery, EXISTS_SUBLINK))
		return match_exists(condition, subquery, negated);
	return sj_is_sublink(subquery, ANY_SUBLINK) && !negated
			   ? match_in(condition, subquery)
			   : NULL;
}

static List *
find_unflattened(SjQueryLevel *level)
{
	return sj_match_sublinks(level, match_sublink);
}

static void
apply_flatten(SjMatch *match, SjNeeds *needs)
{
	SjSubqueryJoin *join = (SjSubqueryJoin *) match;
	SjQueryLevel *subquery = join->subquery;

	if (subquery->sublink->subLinkType == EXISTS_SUBLINK)
	{
		join->condition->expr = sj_make_subquery_join(join, NIL);
		return;
	}

	if (has_needless_order(subquery))
		sj_drop_order(subquery->query);
	join->condition->expr = (Node *) subquery->sublink;
}

const SjRewrite sj_flatten_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "unflattened subquery",
	.result = "semi or anti join",
	.handles = SJ_TRAITS_AROUND_CONDITION | SJ_FULL_JOIN,
	.find = find_unflattened,
	.apply = apply_flatten,
	.check_gain = sj_check_gain_over_hashing,
};
