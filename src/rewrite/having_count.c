/*
 * having_count.c
 *		Rewrites a left join whose matches are only counted against zero.
 *
 *		SELECT l.id FROM l LEFT JOIN r ON r.k = l.k
 *		GROUP BY l.id HAVING count(r.c) = 0						-- or > 0
 *
 * has one group for each row of l if id is a unique key, and then the rows of
 *
 *		SELECT l.id FROM l
 *		WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.c IS NOT NULL)
 *
 * Other joins multiply a group's rows, but cannot make a count zero.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"

#include "analyze/build.h"
#include "analyze/conditions.h"
#include "analyze/duplicates.h"
#include "analyze/effects.h"
#include "analyze/not_null.h"
#include "analyze/reads.h"
#include "analyze/row_marks.h"
#include "analyze/shapes.h"
#include "analyze/tables.h"
#include "analyze/unique_keys.h"
#include "rewrite/build/from_list.h"
#include "rewrite/needless_distinct.h"
#include "rewrite/rewrites.h"

/* One conjunct of HAVING. */
typedef struct CountTest
{
	Aggref *count;
	Var *column;
	bool is_zero;
	SjNullableSet *set; /* the left joins that it counts */
	bool column_is_set; /* not NULL in any match */
} CountTest;

typedef struct HavingCount
{
	SjMatch match;
	List *tests; /* CountTest */
	List *zeros; /* TargetEntry whose count may be replaced by zero */
	Query rest;	 /* the query without those two */
	SjNeedless needless;
} HavingCount;

/* The test that a conjunct of HAVING is, or NULL. */
static CountTest *
find_test(const SjQueryLevel *level, Node *conjunct)
{
	bool is_zero;
	Node *value =
		sj_compared_with_zero(sj_normalize_plain_condition(conjunct), &is_zero);
	Aggref *count = value ? (Aggref *) sj_bare_count(value, NULL) : NULL;
	CountTest *test;
	Var *column;

	if (count == NULL || !IsA(count, Aggref) ||
		count->aggfnoid != F_COUNT_ANY || count->agglevelsup != 0)
		return NULL;

	column = sj_plain_column(sj_aggregate_argument(count));
	if (column == NULL ||
		bms_is_member((int) column->varno, level->scope.tables))
		return NULL;

	test = palloc0(sizeof(CountTest));
	*test = (CountTest){count, column, is_zero};
	return test;
}

/*
 * May an output that is a tested count be replaced by zero?  Not if a level
 * above reads it: the planner might fold its "10 / n" into an error.
 */
static bool
may_become_zero(const HavingCount *having, const TargetEntry *output)
{
	SjQueryLevel *level = having->match.level;
	ListCell *lc;

	foreach (lc, having->tests)
	{
		const CountTest *test = lfirst(lc);

		if (equal(output->expr, test->count))
			return level->parent == NULL
					   ? test->is_zero
					   : !sj_output_use(level, output)->needed;
	}
	return false;
}

static void
find_rest(HavingCount *having, List *other_conjuncts)
{
	Query *query = having->match.level->query;
	Query *rest = &having->rest;
	ListCell *lc;

	*rest = *query;
	rest->havingQual = sj_make_clause(other_conjuncts);
	rest->targetList = NIL;
	foreach (lc, query->targetList)
	{
		if (may_become_zero(having, lfirst(lc)))
			having->zeros = lappend(having->zeros, lfirst(lc));
		else
			rest->targetList = lappend(rest->targetList, lfirst(lc));
	}
}

/*
 * Take the set with this column out of the list, as no two tests can share one.
 */
static SjNullableSet *
take_set(List **sets, const Var *column)
{
	ListCell *lc;

	foreach (lc, *sets)
	{
		SjNullableSet *set = lfirst(lc);

		if (bms_is_member((int) column->varno, set->tables))
		{
			*sets = foreach_delete_current(*sets, lc);
			return set;
		}
	}
	return NULL;
}

static bool
is_set_in_every_match(SjQueryLevel *level, const CountTest *test)
{
	const SjNullableSide *first = linitial(test->set->sides);
	SjJoinScope side = {0};

	sj_find_scope(sj_nullable_side(first->join), &side);
	return list_length(test->set->sides) == 1 &&
		   sj_never_null(level, &side, (Node *) test->column);
}

/* The identified tables have the same row throughout a group. */
static SjVerdict
check_test(SjQueryLevel *level, CountTest *test, const Bitmapset *identified)
{
	Node *filter = (Node *) test->count->aggfilter;
	Bitmapset *reads;

	if (test->set == NULL)
		return SJ_REFUSE_RIGHT_SIDE_READ;
	if (!sj_needs_match(test->set, sj_make_not_null(copyObject(test->column))))
		return SJ_REFUSE_OUTER_JOIN_TEST;

	reads =
		bms_add_members(sj_tables_read(level->query, filter), test->set->reads);
	if (!bms_is_subset(bms_del_members(reads, test->set->tables), identified))
		return SJ_REFUSE_GROUP_NOT_ONE_ROW;

	test->column_is_set = is_set_in_every_match(level, test);
	return SJ_ACCEPT;
}

/* Once it has no aggregate, the planner pulls up even an EXISTS that groups. */
static SjVerdict
check_level(HavingCount *having)
{
	SjQueryLevel *level = having->match.level;

	if (sj_counts_rows(&having->rest))
		return SJ_REFUSE_AGGREGATE;
	if (sj_level_has_effects(level))
		return SJ_REFUSE_VOLATILE;
	if (level->sublink != NULL && sj_pull_up_adds_row_marks(level))
		return SJ_REFUSE_ROW_MARK;
	return SJ_ACCEPT;
}

static SjVerdict
check_having_count(HavingCount *having)
{
	SjQueryLevel *level = having->match.level;
	Query *query = level->query;
	SjVerdict verdict = check_level(having);
	SjJoinGraph *graph;
	Bitmapset *kept;
	Bitmapset *identified;
	List *sets;
	ListCell *lc;

	if (verdict != SJ_ACCEPT)
		return verdict;

	graph = sj_make_join_graph(level);

	/* The left joins that only the counts read. */
	sets = sj_removable_sets(graph,
							 bms_join(sj_tables_read_above(&having->rest),
									  sj_tables_in_conditions(level, NULL)));
	kept = bms_copy(graph->tables);
	foreach (lc, having->tests)
	{
		CountTest *test = lfirst(lc);

		test->set = take_set(&sets, test->column);
		if (test->set != NULL)
			kept = bms_del_members(kept, test->set->tables);
	}

	identified = sj_tables_identified_by(level, kept, query->groupClause,
										 query->targetList, true);
	foreach (lc, having->tests)
	{
		verdict = check_test(level, lfirst(lc), identified);
		if (verdict != SJ_ACCEPT)
			return verdict;
	}

	having->needless.grouping = having->rest.havingQual == NULL &&
								!sj_has_aggregates(&having->rest) &&
								sj_grouping_is_needless(level, kept);
	return SJ_ACCEPT;
}

static List *
find_having_counts(SjQueryLevel *level)
{
	Query *query = level->query;
	HavingCount *having;
	List *conjuncts;
	List *tests = NIL;
	ListCell *lc;

	if (query->groupClause == NIL || level->scope.outer_joins == NIL)
		return NIL;

	conjuncts = sj_conjuncts(query->havingQual);
	foreach (lc, conjuncts)
	{
		CountTest *test = find_test(level, lfirst(lc));

		if (test == NULL)
			continue;
		tests = lappend(tests, test);
		conjuncts = foreach_delete_current(conjuncts, lc);
	}
	if (tests == NIL)
		return NIL;

	having = palloc0(sizeof(HavingCount));
	having->tests = tests;
	having->match.level = level;
	having->match.table = sj_first_table(
		level, (int) ((CountTest *) linitial(tests))->column->varno);
	having->match.new_joins = list_length(tests);
	find_rest(having, conjuncts);
	having->match.verdict = check_having_count(having);
	return list_make1(having);
}

static Node *
make_test(Query *query, const CountTest *test)
{
	List *conditions = sj_conjuncts((Node *) test->count->aggfilter);
	Node *exists;

	if (!test->column_is_set)
		conditions =
			lappend(conditions, sj_make_not_null(copyObject(test->column)));
	exists = sj_move_sides_to_exists(query, test->set, conditions);
	return test->is_zero ? (Node *) make_notclause((Expr *) exists) : exists;
}

static void
apply_having_count(SjMatch *match, SjNeeds *needs)
{
	HavingCount *having = (HavingCount *) match;
	Query *query = match->level->query;
	ListCell *lc;

	query->havingQual = having->rest.havingQual;
	query->hasAggs = sj_has_aggregates(&having->rest);
	foreach (lc, having->zeros)
		lfirst_node(TargetEntry, lc)->expr = sj_make_bigint(0);

	sj_store_conditions(match->level);
	foreach (lc, having->tests)
		sj_add_condition(match->level, make_test(query, lfirst(lc)));
	sj_drop_needless(query, &having->needless);
}

const SjRewrite sj_having_count_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "LEFT JOIN with a count in HAVING",
	.result = "semi or anti join",
	.find = find_having_counts,
	.apply = apply_having_count,
};
