/*
 * row_marks.c
 *		Which tables the planner gives a row mark.
 *
 * UPDATE, DELETE, MERGE and FOR UPDATE mark every table in their join, so that
 * EvalPlanQual can find its row again.  That includes the tables of subqueries
 * that the planner has pulled up into the join, but not those of a SubPlan.
 *
 * Columnar and compressed tables refuse a row mark, and EvalPlanQual reads one
 * row of a marked table where a SubPlan reads all.  So no rewrite may move a
 * table into such a join.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/row_marks.h"

/* Errs towards true.  Under EXISTS the planner ignores DISTINCT and LIMIT. */
static bool
may_be_pulled_up(const SjQueryLevel *level)
{
	const Query *query = level->query;

	if (query->hasAggs || query->hasWindowFuncs || query->hasTargetSRFs)
		return false;
	if (sj_is_sublink(level, EXISTS_SUBLINK))
		return true;
	return query->distinctClause == NIL && query->groupClause == NIL &&
		   query->sortClause == NIL && query->limitCount == NULL;
}

/* Would a table that is joined at this level get a row mark? */
bool
sj_joins_get_row_marks(SjQueryLevel *level)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!level->row_marks_known)
		level->row_marks =
			sj_can_be_rechecked(level->query) ||
			(may_be_pulled_up(level) && sj_pull_up_adds_row_marks(level));
	level->row_marks_known = true;
	return level->row_marks;
}

/*
 * Would they, if the level lost the clauses that keep it from being pulled up?
 */
bool
sj_pull_up_adds_row_marks(SjQueryLevel *level)
{
	ListCell *lc;

	if (sj_is_materialized_cte(level))
		return false;

	if (level->sublink != NULL)
		return (sj_is_sublink(level, EXISTS_SUBLINK) ||
				sj_is_sublink(level, ANY_SUBLINK)) &&
			   sj_joins_get_row_marks(level->parent);

	foreach (lc, level->references)
		if (sj_joins_get_row_marks(((SjReference *) lfirst(lc))->level))
			return true;
	return false;
}
