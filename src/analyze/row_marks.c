/*
 * row_marks.c
 *		Which tables the planner gives a row mark.
 *
 * UPDATE, DELETE, MERGE and FOR UPDATE mark every table in their join, so that
 * a recheck can find its row again.  That includes the tables of subqueries
 * that the planner has merged into the join, but not those of a SubPlan.
 *
 * Columnar and compressed tables refuse a row mark, and a marked table is
 * rechecked on one row where a SubPlan reads all.  So no rewrite may move a
 * table into such a join.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/row_marks.h"

/* Errs towards true.  Under EXISTS the planner ignores DISTINCT and LIMIT. */
static bool
may_be_merged(const SjQueryLevel *level)
{
	const Query *query = level->query;

	if (query->hasAggs || query->hasWindowFuncs || query->hasTargetSRFs)
		return false;
	if (level->sublink != NULL && level->sublink->subLinkType == EXISTS_SUBLINK)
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
			(may_be_merged(level) && sj_merging_adds_row_marks(level));
	level->row_marks_known = true;
	return level->row_marks;
}

/*
 * Would a level's tables get one, if it lost what keeps it from being merged?
 */
bool
sj_merging_adds_row_marks(SjQueryLevel *level)
{
	ListCell *lc;

	if (sj_is_stored(level))
		return false;

	if (level->sublink != NULL)
		return (level->sublink->subLinkType == EXISTS_SUBLINK ||
				level->sublink->subLinkType == ANY_SUBLINK) &&
			   sj_joins_get_row_marks(level->parent);

	foreach (lc, level->references)
		if (sj_joins_get_row_marks(((SjReference *) lfirst(lc))->level))
			return true;
	return false;
}
