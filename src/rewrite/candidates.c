/*
 * candidates.c
 *		Offers each condition with a sublink to a rewrite's matcher.
 *
 * A matcher returns an SjMatch, or NULL if the condition is not of its form.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/conditions.h"
#include "analyze/shapes.h"
#include "rewrite/candidates.h"

SjQueryLevel *
sj_level_of_sublink(const SjQueryLevel *level, const SubLink *sublink)
{
	ListCell *lc;

	foreach (lc, level->sublinks)
		if (((SjQueryLevel *) lfirst(lc))->sublink == sublink)
			return lfirst(lc);
	elog(ERROR, "could not find the level of a subquery");
	pg_unreachable();
}

static List *
add_match(List *matches, SjMatch *match)
{
	return match != NULL ? lappend(matches, match) : matches;
}

/* For each condition whose normal form is a sublink, with or without NOT. */
List *
sj_match_sublinks(SjQueryLevel *level, SjSublinkMatcher matcher)
{
	List *matches = NIL;
	ListCell *lc;

	foreach (lc, level->sublinks != NIL ? level->scope.conditions : NIL)
	{
		SjCondition *condition = lfirst(lc);
		bool negated;
		SubLink *sublink =
			sj_bare_sublink(sj_normalize_condition(condition->expr), &negated);

		if (sublink != NULL)
			matches = add_match(
				matches, matcher(condition, sj_level_of_sublink(level, sublink),
								 negated));
	}
	return matches;
}

static List *
match_below(List *matches, SjQueryLevel *level, SjCondition *condition,
			Node **place, SjPartMatcher matcher)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!IsA(*place, BoolExpr))
		return add_match(matches, matcher(level, condition, place));

	foreach (lc, ((BoolExpr *) *place)->args)
		matches = match_below(matches, level, condition, (Node **) &lfirst(lc),
							  matcher);
	return matches;
}

/* For each part of a condition that has only AND, OR and NOT above it. */
List *
sj_match_parts(SjQueryLevel *level, SjPartMatcher matcher)
{
	List *matches = NIL;
	ListCell *lc;

	foreach (lc, level->sublinks != NIL ? level->scope.conditions : NIL)
		matches = match_below(matches, level, lfirst(lc),
							  &((SjCondition *) lfirst(lc))->expr, matcher);
	return matches;
}
