/*
 * left_join.c
 *		Rewrites LEFT JOIN ... IS NULL to an anti join.
 *
 *		l LEFT JOIN r ON r.k = l.k WHERE r.c IS NULL
 *
 * keeps just the unmatched rows of l if c is never NULL in a match.  The
 * planner knows that only of a column that the ON clause itself rejects NULLs
 * in, and then makes the anti join.  So put the query in one of those forms:
 *
 *		l LEFT JOIN r ON r.k = l.k WHERE r.k IS NULL
 *		l LEFT JOIN r ON ... AND r.c IS NOT NULL WHERE r.c IS NULL
 *
 * The first is better where it is possible, as c need not be read at all.
 *
 * With OR between the keys, that anti join would be a nested loop.  If nothing
 * else reads r, it is written as NOT EXISTS instead, for or_keys.c to split.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/effects.h"
#include "analyze/not_null.h"
#include "analyze/row_marks.h"
#include "analyze/shapes.h"
#include "analyze/tables.h"
#include "common/compat.h"
#include "plantree/walk.h"
#include "rewrite/build/from_list.h"
#include "rewrite/rewrites.h"

typedef struct LeftJoin
{
	SjMatch match;
	JoinExpr *join;
	Var *tested;			/* the column under IS NULL */
	Var *join_column;		/* one of the same table to test instead, or NULL */
	SjCondition *condition; /* the IS NULL */
	SjNullableSet *set;		/* set if the join is to become NOT EXISTS */
	List *others; /* LeftJoin of the same level, which are applied with it */
} LeftJoin;

/* The conditions that are "column IS NULL". */
static List *
find_null_tests(const SjQueryLevel *level)
{
	List *tests = NIL;
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		Node *tested =
			sj_null_tested(((SjCondition *) lfirst(lc))->expr, IS_NULL);

		if (tested != NULL && IsA(tested, Var) &&
			sj_plain_column(tested) != NULL)
			tests = lappend(tests, lfirst(lc));
	}
	return tests;
}

/* The columns that are not NULL wherever the ON clause is true. */
static List *
find_join_columns(const JoinExpr *join)
{
	List *columns = NIL;
	ListCell *lc;

	foreach (lc, sj_conjuncts(join->quals))
		columns = list_concat(columns, sj_rejected_nulls(lfirst(lc)));
	return columns;
}

/* An anti join stops at the first match, where a left join goes on. */
static bool
matching_has_effects(SjQueryLevel *level, const JoinExpr *join)
{
	Bitmapset *members = sj_jointree_members(sj_nullable_side(join));
	List *parts = sj_beyond_scope(join);

	for (int i = -1; (i = bms_next_member(members, i)) >= 0;)
		parts = lappend(parts, rt_fetch(i, level->query->rtable));
	return sj_has_effects(level, parts);
}

static SjVerdict
check_left_join(LeftJoin *left_join)
{
	SjQueryLevel *level = left_join->match.level;
	SjJoinScope side = {0};

	sj_find_scope(sj_nullable_side(left_join->join), &side);
	if (!bms_is_member((int) left_join->tested->varno, side.tables))
		return SJ_REFUSE_NULLABLE_COLUMN;
	if (!sj_never_null(level, &side, (Node *) left_join->tested))
		return SJ_REFUSE_NULLABLE_COLUMN;

	if (matching_has_effects(level, left_join->join))
		return SJ_REFUSE_VOLATILE;
	return SJ_ACCEPT;
}

static Var *
choose_join_column(const Var *tested, List *join_columns)
{
	ListCell *lc;

	foreach (lc, join_columns)
	{
		Var *column = lfirst(lc);

		if (column->varno == tested->varno)
			return column;
	}
	return NULL;
}

/* Is each condition that compares the two sides an OR, or a list after IN? */
static bool
joins_by_alternatives(const Query *query, const JoinExpr *join)
{
	Bitmapset *side = sj_jointree_tables(sj_nullable_side(join));
	bool found = false;
	ListCell *lc;

	foreach (lc, sj_conjuncts(join->quals))
	{
		Node *conjunct = lfirst(lc);
		Bitmapset *tables = sj_tables_read(query, conjunct);

		if (!bms_overlap(tables, side) || bms_is_subset(tables, side))
			continue;
		if (is_orclause(conjunct) || IsA(conjunct, ScalarArrayOpExpr))
			found = true;
		else if (is_opclause(conjunct) &&
				 get_oprrest(((OpExpr *) conjunct)->opno) == F_EQSEL)
			return false;
	}
	return found;
}

/* The join as a set that can leave for a subquery, or NULL. */
static SjNullableSet *
find_movable_set(const LeftJoin *left_join)
{
	SjQueryLevel *level = left_join->match.level;
	SjJoinGraph *graph;
	Bitmapset *needed;
	ListCell *lc;

	if (sj_check_traits(level, 0) != SJ_ACCEPT || sj_joins_get_row_marks(level))
		return NULL;

	graph = sj_make_join_graph(level);
	needed = bms_union(sj_tables_read_above(level->query), graph->correlated);
	needed =
		bms_join(needed, sj_tables_in_conditions(level, left_join->condition));
	foreach (lc, sj_removable_sets(graph, needed))
	{
		SjNullableSet *set = lfirst(lc);

		if (list_length(set->sides) == 1 &&
			((SjNullableSide *) linitial(set->sides))->join == left_join->join)
			return set;
	}
	return NULL;
}

static Var *
tested_column(const SjCondition *test)
{
	return (Var *) ((NullTest *) test->expr)->arg;
}

static SjMatch *
match_test(SjQueryLevel *level, JoinExpr *join, SjCondition *test,
		   List *join_columns)
{
	LeftJoin *left_join = palloc0(sizeof(LeftJoin));
	Var *tested = tested_column(test);

	left_join->join = join;
	left_join->condition = test;
	left_join->tested = tested;
	left_join->join_column = choose_join_column(tested, join_columns);

	left_join->match.level = level;
	left_join->match.table = sj_first_table(level, (int) tested->varno);
	left_join->match.column = tested;
	left_join->match.verdict = check_left_join(left_join);
	if (left_join->match.verdict == SJ_ACCEPT &&
		joins_by_alternatives(level->query, join))
		left_join->set = find_movable_set(left_join);
	return &left_join->match;
}

/* One usable test is enough.  Returns NULL if the planner needs no help. */
static SjMatch *
match_left_join(SjQueryLevel *level, JoinExpr *join, List *tests)
{
	Bitmapset *nulled = sj_jointree_members(sj_nullable_side(join));
	List *join_columns = find_join_columns(join);
	SjMatch *match = NULL;
	ListCell *lc;

	foreach (lc, tests)
	{
		SjCondition *test = lfirst(lc);
		Var *tested = tested_column(test);

		if (!bms_is_member((int) tested->varno, nulled))
			continue;
		if (sj_lists_column(join_columns, tested))
			return NULL;
		if (match == NULL || match->verdict != SJ_ACCEPT)
			match = match_test(level, join, test, join_columns);
	}
	return match;
}

/*
 * The accepted joins of a level are one match.  A plan with only some of them
 * would look cheapest, by the wrong estimate that cost_of_unmatched_rows()
 * describes.
 */
static List *
find_left_joins(SjQueryLevel *level)
{
	List *tests = level->scope.outer_joins ? find_null_tests(level) : NIL;
	List *matches = NIL;
	LeftJoin *first = NULL;
	ListCell *lc;

	if (tests == NIL)
		return NIL;

	foreach (lc, level->scope.outer_joins)
	{
		SjMatch *match = NULL;

		CHECK_FOR_INTERRUPTS();
		if (sj_nullable_side(lfirst(lc)) != NULL)
			match = match_left_join(level, lfirst(lc), tests);
		if (match == NULL)
			continue;

		if (match->verdict == SJ_ACCEPT && first != NULL)
			first->others = lappend(first->others, match);
		else
			matches = lappend(matches, match);
		if (match->verdict == SJ_ACCEPT && first == NULL)
			first = (LeftJoin *) match;
	}
	return matches;
}

static void
make_anti_join(const LeftJoin *left_join)
{
	const Var *column = left_join->join_column;
	Var *tested = left_join->tested;

	if (left_join->set != NULL)
	{
		SjQueryLevel *level = left_join->match.level;

		sj_store_conditions(level);
		left_join->condition->expr = (Node *) make_notclause((
			Expr *) sj_move_sides_to_exists(level->query, left_join->set, NIL));
	}
	else if (column != NULL)
	{
		/* Change the Var in place, which keeps its varnullingrels. */
		tested->varattno = tested->varattnosyn = column->varattno;
		tested->varnosyn = tested->varno;
		tested->vartype = column->vartype;
		tested->vartypmod = column->vartypmod;
		tested->varcollid = column->varcollid;
	}
	else
	{
		Var *below_join = copyObject(tested);

		sj_keep_nulling_joins(
			below_join, sj_jointree_members(sj_nullable_side(left_join->join)));
		left_join->join->quals =
			make_and_qual(left_join->join->quals, sj_make_not_null(below_join));
	}
}

static void
apply_left_join(SjMatch *match, SjNeeds *needs)
{
	ListCell *lc;

	make_anti_join((LeftJoin *) match);
	foreach (lc, ((LeftJoin *) match)->others)
		make_anti_join(lfirst(lc));
}

/* How many rows an outer join with an IS NULL filter may yield, or zero. */
static double
preserved_rows(const Plan *plan)
{
	const Join *join = (const Join *) plan;
	ListCell *lc;

	if (!sj_is_core_join(plan) ||
		(join->jointype != JOIN_LEFT && join->jointype != JOIN_RIGHT))
		return 0;

	foreach (lc, plan->qual)
		if (IsA(lfirst(lc), NullTest))
			return (join->jointype == JOIN_LEFT ? outerPlan(plan)
												: innerPlan(plan))
				->plan_rows;
	return 0;
}

/* Returns how many rows the plan may yield beyond its estimate. */
static double
add_cost_of_loops(Plan *plan, Cost *cost)
{
	List *children = sj_plan_children(plan);
	double extra = preserved_rows(plan);
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach (lc, children)
	{
		double rows =
			lfirst(lc) != NULL ? add_cost_of_loops(lfirst(lc), cost) : 0;

		if (IsA(plan, NestLoop) && lfirst(lc) == outerPlan(plan))
			*cost += rows * innerPlan(plan)->total_cost;
		extra = Max(extra, rows);
	}
	return extra;
}

/*
 * The planner judges IS NULL by the table's own NULLs, of which there are none.
 * It expects one row, and loops over what may be every row of the other side.
 */
static Cost
cost_of_unmatched_rows(const SjMatch *match, PlannedStmt *written)
{
	Cost cost = 0;

	add_cost_of_loops(written->planTree, &cost);
	return cost;
}

const SjRewrite sj_left_join_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "LEFT JOIN with IS NULL",
	.result = "anti join",
	.handles = SJ_TRAITS_AROUND_CONDITION,
	.find = find_left_joins,
	.apply = apply_left_join,
	.unseen_cost = cost_of_unmatched_rows,
	.unseen_cost_is_a_risk = true,
};
