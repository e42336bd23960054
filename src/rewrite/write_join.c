/*
 * write_join.c
 *		Rewrites DELETE ... USING and UPDATE ... FROM to a semi join.
 *
 *		UPDATE l SET v = 0 FROM r WHERE r.k = l.k
 *
 * writes a row at its first match and passes over the others, like
 *
 *		UPDATE l SET v = 0 WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)
 *
 * The two recheck a concurrently updated row differently: the first against
 * every row that it had joined, the second against one.  So the rewritten
 * statement is used only if our join node runs it; see exec/recheck.c.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"
#include "utils/reltrigger.h"

#include "compat_sets.h"
#include "analyze/effects.h"
#include "rewrite/join_rewrites.h"
#include "rewrite/tested_tables.h"
#include "spec/join.h"

typedef struct WriteJoin
{
	SjMatch match;
	Bitmapset *tested; /* every table but the target */
} WriteJoin;

/* Would this table notice a second attempt to write a row? */
static SjVerdict
check_target(const RangeTblEntry *rte, CmdType command)
{
	Relation table;
	const TriggerDesc *triggers;
	bool fires = false;

	/* Each attempt goes to the remote server. */
	if (rte->relkind != RELKIND_RELATION &&
		rte->relkind != RELKIND_PARTITIONED_TABLE)
		return SJ_REFUSE_PER_ROW_ACTION;

	/*
	 * A trigger that cancels the write fires again for the next match.  An
	 * UPDATE deletes the rows that it moves to another partition.
	 */
	table = table_open(rte->relid, NoLock);
	triggers = table->trigdesc;
	if (triggers != NULL)
		fires = command == CMD_DELETE ? triggers->trig_delete_before_row
									  : triggers->trig_update_before_row ||
											(table->rd_rel->relispartition &&
											 triggers->trig_delete_before_row);
	table_close(table, NoLock);
	return fires ? SJ_REFUSE_PER_ROW_ACTION : SJ_ACCEPT;
}

/* The node knows the join to recheck as the only one with the target. */
static bool
has_other_join_with_target(const SjQueryLevel *level)
{
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		const SjCondition *condition = lfirst(lc);

		if (bms_is_member(level->query->resultRelation, condition->tables) &&
			checkExprHasSubLink(condition->expr))
			return true;
	}
	return false;
}

static SjVerdict
check_write_join(WriteJoin *join)
{
	SjQueryLevel *level = join->match.level;
	Query *query = level->query;
	SjJoinGraph *graph = sj_make_join_graph(level);
	Bitmapset *target = bms_make_singleton(query->resultRelation);
	Bitmapset *kept = sj_kept_tables(
		graph, bms_add_members(sj_tables_read_above(query), target), NULL);
	SjVerdict verdict;

	join->tested = bms_difference(graph->tables, target);
	if (!bms_equal(kept, target))
	{
		join->match.column = sj_column_read_above(level, join->tested);
		return SJ_REFUSE_RIGHT_SIDE_READ;
	}

	if (level->parent != NULL)
		return SJ_REFUSE_DELETE_IN_CTE;
	if (has_other_join_with_target(level))
		return SJ_REFUSE_OTHER_SUBQUERY;
	if (sj_level_has_effects(level))
		return SJ_REFUSE_VOLATILE;

	verdict = check_target(join->match.table, query->commandType);
	if (verdict != SJ_ACCEPT)
		return verdict;
	return sj_semi_join_may_gain(level, join->tested, target)
			   ? SJ_ACCEPT
			   : SJ_REFUSE_UNIQUE_KEY;
}

/* WHERE CURRENT OF names one row, so there is nothing to gain. */
static bool
has_current_of(const SjQueryLevel *level)
{
	ListCell *lc;

	foreach (lc, level->scope.conditions)
		if (IsA(((SjCondition *) lfirst(lc))->expr, CurrentOfExpr))
			return true;
	return false;
}

static List *
find_write_join(SjQueryLevel *level, CmdType command)
{
	Query *query = level->query;
	WriteJoin *join;

	/* A view with an INSTEAD OF trigger is scanned through another entry. */
	if (query->commandType != command ||
		list_length(query->jointree->fromlist) < 2 || has_current_of(level) ||
		!bms_is_member(query->resultRelation, level->scope.tables))
		return NIL;

	join = palloc0(sizeof(WriteJoin));
	join->match.level = level;
	join->match.table = rt_fetch(query->resultRelation, query->rtable);
	join->match.verdict = check_write_join(join);
	return list_make1(join);
}

static List *
find_delete_using(SjQueryLevel *level)
{
	return find_write_join(level, CMD_DELETE);
}

static List *
find_update_from(SjQueryLevel *level)
{
	return find_write_join(level, CMD_UPDATE);
}

static void
apply_write_join(SjMatch *match, SjNeeds *needs)
{
	sj_make_semi_joins(match->level, list_make1(((WriteJoin *) match)->tested));
	needs->rechecks.delete_using = true;
}

/* A recheck takes the old version from the node, so none may come between. */
static bool
is_fed_by_our_node(const ModifyTable *write)
{
	const Plan *plan = outerPlan(write);

	while (plan != NULL && IsA(plan, Result))
		plan = outerPlan(plan);
	return plan != NULL && sj_is_join_plan(plan) &&
		   (sj_plan_flags((const CustomScan *) plan) & SJ_FLAG_RECHECK_USING);
}

/* Only the partitions that the plan keeps are locked, and can be looked at. */
static SjVerdict
check_write_plan(const SjNeeds *needs, PlannedStmt *written,
				 PlannedStmt *rewritten)
{
	ModifyTable *write = (ModifyTable *) rewritten->planTree;
	ListCell *lc;

	if (!IsA(write, ModifyTable) || !is_fed_by_our_node(write))
		return SJ_REFUSE_CONCURRENT_UPDATE;

	foreach (lc, write->resultRelations)
	{
		SjVerdict verdict = check_target(
			rt_fetch(lfirst_int(lc), rewritten->rtable), write->operation);

		if (verdict != SJ_ACCEPT)
			return verdict;
	}
	return SJ_ACCEPT;
}

const SjRewrite sj_delete_using_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "DELETE USING",
	.result = "semi join",
	.find = find_delete_using,
	.apply = apply_write_join,
	.check_plan = check_write_plan,
};

const SjRewrite sj_update_from_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "UPDATE FROM",
	.result = "semi join",
	.find = find_update_from,
	.apply = apply_write_join,
	.check_plan = check_write_plan,
};
