/*
 * protection.c
 *		Does a filter keep rows from a condition that could fail on them?
 *
 *		WHERE code NOT IN (SELECT code FROM malformed) AND code::int > 5
 *
 * As written, NOT IN runs in its table's scan: before any join, and before
 * dearer filters.  As an anti join it would run after those filters, and
 * perhaps after other joins, and the cast would meet the malformed codes.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analyze/failures.h"
#include "analyze/reads.h"
#include "analyze/protection.h"

static SjProtection protection_above(SjQueryLevel *level);

/* No condition on an aggregate's result moves below the aggregate. */
static bool
reads_aggregate(const SjQueryLevel *input, const SjRead *read)
{
	TargetEntry *output =
		input && input->query->hasAggs
			? get_tle_by_resno(input->query->targetList, read->column)
			: NULL;

	return output != NULL && contain_aggs_of_level((Node *) output->expr, 0);
}

/*
 * A subquery's column that an outer join or a grouping set can replace with
 * NULL is computed early, in the scan of the table that it reads.
 */
static bool
may_fail_in_scan(SjQueryLevel *level, const SjRead *read)
{
	if (bms_is_member((int) read->var->varno, level->scope.tables) &&
		level->query->groupingSets == NIL)
		return false;
	return sj_column_can_fail(level, read->var);
}

/* A plain EXISTS becomes a join, and then runs on any rows as written too. */
static bool
runs_per_row(const SjQueryLevel *subquery)
{
	const Query *query = subquery->query;

	return subquery->sublink->subLinkType != EXISTS_SUBLINK ||
		   subquery->condition == NULL || query->hasAggs ||
		   query->cteList != NIL || query->limitOffset != NULL;
}

/* The outer row decides which rows a correlated subquery meets. */
static bool
steers_failing_subquery(const SjQueryLevel *level, const SjRead *read)
{
	ListCell *lc;

	foreach (lc, read->sublink != NULL ? level->sublinks : NIL)
	{
		SjQueryLevel *subquery = lfirst(lc);

		if (subquery->sublink == read->sublink)
			return runs_per_row(subquery) && sj_level_can_fail(subquery);
	}
	return false;
}

static bool
may_fail_among_joins(SjQueryLevel *level, const SjRead *read)
{
	return (read->place == SJ_IN_CONDITION || read->place == SJ_AMONG_JOINS) &&
		   (read->under_failure || sj_column_can_fail(level, read->var) ||
			steers_failing_subquery(level, read));
}

/* The reads of a table that could fail before the level's joins are done. */
static List *
fragile_reads(SjQueryLevel *level, int rtindex)
{
	List *reads = sj_reads_of(level, rtindex);
	ListCell *lc;

	if (level->fragile_reads == NULL)
		level->fragile_reads =
			palloc0((list_length(level->query->rtable) + 1) * sizeof(List *));
	if (bms_is_member(rtindex, level->fragile_known))
		return level->fragile_reads[rtindex];

	foreach (lc, reads)
	{
		SjRead *read = lfirst(lc);

		if (!reads_aggregate(level->inputs[rtindex], read) &&
			(may_fail_among_joins(level, read) ||
			 may_fail_in_scan(level, read)))
			level->fragile_reads[rtindex] =
				lappend(level->fragile_reads[rtindex], read);
	}
	level->fragile_known = bms_add_member(level->fragile_known, rtindex);
	return level->fragile_reads[rtindex];
}

/* Will the planner put this condition on one table's scan? */
static bool
is_scan_filter(const SjCondition *condition)
{
	return condition != NULL && !condition->correlated &&
		   bms_membership(condition->tables) == BMS_SINGLETON &&
		   !checkExprHasSubLink(condition->expr);
}

static SjProtection
protection_of_table(SjQueryLevel *level, int rtindex, const SjCondition *filter)
{
	List *reads = fragile_reads(level, rtindex);
	SjProtection result = protection_above(level);
	ListCell *lc;

	foreach (lc, reads)
	{
		const SjRead *read = lfirst(lc);

		if (filter != NULL && read->condition == filter)
			continue;
		if (!is_scan_filter(read->condition) || may_fail_in_scan(level, read))
			return SJ_PROTECTS_JOIN;
		result = Max(result, SJ_PROTECTS_FILTER);
	}
	return result;
}

/* Conditions of the levels above do not get into these. */
static bool
is_fence(const SjQueryLevel *level)
{
	return level->query->limitCount != NULL ||
		   level->query->limitOffset != NULL || sj_is_stored(level);
}

static SjProtection
protection_above(SjQueryLevel *level)
{
	ListCell *lc;

	check_stack_depth();
	if (level->protection_known || is_fence(level))
		return level->protection_above;

	foreach (lc, level->references)
	{
		const SjReference *reference = lfirst(lc);
		SjProtection protection =
			protection_of_table(reference->level, reference->rtindex, NULL);

		/*
		 * What is a filter on one FROM item in the level above becomes a join
		 * condition, if this level is merged into it and has several tables.
		 */
		if (protection == SJ_PROTECTS_FILTER &&
			(bms_membership(level->scope.tables) == BMS_MULTIPLE ||
			 level->scope.outer_joins != NIL))
			protection = SJ_PROTECTS_JOIN;
		level->protection_above = Max(level->protection_above, protection);
	}
	level->protection_known = true;
	return level->protection_above;
}

static bool
sorted_aggregate_can_fail(Node *node, SjQueryLevel *level)
{
	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
	{
		Aggref *call = (Aggref *) node;

		return (call->aggorder != NIL || call->aggdistinct != NIL) &&
			   sj_can_fail(level, (Node *) call->args);
	}
	return expression_tree_walker(node, sorted_aggregate_can_fail, level);
}

static bool
is_union_all(const Node *node)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) node;

	check_stack_depth();
	return !IsA(node, SetOperationStmt) ||
		   (operation->op == SETOP_UNION && operation->all &&
			is_union_all(operation->larg) && is_union_all(operation->rarg));
}

/* Every output is a sort key of a set operation that compares its rows. */
static bool
is_sorted_from_above(const SjQueryLevel *level)
{
	const Query *parent =
		level->references != NIL ? level->parent->query : NULL;

	return parent != NULL && parent->setOperations != NULL &&
		   !is_fence(level) &&
		   (parent->sortClause != NIL || !is_union_all(parent->setOperations));
}

/*
 * In a parallel plan, or over partitions, the planner may sort a table before
 * it joins it.  So ORDER BY code::int can meet the rows that a join removes.
 */
bool
sj_sort_keys_can_fail(SjQueryLevel *level)
{
	Query *query = level->query;
	bool all_are_keys = is_sorted_from_above(level);
	ListCell *lc;

	check_stack_depth();
	foreach (lc, query->targetList)
	{
		TargetEntry *output = lfirst(lc);
		Node *expr = (Node *) output->expr;

		if ((all_are_keys || output->ressortgroupref != 0) &&
			!contain_aggs_of_level(expr, 0) && !contain_windowfuncs(expr) &&
			sj_can_fail(level, expr))
			return true;
	}
	if (query->hasAggs)
		return sorted_aggregate_can_fail((Node *) query->targetList, level) ||
			   sorted_aggregate_can_fail(query->havingQual, level);

	foreach (lc, is_fence(level) ? NIL : level->references)
		if (sj_sort_keys_can_fail(((SjReference *) lfirst(lc))->level))
			return true;
	return false;
}

/* 10 / $1 fails on every row or on none, but only once a row gets that far. */
static bool
has_failing_value(Node *node, SjQueryLevel *level)
{
	if (node == NULL || IsA(node, Query))
		return false;
	if (!contain_vars_of_level(node, 0))
		return sj_can_fail(level, node);
	return expression_tree_walker(node, has_failing_value, level);
}

static bool
protects_failing_value(SjQueryLevel *level, const SjCondition *filter)
{
	ListCell *lc;

	foreach (lc, level->failing_values_known ? NIL : level->scope.conditions)
		if (has_failing_value(((SjCondition *) lfirst(lc))->expr, level))
			level->failing_values = lappend(level->failing_values, lfirst(lc));
	level->failing_values_known = true;

	foreach (lc, level->failing_values)
	{
		const SjCondition *other = lfirst(lc);

		if (other != filter && bms_overlap(other->tables, filter->tables))
			return true;
	}
	return false;
}

/* What a condition of this level protects, here or further up. */
SjProtection
sj_find_protection(SjQueryLevel *level, const SjCondition *filter)
{
	SjProtection result = SJ_PROTECTS_NOTHING;
	int rtindex = -1;

	if (sj_sort_keys_can_fail(level))
		return SJ_PROTECTS_JOIN;

	while ((rtindex = bms_next_member(filter->tables, rtindex)) >= 0)
	{
		SjProtection protection = protection_of_table(level, rtindex, filter);

		result = Max(result, protection);
	}
	if (result == SJ_PROTECTS_NOTHING && protects_failing_value(level, filter))
		return SJ_PROTECTS_FILTER;
	return result;
}

/* Is it small enough for the planner to hash as the subquery of a NOT IN? */
bool
sj_fits_hashed_subplan(const Plan *plan)
{
	Size row = MAXALIGN(plan->plan_width) + MAXALIGN(SizeofHeapTupleHeader);

	return plan->plan_rows * (double) row <= (double) get_hash_memory_limit();
}

/*
 * A subplan that is not hashed is so dear that it runs after every other filter
 * of its scan, and so protects none of them.
 */
bool
sj_may_hash_subplan(const PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, stmt->subplans)
		if (lfirst(lc) != NULL && sj_fits_hashed_subplan(lfirst(lc)))
			return true;
	return false;
}
