/*
 * duplicates.c
 *		Does it matter how often a level's joins yield each row?
 *
 * It does not if the rows reach DISTINCT, GROUP BY, IN, EXISTS, a set operation
 * without ALL, or aggregates such as min() and count(DISTINCT), before they
 * reach anything that counts them.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analyze/duplicates.h"
#include "analyze/effects.h"
#include "analyze/functions.h"

typedef struct AggregateSearch
{
	List *found;
	bool grouping; /* a GROUPING() call */
	Index depth;
} AggregateSearch;

static bool
find_aggregates(Node *node, AggregateSearch *search)
{
	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Aggref) && ((Aggref *) node)->agglevelsup == search->depth)
		search->found = lappend(search->found, node);
	else if (IsA(node, GroupingFunc))
		search->grouping = true;
	else if (IsA(node, Query))
	{
		search->depth++;
		query_tree_walker((Query *) node, find_aggregates, search, 0);
		search->depth--;
	}
	else
		expression_tree_walker(node, find_aggregates, search);
	return false;
}

static AggregateSearch
search_aggregates(const Query *query)
{
	AggregateSearch search = {0};

	if (query->hasAggs)
	{
		find_aggregates((Node *) query->targetList, &search);
		find_aggregates(query->havingQual, &search);
	}
	return search;
}

/* The Aggrefs that a query computes, also those that stand in its sublinks. */
List *
sj_aggregates_of(const Query *query)
{
	return search_aggregates(query).found;
}

/* What hasAggs should be, once some aggregates have been taken out. */
bool
sj_has_aggregates(const Query *query)
{
	AggregateSearch search = search_aggregates(query);

	return search.found != NIL || search.grouping;
}

static bool
ignores_duplicates(const Aggref *call)
{
	static const char *const idempotent[] = {
		"min",	   "max",	 "bool_and",  "bool_or",   "every",
		"bit_and", "bit_or", "any_value", "range_agg", "range_intersect_agg"};
	char *name;

	if (call->aggdistinct != NIL)
		return true;
	if (call->aggfnoid >= FirstNormalObjectId)
		return sj_is_min_or_max(call->aggfnoid);

	name = get_func_name(call->aggfnoid);
	for (size_t i = 0; i < lengthof(idempotent); i++)
		if (strcmp(name, idempotent[i]) == 0)
			return true;
	return false;
}

/* Would one of a query's aggregates change if a row came twice? */
bool
sj_counts_rows(const Query *query)
{
	List *calls = sj_aggregates_of(query);
	ListCell *lc;

	foreach (lc, calls)
		if (!ignores_duplicates(lfirst(lc)))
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
		(query->limitCount != NULL && !is_under(level, EXISTS_SUBLINK)))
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
