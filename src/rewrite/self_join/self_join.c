/*
 * self_join.c
 *		Rewrites an inequality self-join to an aggregate.
 *
 *		SELECT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v	-- or <, >
 *
 * has the same set of rows as
 *
 *		SELECT a.k FROM (SELECT k FROM t WHERE k IS NOT NULL
 *						 GROUP BY k HAVING min(v) <> max(v)) a
 *
 * The aggregate takes the place of one side in the range table, and the other
 * side's keys are read from it too.  The rest of the level stays as it is, so
 * the planner still pulls up an EXISTS around it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analyze/build.h"
#include "analyze/duplicates.h"
#include "analyze/equality.h"
#include "analyze/join_graph.h"
#include "analyze/reads.h"
#include "analyze/shapes.h"
#include "analyze/statistics.h"
#include "analyze/tables.h"
#include "rewrite/build/from_list.h"
#include "rewrite/cte_copies.h"
#include "rewrite/rewrites.h"
#include "rewrite/self_join/aggregate.h"
#include "rewrite/self_join/ordering.h"
#include "rewrite/self_join/pairs.h"
#include "rewrite/self_join/same_rows.h"

typedef struct SelfJoin
{
	SjMatch match;
	int kept;	 /* range table index of the side that the aggregate replaces */
	int dropped; /* and of the other */
	List *keys;	 /* SjOrderedColumn */
	SjOrderedColumn *value;
	bool remote; /* some of the rows are on a foreign server */

	List *conditions; /* SjCondition that read either side */
	int last_twin;	  /* where among them has_twin() last stopped */
	List *absorbed;	  /* those that the aggregate stands for */
	List *filters;	  /* the expressions that it must still test */
	List *key_reads;  /* SjRead to point at the aggregate */
	List *unused;	  /* TargetEntry of other columns, which nobody reads */
	CommonTableExpr *copyable_cte;
} SelfJoin;

static bool
reads_table(const SjCondition *condition, int rtindex)
{
	return bms_is_member(rtindex, condition->tables);
}

/* The position of a column among the keys, from 1, or 0. */
static AttrNumber
key_position(const SelfJoin *join, AttrNumber column)
{
	ListCell *lc;

	foreach (lc, join->keys)
		if (((SjOrderedColumn *) lfirst(lc))->var->varattno == column)
			return (AttrNumber) (foreach_current_index(lc) + 1);
	return 0;
}

/* Take in a condition that reads both sides. */
static SjVerdict
add_comparison(SelfJoin *join, SjCondition *condition)
{
	Node *expr = condition->expr;
	SjOrderedColumn *column;
	Var *other;

	if (is_notclause(expr))
		expr = (Node *) get_notclausearg(expr);
	if (IsA(expr, DistinctExpr))
		return SJ_REFUSE_IS_DISTINCT_FROM;
	if (is_orclause(expr))
		return SJ_REFUSE_OR;
	if (!sj_compares_columns(condition->expr))
		return SJ_REFUSE_OTHER_COMPARISON;

	column = sj_ordered_column((OpExpr *) expr, get_leftop(expr));
	other = sj_plain_column(get_rightop(expr));
	join->match.column = other;

	if (column->var->varattno != other->varattno)
		return SJ_REFUSE_DIFFERENT_COLUMNS;
	if (!sj_has_ordering(column))
		return SJ_REFUSE_NO_ORDERING;

	if (((OpExpr *) expr)->opno == column->type->eq_opr)
		join->keys = lappend(join->keys, column);
	else
	{
		/* With <=, a row is its own partner. */
		if (!sj_means_different(((OpExpr *) expr)->opno, column))
			return SJ_REFUSE_OTHER_COMPARISON;

		/* One pair of rows would have to satisfy both. */
		if (join->value != NULL)
			return SJ_REFUSE_TWO_INEQUALITIES;
		join->value = column;
	}

	join->match.column = NULL;
	join->absorbed = lappend(join->absorbed, condition);
	return SJ_ACCEPT;
}

/*
 * Does the other side have the same condition as this one-sided one, its twin?
 * Twins mostly come in the same order, which keeps the search short.
 */
static bool
has_twin(SelfJoin *join, const SjCondition *condition)
{
	int own = reads_table(condition, join->kept) ? join->kept : join->dropped;
	int other = own == join->kept ? join->dropped : join->kept;
	Node *mirrored = sj_for_other_entry(condition->expr, own, other);
	int count = list_length(join->conditions);

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < count; i++)
	{
		const SjCondition *twin = list_nth(join->conditions, join->last_twin);

		if (!reads_table(twin, own) && equal(mirrored, twin->expr))
			return true;
		join->last_twin = (join->last_twin + 1) % count;
	}
	return false;
}

/* "a.k = x AND b.k = x" makes k a key as well as "a.k = b.k" does. */
static void
add_implied_key(SelfJoin *join, const SjCondition *condition)
{
	OpExpr *op = sj_binary_op(condition->expr);

	for (int i = 0; i < 2 && op != NULL; i++)
	{
		Node *operand = list_nth(op->args, i);
		Var *var = sj_plain_column(operand);
		SjOrderedColumn *column;

		if (var == NULL || (int) var->varno != join->kept ||
			key_position(join, var->varattno) != 0 ||
			rangeTableEntry_used(list_nth(op->args, 1 - i), join->kept, 0))
			continue;

		column = sj_ordered_column(op, operand);
		if (sj_has_ordering(column) && sj_means_equal(op->opno, column) &&
			has_twin(join, condition))
			join->keys = lappend(join->keys, column);
	}
}

static SjVerdict
find_keys_and_value(SelfJoin *join)
{
	ListCell *lc;

	foreach (lc, join->conditions)
	{
		SjCondition *condition = lfirst(lc);
		SjVerdict verdict = SJ_ACCEPT;

		if (reads_table(condition, join->kept) &&
			reads_table(condition, join->dropped))
			verdict = add_comparison(join, condition);
		if (verdict != SJ_ACCEPT)
			return verdict;
	}

	foreach (lc, join->conditions)
		if (!reads_table(lfirst(lc), join->dropped))
			add_implied_key(join, lfirst(lc));

	if (join->value == NULL)
		return SJ_REFUSE_OTHER_COMPARISON;
	if (join->keys == NIL)
		return SJ_REFUSE_NO_KEY;
	return SJ_ACCEPT;
}

static SjVerdict
check_columns(SelfJoin *join)
{
	SjQueryLevel *level = join->match.level;
	List *columns = lappend(list_copy(join->keys), join->value);
	ListCell *lc;

	foreach (lc, columns)
	{
		Var *var = ((SjOrderedColumn *) lfirst(lc))->var;

		join->match.column = var;
		if (!sj_same_column(level->query, join->kept, join->dropped,
							var->varattno))
			return SJ_REFUSE_DIFFERENT_COLUMNS;

		/* postgres_fdw leaves out COLLATE when it ships a GROUP BY. */
		if (join->remote && lfirst(lc) != join->value &&
			!sj_groups_as_compared(lfirst(lc)))
			return SJ_REFUSE_FOREIGN_GROUPING;
	}
	join->match.column = NULL;
	return SJ_ACCEPT;
}

/* Is it "value IS NOT NULL"?  The join drops such rows anyway. */
static bool
is_redundant_null_test(const SelfJoin *join, const SjRead *read)
{
	return read->consumer == read->condition->expr &&
		   sj_null_tested(read->consumer, IS_NOT_NULL) != NULL &&
		   read->column == join->value->var->varattno;
}

/*
 * Take in the condition, on one side alone, that holds this read.  Even a
 * redundant one stays, as it may keep rows from another that could fail.
 */
static SjVerdict
add_filter(SelfJoin *join, const SjRead *read)
{
	SjCondition *condition = read->condition;

	if (is_redundant_null_test(join, read))
	{
		Var *kept = copyObject(read->var);

		kept->varno = kept->varnosyn = join->kept;
		join->filters =
			list_append_unique(join->filters, sj_make_not_null(kept));
	}
	else if (!has_twin(join, condition))
		return SJ_REFUSE_ONE_SIDED_FILTER;
	else if (reads_table(condition, join->kept))
		join->filters = lappend(join->filters, condition->expr);

	join->absorbed = lappend(join->absorbed, condition);
	return SJ_ACCEPT;
}

static bool
is_in_filter(const SjRead *read)
{
	return read->place == SJ_IN_CONDITION && !read->condition->correlated &&
		   bms_membership(read->condition->tables) == BMS_SINGLETON;
}

/* The aggregate has only keys, so account for a read of any other column. */
static SjVerdict
check_other_read(SelfJoin *join, const SjRead *read)
{
	SjQueryLevel *level = join->match.level;

	if (is_in_filter(read))
	{
		if (!sj_same_column(level->query, join->kept, join->dropped,
							read->column))
			return SJ_REFUSE_ONE_SIDED_FILTER;
		if (list_member_ptr(join->absorbed, read->condition))
			return SJ_ACCEPT;
		return add_filter(join, read);
	}

	if (list_member_ptr(join->absorbed, read->condition))
		return SJ_ACCEPT;
	if (read->place != SJ_IN_OUTPUT ||
		!sj_output_is_unused(level, read->output))
		return SJ_REFUSE_VALUE_READ;

	join->unused = lappend(join->unused, read->output);
	return SJ_ACCEPT;
}

/* The planner takes a GROUP BY column for unique under any collation. */
static bool
compares_more_loosely(const SjUse *use, const SjOrderedColumn *key)
{
	ListCell *lc;

	foreach (lc, use->operators)
		if (sj_collation_merges_more(((OpExpr *) lfirst(lc))->inputcollid,
									 key->collation))
			return true;
	return false;
}

static SjVerdict
check_key_read(SelfJoin *join, const SjRead *read)
{
	SjQueryLevel *level = join->match.level;
	SjUse use = {0};
	ListCell *lc;

	sj_add_read_use(level, read, &use);
	foreach (lc, join->keys)
	{
		const SjOrderedColumn *key = lfirst(lc);

		if (key->var->varattno != read->column)
			continue;
		if (sj_tells_equal_values_apart(&use, key) ||
			compares_more_loosely(&use, key))
			return SJ_REFUSE_EQUAL_KEYS_DIFFER;
	}

	join->key_reads = lappend(join->key_reads, (void *) read);
	return SJ_ACCEPT;
}

static SjVerdict
check_reads(SelfJoin *join)
{
	SjQueryLevel *level = join->match.level;
	List *reads = list_concat_copy(sj_reads_of(level, join->kept),
								   sj_reads_of(level, join->dropped));
	SjVerdict verdict = SJ_ACCEPT;
	ListCell *lc;

	/* Filters and other columns come first: a filter takes its keys along. */
	foreach (lc, reads)
	{
		const SjRead *read = lfirst(lc);

		join->match.column = read->var;
		if (key_position(join, read->column) == 0 ||
			(is_in_filter(read) && has_twin(join, read->condition)))
			verdict = check_other_read(join, read);
		if (verdict != SJ_ACCEPT)
			return verdict;
	}

	foreach (lc, reads)
	{
		const SjRead *read = lfirst(lc);

		join->match.column = read->var;
		if (key_position(join, read->column) != 0 &&
			!list_member_ptr(join->absorbed, read->condition))
			verdict = check_key_read(join, read);
		if (verdict != SJ_ACCEPT)
			return verdict;
	}

	join->match.column = NULL;
	return SJ_ACCEPT;
}

/*
 * With one row per key the join is linear, and faster than the aggregate.  The
 * costs miss that, as they expect it to return every row.
 */
static SjVerdict
check_gain(SelfJoin *join)
{
	Query *query = join->match.level->query;
	ListCell *lc;

	if (sj_feature_mode(SJ_REWRITE_SELF_JOIN) == SJ_MODE_FORCE)
		return SJ_ACCEPT;

	foreach (lc, join->keys)
	{
		join->match.column = ((SjOrderedColumn *) lfirst(lc))->var;
		if (sj_is_nearly_unique(rt_fetch(join->kept, query->rtable),
								join->match.column->varattno))
			return SJ_REFUSE_UNIQUE_KEY;
	}
	join->match.column = NULL;
	return SJ_ACCEPT;
}

static SjVerdict
check_self_join(SelfJoin *join, const Bitmapset *anchors)
{
	SjQueryLevel *level = join->match.level;
	Bitmapset *sealed;
	SjVerdict verdict;

	if (!bms_is_member(join->kept, level->scope.tables) ||
		!bms_is_member(join->dropped, level->scope.tables))
		return SJ_REFUSE_OUTER_JOIN;

	sealed = bms_is_member(join->kept, anchors)
				 ? sj_sealed_entries(level->query)
				 : NULL;
	if (bms_is_member(join->kept, sealed) ||
		bms_is_member(join->dropped, sealed))
		return SJ_REFUSE_JOIN_COLUMN_READ;

	if (rt_fetch(join->kept, level->query->rtable)->lateral)
		return SJ_REFUSE_DIFFERENT_ROWS;
	if (!sj_same_rows(level->query, join->kept, join->dropped))
		return SJ_REFUSE_DIFFERENT_ROWS;

	if (bms_is_member(join->dropped, anchors))
		return SJ_REFUSE_OUTER_JOIN;

	verdict = find_keys_and_value(join);
	if (verdict != SJ_ACCEPT)
		return verdict;

	verdict = sj_check_duplicates(level);
	if (verdict != SJ_ACCEPT)
		return verdict;

	join->remote = sj_reads_foreign_rows(level, join->kept);
	verdict = check_columns(join);
	if (verdict == SJ_ACCEPT)
		verdict = check_reads(join);
	return verdict != SJ_ACCEPT ? verdict : check_gain(join);
}

/*
 * A table in sj_anchor_tables() has to stay in its place in FROM, so the
 * aggregate takes that side.
 */
static SjMatch *
match_pair(SjQueryLevel *level, const Bitmapset *pair, const Bitmapset *anchors)
{
	SelfJoin *join = palloc0(sizeof(SelfJoin));
	int first = bms_next_member(pair, -1);
	int second = bms_next_member(pair, first);
	bool swap = bms_is_member(second, anchors);
	ListCell *lc;

	join->kept = swap ? second : first;
	join->dropped = swap ? first : second;
	foreach (lc, level->scope.conditions)
		if (bms_overlap(((SjCondition *) lfirst(lc))->tables, pair))
			join->conditions = lappend(join->conditions, lfirst(lc));

	join->match.level = level;
	join->match.table = sj_first_table(level, first);
	join->match.verdict = check_self_join(join, anchors);
	if (join->match.verdict == SJ_ACCEPT)
		join->copyable_cte = sj_find_copyable_cte(level);
	return &join->match;
}

static List *
find_self_joins(SjQueryLevel *level)
{
	List *pairs = sj_find_unequal_pairs(level);
	Bitmapset *anchors =
		pairs != NIL ? sj_anchor_tables(sj_make_join_graph(level)) : NULL;
	List *matches = NIL;
	Bitmapset *taken = NULL;
	ListCell *lc;

	foreach (lc, pairs)
	{
		Bitmapset *pair = lfirst(lc);
		SjMatch *match;

		CHECK_FOR_INTERRUPTS();
		if (bms_overlap(pair, taken))
			continue;

		match = match_pair(level, pair, anchors);
		matches = lappend(matches, match);
		if (match->verdict == SJ_ACCEPT)
			taken = bms_add_members(taken, pair);
	}
	return matches;
}

/* Move the kept side and its filters into the aggregate, and drop the other. */
static void
replace_sides(SelfJoin *join)
{
	Query *query = join->match.level->query;
	char *name = rt_fetch(join->kept, query->rtable)->eref->aliasname;
	Query *aggregate;

	aggregate = sj_make_aggregate(
		sj_move_to_subquery(query, bms_make_singleton(join->kept),
							join->filters),
		join->keys, join->value, join->remote);

	lfirst(list_nth_cell(query->rtable, join->kept - 1)) =
		sj_make_subquery_rte(aggregate, name);
	sj_drop_table(query, join->dropped);
}

static void
apply_self_join(SjMatch *match, SjNeeds *needs)
{
	SelfJoin *join = (SelfJoin *) match;
	ListCell *lc;

	replace_sides(join);

	/*
	 * The other conditions read keys, which are surely in scope only in WHERE.
	 */
	foreach (lc, join->conditions)
		((SjCondition *) lfirst(lc))->home =
			&match->level->query->jointree->quals;
	foreach (lc, join->absorbed)
		((SjCondition *) lfirst(lc))->expr = NULL;

	foreach (lc, join->key_reads)
	{
		const SjRead *read = lfirst(lc);
		Var *var = read->var;

		var->varno = var->varnosyn = join->kept;
		var->varattno = var->varattnosyn = key_position(join, read->column);
	}

	foreach (lc, join->unused)
	{
		TargetEntry *output = lfirst(lc);

		output->expr = (Expr *) sj_make_null((Node *) output->expr);
	}

	if (join->copyable_cte != NULL)
		needs->copyable_ctes =
			list_append_unique_ptr(needs->copyable_ctes, join->copyable_cte);
}

const SjRewrite sj_self_join_rewrite = {
	.feature = SJ_REWRITE_SELF_JOIN,
	.spelling = "self-join",
	.result = "aggregate",
	.handles = SJ_RECURSION,
	.find = find_self_joins,
	.apply = apply_self_join,
};
