/*
 * select_join.c
 *		Rewrites the joins of a SELECT in which only the set of rows matters.
 *
 *		SELECT DISTINCT l.* FROM l JOIN r ON r.k = l.k
 *
 * has the same rows as
 *
 *		SELECT l.* FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)
 *
 * if l has a unique key.  Left joins go first (build/optional_joins.c), then
 * inner joins (build/tested_tables.c), and then the DISTINCT
 * (needless_distinct.c).
 */
#include "postgres.h"

#include "analyze/build.h"
#include "analyze/duplicates.h"
#include "analyze/reads.h"
#include "analyze/row_marks.h"
#include "analyze/tables.h"
#include "common/compat.h"
#include "rewrite/build/optional_joins.h"
#include "rewrite/build/tested_tables.h"
#include "rewrite/needless_distinct.h"
#include "rewrite/rewrites.h"

typedef struct SelectJoin
{
	SjTestedTables tested;
	List *unused;		  /* TargetEntry that nobody reads */
	List *optional_joins; /* SjOptionalJoin */
	Bitmapset *leaving;	  /* their tables, and the tested ones */
	SjNeedless needless;
} SelectJoin;

/* The tables that have to stay because something above the joins reads them. */
static Bitmapset *
find_needed_tables(SelectJoin *join, const SjJoinGraph *graph)
{
	SjQueryLevel *level = join->tested.match.level;
	Query used = *level->query;
	Bitmapset *needed;
	ListCell *lc;

	used.targetList = NIL;
	foreach (lc, level->query->targetList)
	{
		if (sj_output_is_unused(level, lfirst(lc)))
			join->unused = lappend(join->unused, lfirst(lc));
		else
			used.targetList = lappend(used.targetList, lfirst(lc));
	}
	needed = sj_tables_read_above(&used);

	/*
	 * The planner makes no join of an EXISTS that skips a level to reach a
	 * table, and EvalPlanQual would then test other rows.
	 */
	if (sj_is_sublink(level, EXISTS_SUBLINK) ||
		sj_is_sublink(level, ANY_SUBLINK) || sj_joins_get_row_marks(level))
		needed = bms_add_members(needed, graph->correlated);
	return needed;
}

/* In place of the joined tables, an EXISTS reads what their ON clauses did. */
static void
account_for_optional_joins(SelectJoin *join)
{
	ListCell *lc;

	foreach (lc, join->optional_joins)
	{
		const SjOptionalJoin *optional = lfirst(lc);
		SjCondition *condition = optional->condition;

		join->leaving = bms_add_members(join->leaving, optional->set->tables);
		if (condition != NULL)
			condition->tables =
				bms_add_members(condition->tables, optional->set->reads);
	}
}

/* If the DISTINCT can go with them, all the semi joins pay. */
static SjVerdict
choose_groups(SelectJoin *join, List *groups, const Bitmapset *kept)
{
	SjQueryLevel *level = join->tested.match.level;
	bool take_all = sj_find_needless(level, kept, &join->needless);
	ListCell *lc;

	foreach (lc, groups)
	{
		if (!take_all && !sj_semi_join_may_gain(level, lfirst(lc), kept))
			continue;
		sj_add_group(&join->tested, lfirst(lc), kept);
		join->leaving = bms_add_members(join->leaving, lfirst(lc));
	}
	return bms_is_empty(join->leaving) ? SJ_REFUSE_UNIQUE_KEY : SJ_ACCEPT;
}

static SjVerdict
check_select_join(SelectJoin *join)
{
	SjQueryLevel *level = join->tested.match.level;
	SjVerdict verdict = sj_check_duplicates(level);
	SjVerdict obstacle = SJ_REFUSE_RIGHT_SIDE_READ;
	SjJoinGraph *graph;
	Bitmapset *needed;
	Bitmapset *kept;
	Bitmapset *tested;

	if (verdict != SJ_ACCEPT)
		return verdict;

	/* Each join lists all the columns below it, so rebuilding is quadratic. */
	if (bms_num_members(sj_jointree_tables((Node *) level->query->jointree)) >
		SJ_MAX_NEW_JOINS)
		return SJ_REFUSE_TOO_MANY_JOINS;

	graph = sj_make_join_graph(level);
	needed = find_needed_tables(join, graph);
	join->optional_joins = sj_find_optional_joins(graph, needed, &obstacle);
	account_for_optional_joins(join);

	kept = sj_kept_tables(graph, needed, join->leaving);
	if (bms_equal(kept, graph->tables))
	{
		if (obstacle == SJ_REFUSE_RIGHT_SIDE_READ)
			join->tested.match.column = sj_column_read_above(level, kept);
		return obstacle;
	}

	tested =
		bms_del_members(bms_difference(graph->tables, kept), join->leaving);
	join->tested.match.table = sj_first_table(
		level, bms_next_member(bms_difference(graph->tables, kept), -1));
	return choose_groups(join, sj_group_tested_tables(graph, tested), kept);
}

static bool
has_join(const Query *query)
{
	List *from =
		query->commandType == CMD_SELECT ? query->jointree->fromlist : NIL;

	return list_length(from) > 1 ||
		   (from != NIL && IsA(linitial(from), JoinExpr));
}

static SjMatch *
match_select_join(SjQueryLevel *level)
{
	SelectJoin *join = palloc0(sizeof(SelectJoin));

	join->tested.match.level = level;
	join->tested.match.table = sj_level_table(level);
	join->tested.match.verdict = check_select_join(join);
	return &join->tested.match;
}

/* Is the level itself written so as to remove or ignore duplicates? */
static bool
merges_rows(const Query *query)
{
	if (query->distinctClause != NIL)
		return true;
	return query->hasAggs ? !sj_counts_rows(query) : query->groupClause != NIL;
}

static List *
find_distinct_joins(SjQueryLevel *level)
{
	if (!has_join(level->query) || sj_is_sublink(level, EXISTS_SUBLINK) ||
		!merges_rows(level->query))
		return NIL;
	return list_make1(match_select_join(level));
}

/* Most joins in subqueries are there for their columns, and get no verdict. */
static List *
match_if_tested(SjQueryLevel *level)
{
	SjMatch *match;

	if (sj_check_duplicates(level) != SJ_ACCEPT)
		return NIL;
	match = match_select_join(level);
	if (match->verdict == SJ_REFUSE_RIGHT_SIDE_READ ||
		match->verdict == SJ_REFUSE_UNIQUE_KEY)
		return NIL;
	return list_make1(match);
}

static List *
find_subquery_joins(SjQueryLevel *level)
{
	if (!has_join(level->query) || sj_is_sublink(level, EXISTS_SUBLINK) ||
		merges_rows(level->query))
		return NIL;
	return match_if_tested(level);
}

static List *
find_exists_joins(SjQueryLevel *level)
{
	if (!has_join(level->query) || !sj_is_sublink(level, EXISTS_SUBLINK))
		return NIL;
	return match_if_tested(level);
}

static void
apply_select_join(SjMatch *match, SjNeeds *needs)
{
	SelectJoin *join = (SelectJoin *) match;
	Query *query = match->level->query;
	ListCell *lc;

	foreach (lc, join->unused)
	{
		TargetEntry *output = lfirst(lc);
		Node *expr = (Node *) output->expr;

		if (bms_overlap(sj_tables_read(query, expr), join->leaving))
			output->expr = (Expr *) sj_make_null(expr);
	}

	sj_store_conditions(match->level);
	foreach (lc, join->optional_joins)
		sj_remove_optional_join(query, lfirst(lc), needs);
	sj_make_semi_joins(match->level, join->tested.groups);
	sj_drop_needless(query, &join->needless);
}

static Cost
unseen_cost(const SjMatch *match, PlannedStmt *written)
{
	return sj_cost_of_extra_pairs(match, written) +
		   sj_cost_of_wide_keys(&((const SelectJoin *) match)->needless,
								written);
}

const SjRewrite sj_distinct_join_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "join under DISTINCT or GROUP BY",
	.result = "semi join",
	.find = find_distinct_joins,
	.apply = apply_select_join,
	.unseen_cost = unseen_cost,
	.unseen_cost_is_a_risk = true,
};

const SjRewrite sj_subquery_join_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "join in a subquery",
	.result = "semi join",
	.find = find_subquery_joins,
	.apply = apply_select_join,
	.unseen_cost = unseen_cost,
	.unseen_cost_is_a_risk = true,
};

const SjRewrite sj_exists_join_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "join in EXISTS",
	.result = "semi join",
	.find = find_exists_joins,
	.apply = apply_select_join,
	.unseen_cost = unseen_cost,
	.unseen_cost_is_a_risk = true,
};
