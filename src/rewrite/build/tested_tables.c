/*
 * tested_tables.c
 *		Where only the set of rows matters, a table that is only tested becomes
 *		a semi join.
 *
 *		FROM l, r, s WHERE r.k = l.k AND s.j = l.j
 *
 * yields the same set of rows of l as
 *
 *		FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)
 *				 AND EXISTS (SELECT FROM s WHERE s.j = l.j)
 *
 * select_join.c uses this for SELECT, and write_join.c for UPDATE and DELETE.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "analyze/build.h"
#include "analyze/reads.h"
#include "analyze/statistics.h"
#include "analyze/unique_keys.h"
#include "rewrite/build/from_list.h"
#include "rewrite/build/tested_tables.h"

/* Fetching a joined row by index and sorting it is like scanning so many. */
#define ROWS_PER_PAIR 30

/* The sets of tables that stay or leave together. */
static List *
inseparable_sets(const SjJoinGraph *graph, const Bitmapset *gone)
{
	List *sets = list_copy(graph->ties);
	ListCell *lc;

	foreach (lc, graph->sides)
	{
		const SjNullableSide *side = lfirst(lc);

		if (!bms_overlap(side->tables, gone))
			sets = lappend(sets, bms_union(side->tables, side->reads));
	}
	return sets;
}

/*
 * The tables that have to stay in FROM with the needed ones, once some outer
 * joins are gone.  If none is needed, the first stays.
 */
Bitmapset *
sj_kept_tables(const SjJoinGraph *graph, const Bitmapset *needed,
			   const Bitmapset *gone)
{
	if (bms_is_empty(needed))
		needed = bms_make_singleton(
			bms_next_member(bms_difference(graph->tables, gone), -1));
	return sj_connected_tables(needed, inseparable_sets(graph, gone));
}

/* Split tested tables into the sets that share no condition. */
List *
sj_group_tested_tables(const SjJoinGraph *graph, const Bitmapset *tested)
{
	List *links =
		inseparable_sets(graph, bms_difference(graph->tables, tested));
	Bitmapset *remaining = bms_copy(tested);
	List *groups = NIL;
	ListCell *lc;

	foreach (lc, graph->level->scope.conditions)
		links = lappend(
			links, bms_intersect(((SjCondition *) lfirst(lc))->tables, tested));

	while (!bms_is_empty(remaining))
	{
		Bitmapset *group = sj_connected_tables(
			bms_make_singleton(bms_next_member(remaining, -1)), links);

		Assert(bms_is_subset(group, remaining));
		groups = lappend(groups, group);
		remaining = bms_del_members(remaining, group);
	}
	return groups;
}

/* For the log: a column of these tables that is read outside the conditions. */
const Var *
sj_column_read_above(SjQueryLevel *level, const Bitmapset *tables)
{
	ListCell *lc;

	for (int i = -1; (i = bms_prev_member(tables, i)) >= 0;)
		foreach (lc, sj_reads_of(level, i))
			if (((SjRead *) lfirst(lc))->place != SJ_IN_CONDITION)
				return ((SjRead *) lfirst(lc))->var;
	return NULL;
}

/*
 * A join that finds one match per row does no more work than a semi join.  Only
 * the estimates would differ, and a lower one is no reason to change the plan.
 */
bool
sj_semi_join_may_gain(SjQueryLevel *level, const Bitmapset *tested,
					  const Bitmapset *kept)
{
	return sj_feature_mode(SJ_REWRITE_TO_SEMIJOIN) == SJ_MODE_FORCE ||
		   !sj_seems_to_match_once(level, tested, kept);
}

/*
 * Add a set of tables that is to become one semi join.  Its skew does not count
 * if one row is kept: such a statement is too short to plan twice.
 */
void
sj_add_group(SjTestedTables *join, Bitmapset *group, const Bitmapset *kept)
{
	SjQueryLevel *level = join->match.level;
	double extra = sj_extra_pairs(level, kept, group);

	join->groups = lappend(join->groups, group);
	join->match.new_joins++;
	if (extra > join->extra_pairs && !sj_seems_to_match_once(level, kept, NULL))
		join->extra_pairs = extra;
}

/* A semi join makes one pair for each row, however common its key. */
Cost
sj_cost_of_extra_pairs(const SjMatch *match, PlannedStmt *written)
{
	return ((const SjTestedTables *) match)->extra_pairs * ROWS_PER_PAIR *
		   cpu_tuple_cost;
}

static List *
take_conditions(SjQueryLevel *level, const Bitmapset *tables)
{
	List *taken = NIL;
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		SjCondition *condition = lfirst(lc);

		if (bms_overlap(condition->tables, tables))
		{
			taken = lappend(taken, condition->expr);
			condition->expr = NULL;
		}
	}
	return taken;
}

/*
 * Move each group of tables into an EXISTS, with the conditions that read it.
 * The level's scope is void afterwards, and vacant entries remain.
 */
void
sj_make_semi_joins(SjQueryLevel *level, List *groups)
{
	Query *query = level->query;
	List *conditions = NIL;
	List *conjuncts;
	ListCell *lc;

	foreach (lc, groups)
		conditions = lappend(conditions, take_conditions(level, lfirst(lc)));
	sj_store_conditions(level);
	level->scope = (SjJoinScope){0};

	conjuncts = sj_conjuncts(query->jointree->quals);
	foreach (lc, groups)
		conjuncts = lappend(
			conjuncts,
			sj_move_to_exists(query, lfirst(lc),
							  list_nth(conditions, foreach_current_index(lc))));
	query->jointree->quals = sj_make_clause(conjuncts);
}
