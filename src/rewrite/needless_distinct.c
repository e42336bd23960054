/*
 * needless_distinct.c
 *		Drops a DISTINCT or GROUP BY that has no duplicates to remove.
 *
 *		SELECT DISTINCT l.id, l.body FROM l WHERE EXISTS (...)
 *
 * is the same without DISTINCT if id is a unique key of l and never NULL.  That
 * spares sorting or hashing wide rows, and lets a LIMIT stop early.  The same
 * goes for a GROUP BY without aggregates, and for count(DISTINCT l.id).
 */
#include "postgres.h"

#include "miscadmin.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"

#include "compat_sets.h"
#include "analyze/duplicates.h"
#include "analyze/effects.h"
#include "analyze/failures.h"
#include "analyze/reads.h"
#include "analyze/row_marks.h"
#include "analyze/tables.h"
#include "analyze/unique_keys.h"
#include "rewrite/from_list.h"
#include "rewrite/join_rewrites.h"
#include "rewrite/needless_distinct.h"

typedef struct NeedlessMatch
{
	SjMatch match;
	SjNeedless needless;
} NeedlessMatch;

/* Is an output of this level put through an operation that can fail? */
static bool
readers_can_fail(SjQueryLevel *level)
{
	ListCell *lc;
	ListCell *cell;

	check_stack_depth();
	if (level->sublink != NULL)
		return level->sublink->subLinkType == ANY_SUBLINK;

	foreach (lc, sj_is_stored(level) ? NIL : level->references)
	{
		const SjReference *reference = lfirst(lc);
		List *reads = sj_reads_of(reference->level, reference->rtindex);

		foreach (cell, reads)
			if (((SjRead *) lfirst(cell))->under_failure)
				return true;
		if (readers_can_fail(reference->level))
			return true;
	}
	return false;
}

/*
 * Without its DISTINCT, a subquery is merged into the level above.  Expressions
 * of either level can then meet rows that the other's conditions reject.
 */
static bool
may_be_merged(SjQueryLevel *level, List *outputs)
{
	if (level->parent == NULL)
		return true;
	if (sj_merging_adds_row_marks(level) || readers_can_fail(level))
		return false;
	if (contain_vars_of_level((Node *) level->query, 1))
		return !sj_level_can_fail(level);
	return !sj_can_fail(level, (Node *) outputs);
}

static bool
is_unique_on(SjQueryLevel *level, const Bitmapset *tables, List *clauses)
{
	return !level->query->hasTargetSRFs &&
		   bms_equal(tables,
					 sj_tables_identified_by(level, tables, clauses,
											 level->query->targetList, true));
}

/*
 * Would each group be one row, with only these tables and outputs?  The caller
 * sees to aggregates and HAVING.  A sort key may then be computed before any
 * join.
 */
bool
sj_grouping_is_needless(SjQueryLevel *level, const Bitmapset *tables,
						List *outputs)
{
	Query *query = level->query;

	return query->groupClause != NIL && query->groupingSets == NIL &&
		   is_unique_on(level, tables, query->groupClause) &&
		   !sj_can_fail(level, (Node *) outputs) &&
		   may_be_merged(level, outputs);
}

static List *
find_needless_counts(SjQueryLevel *level, const Bitmapset *tables)
{
	List *calls = sj_aggregates_of(level->query);
	List *counts = NIL;
	ListCell *lc;

	foreach (lc, calls)
	{
		Aggref *call = lfirst(lc);

		if (call->aggfnoid == F_COUNT_ANY && call->aggdistinct != NIL &&
			call->aggorder == NIL && call->agglevelsup == 0 &&
			bms_equal(tables,
					  sj_tables_identified_by(level, tables, call->aggdistinct,
											  call->args, false)))
			counts = lappend(counts, call);
	}
	return counts;
}

/* What could go, with only these tables in FROM?  Returns false if nothing. */
bool
sj_find_needless(SjQueryLevel *level, const Bitmapset *tables,
				 SjNeedless *needless)
{
	Query *query = level->query;

	*needless = (SjNeedless){0};
	if (query->hasAggs)
		needless->counts = find_needless_counts(level, tables);
	else if (query->havingQual != NULL)
		return false;
	else if (query->groupClause != NIL || query->groupingSets != NIL)
		needless->grouping =
			sj_grouping_is_needless(level, tables, query->targetList);
	else if (query->distinctClause != NIL && !query->hasDistinctOn)
		needless->distinct =
			is_unique_on(level, tables, query->distinctClause) &&
			may_be_merged(level, query->targetList);
	return needless->distinct || needless->grouping || needless->counts != NIL;
}

static bool
is_referenced(const Query *query, Index reference)
{
	List *clauses = list_concat_copy(query->sortClause, query->distinctClause);
	ListCell *lc;

	foreach (lc, query->windowClause)
	{
		const WindowClause *window = lfirst(lc);

		clauses = list_concat(clauses, window->partitionClause);
		clauses = list_concat(clauses, window->orderClause);
	}
	return get_sortgroupref_clause_noerr(reference, clauses) != NULL;
}

/* The planner computes even an unused output if it looks like a sort key. */
static void
forget_references(Query *query)
{
	ListCell *lc;

	foreach (lc, query->targetList)
	{
		TargetEntry *output = lfirst(lc);

		if (!is_referenced(query, output->ressortgroupref))
			output->ressortgroupref = 0;
	}
}

static void
drop_grouping(Query *query)
{
	ListCell *lc;

	query->targetList = (List *) sj_ungrouped(query, query->targetList);
	query->groupClause = NIL;
	query->groupDistinct = false;
	sj_forget_group_entry(query);
	foreach (lc, query->rtable)
		if (sj_group_exprs(lfirst(lc)) != NIL)
			sj_drop_entry(query, foreach_current_index(lc) + 1);
}

/* This may leave a placeholder. */
void
sj_drop_needless(Query *query, const SjNeedless *needless)
{
	ListCell *lc;

	foreach (lc, needless->counts)
	{
		Aggref *call = lfirst(lc);

		call->aggdistinct = NIL;
		linitial_node(TargetEntry, call->args)->ressortgroupref = 0;
	}

	if (needless->grouping)
		drop_grouping(query);
	if (needless->distinct)
		query->distinctClause = NIL;
	if (needless->grouping || needless->distinct)
		forget_references(query);
}

/* Only beside an existence test, whoever wrote it. */
static List *
find_needless_distinct(SjQueryLevel *level)
{
	Query *query = level->query;
	NeedlessMatch *found;

	if (level->sublinks == NIL || query->distinctClause == NIL ||
		level->sublink != NULL || query->rowMarks != NIL)
		return NIL;

	found = palloc0(sizeof(NeedlessMatch));
	found->match.level = level;
	found->match.table = sj_level_table(level);
	if (!sj_find_needless(level, sj_jointree_tables((Node *) query->jointree),
						  &found->needless) ||
		sj_level_has_effects(level))
		return NIL;
	return list_make1(found);
}

static void
apply_needless_distinct(SjMatch *match, SjNeeds *needs)
{
	sj_drop_needless(match->level->query, &((NeedlessMatch *) match)->needless);
}

const SjRewrite sj_needless_distinct_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "DISTINCT with a unique key",
	.result = "plain SELECT",
	.find = find_needless_distinct,
	.apply = apply_needless_distinct,
};
