/*
 * shield.c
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
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "rewrite/reads.h"
#include "rewrite/shield.h"

static SjShield shield_above(SjLevel *level);

/* What a read's condition would be once the planner has placed it. */
static SjShield
classify_read(SjLevel *level, const SjRead *read)
{
	const SjCondition *condition = read->condition;

	if (read->place == SJ_IN_OUTPUT || read->place == SJ_ABOVE_JOINS ||
		!sj_read_can_fail(level, read))
		return SJ_SHIELDS_NOTHING;

	if (condition == NULL || condition->correlated ||
		bms_membership(condition->tables) != BMS_SINGLETON ||
		checkExprHasSubLink(condition->expr))
		return SJ_SHIELDS_JOIN;
	return SJ_SHIELDS_FILTER;
}

/* No condition on an aggregate's result moves below the aggregate. */
static bool
reads_aggregate(const SjLevel *input, const SjRead *read)
{
	TargetEntry *output =
		input && input->query->hasAggs
			? get_tle_by_resno(input->query->targetList, read->column)
			: NULL;

	return output != NULL && contain_aggs_of_level((Node *) output->expr, 0);
}

static SjShield
shield_of_table(SjLevel *level, int rtindex, const SjCondition *filter)
{
	List *reads = sj_reads_of(level, rtindex);
	SjShield result = shield_above(level);
	ListCell *lc;

	foreach (lc, reads)
	{
		const SjRead *read = lfirst(lc);
		SjShield shield;

		if ((filter != NULL && read->condition == filter) ||
			reads_aggregate(level->inputs[rtindex], read))
			continue;
		shield = classify_read(level, read);
		result = Max(result, shield);
	}
	return result;
}

/* Conditions of the levels above do not get into these. */
static bool
is_fence(const SjLevel *level)
{
	const CommonTableExpr *cte = level->cte;

	return level->query->limitCount != NULL ||
		   level->query->limitOffset != NULL ||
		   (cte != NULL && cte->ctematerialized == CTEMaterializeAlways);
}

static SjShield
shield_above(SjLevel *level)
{
	ListCell *lc;

	check_stack_depth();
	if (level->shield_known || is_fence(level))
		return level->shield_above;

	foreach (lc, level->references)
	{
		const SjReference *reference = lfirst(lc);
		SjShield shield =
			shield_of_table(reference->level, reference->rtindex, NULL);

		/* One item up there can be a join down here. */
		if (shield == SJ_SHIELDS_FILTER &&
			(bms_membership(level->scope.tables) == BMS_MULTIPLE ||
			 level->scope.outer_joins != NIL))
			shield = SJ_SHIELDS_JOIN;
		level->shield_above = Max(level->shield_above, shield);
	}
	level->shield_known = true;
	return level->shield_above;
}

/* The most that a condition of this level shields, here or further up. */
SjShield
sj_find_shield(SjLevel *level, const SjCondition *filter)
{
	SjShield result = SJ_SHIELDS_NOTHING;
	int rtindex = -1;

	while ((rtindex = bms_next_member(filter->tables, rtindex)) >= 0)
	{
		SjShield shield = shield_of_table(level, rtindex, filter);

		result = Max(result, shield);
	}
	return result;
}

/*
 * Is any subplan small enough to be hashed?  One that is too large is so dear
 * that it runs after every other filter of its scan, and shields none of them.
 */
bool
sj_may_hash_subplan(const PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, stmt->subplans)
	{
		const Plan *plan = lfirst(lc);

		if (plan != NULL &&
			plan->plan_rows * (double) (MAXALIGN(plan->plan_width) +
										MAXALIGN(SizeofHeapTupleHeader)) <=
				(double) get_hash_memory_limit())
			return true;
	}
	return false;
}
