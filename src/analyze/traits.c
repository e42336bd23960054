/*
 * traits.c
 *		What sets a query level apart from a plain SELECT.
 *
 * Each rewrite names the traits that it was written for, and is kept from a
 * level that has any other.  The planner pulls levels up, so some traits reach
 * beyond their own:
 *
 * Grouping sets tell their keys apart by the Vars that they come down to, so
 * they notice if two outputs of a level below become the same column.
 *
 * A FULL JOIN without an equality can be planned only if some condition above
 * rejects its NULLs in a way that the planner can see.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/correlation.h"
#include "analyze/traits.h"
#include "common/compat.h"

static bits32
traits_of_entry(const RangeTblEntry *rte)
{
	switch (rte->rtekind)
	{
		case RTE_RELATION:
		case RTE_SUBQUERY:
		case RTE_FUNCTION:
		case RTE_TABLEFUNC:
		case RTE_VALUES:
		case RTE_CTE:
		case RTE_NAMEDTUPLESTORE:
			return 0;
		case RTE_JOIN:
			if (rte->jointype == JOIN_INNER || rte->jointype == JOIN_LEFT ||
				rte->jointype == JOIN_RIGHT)
				return 0;
			return rte->jointype == JOIN_FULL ? SJ_FULL_JOIN : SJ_UNKNOWN_ENTRY;
		default:
			return sj_group_exprs(rte) != NIL ? 0 : SJ_UNKNOWN_ENTRY;
	}
}

static bits32
traits_of_command(const SjQueryLevel *level)
{
	const Query *query = level->query;
	ListCell *lc;

	if (query->commandType == CMD_SELECT)
		return query->rowMarks != NIL ? SJ_WRITE_OR_LOCK : 0;
	if (query->commandType != CMD_UPDATE && query->commandType != CMD_DELETE)
		return SJ_OTHER_COMMAND;

	foreach (lc, level->scope.conditions)
		if (IsA(((SjCondition *) lfirst(lc))->expr, CurrentOfExpr))
			return SJ_OTHER_COMMAND;
	return SJ_WRITE_OR_LOCK;
}

/* Those of the level's entries, and of the entries of all levels below it. */
static bits32
traits_from_below(SjQueryLevel *level)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (level->traits_below_known)
		return level->traits_below;
	level->traits_below_known = true;

	foreach (lc, level->ctes)
		level->traits_below |= traits_from_below(lfirst(lc)) & SJ_UNKNOWN_ENTRY;
	foreach (lc, level->sublinks)
		level->traits_below |= traits_from_below(lfirst(lc));
	foreach (lc, level->query->rtable)
	{
		SjQueryLevel *input = level->inputs[foreach_current_index(lc) + 1];

		level->traits_below |= traits_of_entry(lfirst(lc));
		if (input != NULL && !sj_is_materialized_cte(input))
			level->traits_below |= traits_from_below(input);
	}
	return level->traits_below;
}

static bool
is_under_grouping_sets(SjQueryLevel *level)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (level->grouping_sets_known)
		return level->under_grouping_sets;
	level->grouping_sets_known = true;

	level->under_grouping_sets = level->query->groupingSets != NIL;
	foreach (lc, sj_is_materialized_cte(level) ? NIL : level->references)
		level->under_grouping_sets |=
			is_under_grouping_sets(((SjReference *) lfirst(lc))->level);
	return level->under_grouping_sets;
}

static bits32
traits_of(SjQueryLevel *level)
{
	bits32 traits = traits_of_command(level) | traits_from_below(level) |
					(traits_from_below(level->top) & SJ_UNKNOWN_ENTRY);

	if (is_under_grouping_sets(level))
		traits |= SJ_GROUPING_SETS;
	if (level->in_recursion && level->reads_cte)
		traits |= SJ_RECURSION;
	if (level->under_recheck && level->sublink != NULL &&
		sj_is_correlated_in_on(level))
		traits |= SJ_RECHECKED_SUBPLAN;
	return traits;
}

/* SJ_ACCEPT if the level has no traits but these. */
SjVerdict
sj_check_traits(SjQueryLevel *level, bits32 handled)
{
	switch (traits_of(level) & ~handled)
	{
		case 0:
			return SJ_ACCEPT;
		case SJ_WRITE_OR_LOCK:
			return SJ_REFUSE_WRITE_OR_LOCK;
		case SJ_RECURSION:
			return SJ_REFUSE_RECURSION;
		case SJ_RECHECKED_SUBPLAN:
			return SJ_REFUSE_CONCURRENT_UPDATE;
		default:
			return SJ_REFUSE_UNHANDLED_CLAUSE;
	}
}
