/*
 * duplicates.c
 *		Does it matter how often a level's joins yield each row?
 *
 * It does not if the rows reach DISTINCT, a bare GROUP BY, IN or EXISTS before
 * they reach anything that counts them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/effects.h"
#include "analyze/duplicates.h"

/* The set operation that takes an input's rows first, or NULL. */
static SetOperationStmt *
find_set_operation(Node *node, int rtindex, SetOperationStmt *above)
{
	SetOperationStmt *operation;
	SetOperationStmt *found;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return ((RangeTblRef *) node)->rtindex == rtindex ? above : NULL;

	operation = castNode(SetOperationStmt, node);
	found = find_set_operation(operation->rarg, rtindex, operation);
	return found ? found
				 : find_set_operation(operation->larg, rtindex, operation);
}

static SjVerdict
check_reference(const SjReference *reference)
{
	Node *operations = reference->level->query->setOperations;
	SetOperationStmt *operation;

	if (operations == NULL)
		return sj_check_duplicates(reference->level);

	operation = find_set_operation(operations, reference->rtindex, NULL);
	if (operation == NULL || operation->all)
		return SJ_REFUSE_SET_OPERATION_ALL;
	return SJ_ACCEPT;
}

static bool
is_under(const SjQueryLevel *level, SubLinkType type)
{
	return level->sublink != NULL && level->sublink->subLinkType == type;
}

/* The level passes its duplicates on, so ask those who take its rows. */
static SjVerdict
check_readers(const SjQueryLevel *level)
{
	ListCell *lc;

	if (is_under(level, EXISTS_SUBLINK) || is_under(level, ANY_SUBLINK) ||
		is_under(level, ALL_SUBLINK))
		return SJ_ACCEPT;

	/* The client, or a scalar or ARRAY subquery. */
	if (level->references == NIL)
		return SJ_REFUSE_DUPLICATES_RETURNED;

	foreach (lc, level->references)
	{
		SjVerdict verdict = check_reference(lfirst(lc));

		if (verdict != SJ_ACCEPT)
			return verdict;
	}
	return SJ_ACCEPT;
}

static SjVerdict
check_level(SjQueryLevel *level)
{
	Query *query = level->query;

	if (query->commandType != CMD_SELECT || query->rowMarks != NIL)
		return SJ_REFUSE_WRITE_OR_LOCK;
	if (query->hasAggs)
		return SJ_REFUSE_AGGREGATE;
	if (sj_level_has_effects(level))
		return SJ_REFUSE_VOLATILE;

	/* Grouping comes before windows, DISTINCT and LIMIT. */
	if (query->groupClause != NIL)
		return SJ_ACCEPT;

	if (query->hasWindowFuncs)
		return SJ_REFUSE_WINDOW;
	if (query->hasDistinctOn)
		return SJ_REFUSE_DISTINCT_ON;
	if (query->distinctClause != NIL)
		return SJ_ACCEPT;

	/* LIMIT alone cannot change whether there is a first row. */
	if (query->limitOffset != NULL ||
		(query->limitCount != NULL && !is_under(level, EXISTS_SUBLINK)))
		return SJ_REFUSE_LIMIT;

	return check_readers(level);
}

/* SJ_ACCEPT if only the set of a level's joined rows matters. */
SjVerdict
sj_check_duplicates(SjQueryLevel *level)
{
	check_stack_depth();
	if (!level->duplicates_known)
	{
		level->duplicates = check_level(level);
		level->duplicates_known = true;
	}
	return level->duplicates;
}
