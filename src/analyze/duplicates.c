/*
 * duplicates.c
 *		Does it matter how often a level's joins yield each row?
 *
 * It does not if the rows reach DISTINCT, GROUP BY, IN, EXISTS, a set operation
 * without ALL, or aggregates such as min() and count(DISTINCT), before they
 * reach anything that counts them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/duplicates.h"
#include "analyze/effects.h"
#include "analyze/functions.h"
#include "common/finder.h"

static bool
add_aggregate(Node *node, SjFinder *finder)
{
	List **calls = finder->arg;

	if (IsA(node, Aggref) && ((Aggref *) node)->agglevelsup == finder->depth)
		*calls = lappend(*calls, node);
	return false;
}

static bool
is_grouping_call(Node *node, SjFinder *finder)
{
	return IsA(node, GroupingFunc);
}

static bool
find_in_outputs(const Query *query, SjNodeTest test, void *arg)
{
	return query->hasAggs &&
		   sj_find_in_query(list_make2(query->targetList, query->havingQual),
							test, arg, 0);
}

/* The Aggrefs that a query computes, also those that stand in its sublinks. */
List *
sj_aggregates_of(const Query *query)
{
	List *calls = NIL;

	find_in_outputs(query, add_aggregate, &calls);
	return calls;
}

/* What hasAggs should be, once some aggregates have been taken out. */
bool
sj_has_aggregates(const Query *query)
{
	return sj_aggregates_of(query) != NIL ||
		   find_in_outputs(query, is_grouping_call, NULL);
}

/* Would one of a query's aggregates change if a row came twice? */
bool
sj_counts_rows(const Query *query)
{
	ListCell *lc;

	foreach (lc, sj_aggregates_of(query))
		if (!sj_ignores_duplicates(lfirst(lc)))
			return true;
	return false;
}

/* Find an input, and list the set operations above it, the nearest first. */
static bool
find_input(Node *node, int rtindex, List **operations)
{
	SetOperationStmt *operation;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, RangeTblRef))
		return ((RangeTblRef *) node)->rtindex == rtindex;

	operation = castNode(SetOperationStmt, node);
	if (!find_input(operation->rarg, rtindex, operations) &&
		!find_input(operation->larg, rtindex, operations))
		return false;
	*operations = lappend(*operations, operation);
	return true;
}

/* UNION ALL passes duplicates on.  EXCEPT ALL and INTERSECT ALL count them. */
static SjVerdict
check_reference(const SjReference *reference)
{
	SjQueryLevel *reader = reference->level;
	List *operations = NIL;
	ListCell *lc;

	if (reader->query->setOperations == NULL)
		return sj_check_duplicates(reader);

	find_input(reader->query->setOperations, reference->rtindex, &operations);
	foreach (lc, operations)
	{
		const SetOperationStmt *operation = lfirst(lc);

		if (!operation->all)
			return SJ_ACCEPT;
		if (operation->op != SETOP_UNION)
			return SJ_REFUSE_SET_OPERATION_ALL;
	}

	if (reader->in_recursion || sj_check_duplicates(reader) != SJ_ACCEPT)
		return SJ_REFUSE_SET_OPERATION_ALL;
	return SJ_ACCEPT;
}

/* The level passes its duplicates on, so ask those who take its rows. */
static SjVerdict
check_readers(const SjQueryLevel *level)
{
	ListCell *lc;

	if (sj_is_sublink(level, EXISTS_SUBLINK) ||
		sj_is_sublink(level, ANY_SUBLINK) || sj_is_sublink(level, ALL_SUBLINK))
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
	if (sj_counts_rows(query))
		return SJ_REFUSE_AGGREGATE;

	/* Grouping comes before windows, DISTINCT and LIMIT. */
	if (query->groupClause != NIL || query->hasAggs)
		return SJ_ACCEPT;

	if (query->hasWindowFuncs)
		return SJ_REFUSE_WINDOW;
	if (query->hasDistinctOn)
		return SJ_REFUSE_DISTINCT_ON;
	if (query->distinctClause != NIL)
		return SJ_ACCEPT;

	/* LIMIT alone cannot change whether there is a first row. */
	if (query->limitOffset != NULL ||
		(query->limitCount != NULL && !sj_is_sublink(level, EXISTS_SUBLINK)))
		return SJ_REFUSE_LIMIT;

	return check_readers(level);
}

/* SJ_ACCEPT if only the set of a level's joined rows matters. */
SjVerdict
sj_check_duplicates(SjQueryLevel *level)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!level->duplicates_known)
	{
		level->duplicates = check_level(level);
		if (level->duplicates == SJ_ACCEPT && sj_level_has_effects(level))
			level->duplicates = SJ_REFUSE_VOLATILE;
		level->duplicates_known = true;
	}
	return level->duplicates;
}
