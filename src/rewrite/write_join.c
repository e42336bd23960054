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
 * Under EvalPlanQual, the first rechecks a concurrently updated row against
 * every row that it had joined, the second against one.  That comes to the same
 * if only equalities compare the target with r, as all of those rows then have
 * equal keys.  With any other condition, our join node has to run it.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/reltrigger.h"

#include "analyze/effects.h"
#include "analyze/shapes.h"
#include "nodes/join.h"
#include "rewrite/build/tested_tables.h"
#include "rewrite/rewrites.h"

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

/* Our join knows that it must recheck by being the only one with the target. */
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

/* Is it "f(target) = g(tested)", with an equality that is transitive? */
static bool
equates(const Query *query, Node *condition, const Bitmapset *tested)
{
	OpExpr *op = sj_btree_equality(condition);
	ListCell *lc;

	if (op == NULL || op_volatile(op->opno) != PROVOLATILE_IMMUTABLE)
		return false;

	foreach (lc, op->args)
	{
		Bitmapset *tables = sj_tables_read(query, lfirst(lc));

		if (bms_is_member(query->resultRelation, tables) &&
			bms_overlap(tables, tested))
			return false;
	}
	return !checkExprHasSubLink(condition);
}

static bool
only_equated_with_target(const SjQueryLevel *level, const Bitmapset *tested)
{
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		const SjCondition *condition = lfirst(lc);

		if (bms_is_member(level->query->resultRelation, condition->tables) &&
			bms_overlap(condition->tables, tested) &&
			!equates(level->query, condition->expr, tested))
			return false;
	}
	return true;
}

/*
 * Our join can recheck only the main statement's target against all the rest.
 */
static SjVerdict
check_recheck(const SjQueryLevel *level, const Bitmapset *kept)
{
	if (bms_membership(kept) != BMS_SINGLETON)
		return SJ_REFUSE_RIGHT_SIDE_READ;
	if (level->parent != NULL)
		return SJ_REFUSE_DELETE_IN_CTE;
	if (has_other_join_with_target(level))
		return SJ_REFUSE_OTHER_SUBQUERY;
	return SJ_ACCEPT;
}

static SjVerdict
check_write_join(SjTestedTables *join)
{
	SjMatch *match = &join->match;
	SjQueryLevel *level = match->level;
	Query *query = level->query;
	SjJoinGraph *graph = sj_make_join_graph(level);
	Bitmapset *kept = sj_kept_tables(
		graph,
		bms_add_member(sj_tables_read_above(query), query->resultRelation),
		NULL);
	Bitmapset *tested = bms_difference(graph->tables, kept);
	SjVerdict verdict = SJ_ACCEPT;
	List *groups;
	ListCell *lc;

	match->needs_recheck = !only_equated_with_target(level, tested);
	if (bms_is_empty(tested))
		verdict = SJ_REFUSE_RIGHT_SIDE_READ;
	else if (match->needs_recheck)
		verdict = check_recheck(level, kept);
	if (verdict == SJ_REFUSE_RIGHT_SIDE_READ)
		match->column = sj_column_read_above(
			level, bms_del_member(bms_copy(kept), query->resultRelation));

	if (verdict == SJ_ACCEPT && sj_level_has_effects(level))
		verdict = SJ_REFUSE_VOLATILE;
	if (verdict == SJ_ACCEPT)
		verdict = check_target(match->table, query->commandType);
	if (verdict != SJ_ACCEPT)
		return verdict;

	groups = match->needs_recheck ? list_make1(tested)
								  : sj_group_tested_tables(graph, tested);
	foreach (lc, groups)
		if (sj_semi_join_may_gain(level, lfirst(lc), kept))
			sj_add_group(join, lfirst(lc), kept);
	return join->groups != NIL ? SJ_ACCEPT : SJ_REFUSE_UNIQUE_KEY;
}

static List *
find_write_join(SjQueryLevel *level, CmdType command)
{
	Query *query = level->query;
	SjTestedTables *join;

	/* A view with an INSTEAD OF trigger is scanned through another entry. */
	if (query->commandType != command ||
		list_length(query->jointree->fromlist) < 2 ||
		!bms_is_member(query->resultRelation, level->scope.tables))
		return NIL;

	join = palloc0(sizeof(SjTestedTables));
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
	sj_make_semi_joins(match->level, ((SjTestedTables *) match)->groups);
	needs->recheck_using |= match->needs_recheck;
}

/*
 * Under EvalPlanQual our join supplies the row's old version, so it must feed
 * the ModifyTable directly.
 */
static bool
reads_rechecking_join(const Plan *write)
{
	const Plan *plan = outerPlan(write);

	while (plan != NULL && IsA(plan, Result))
		plan = outerPlan(plan);
	return plan != NULL && sj_is_join_plan(plan) &&
		   (sj_plan_flags((const CustomScan *) plan) & SJ_FLAG_RECHECK_USING);
}

/* Only the partitions that the plan keeps are locked, and can be looked at. */
static SjVerdict
check_partitions(const PlannedStmt *stmt, const Plan *plan)
{
	const ModifyTable *write = (const ModifyTable *) plan;
	ListCell *lc;

	if (plan == NULL || !IsA(plan, ModifyTable) ||
		(write->operation != CMD_UPDATE && write->operation != CMD_DELETE))
		return SJ_ACCEPT;

	foreach (lc, write->resultRelations)
	{
		SjVerdict verdict = check_target(rt_fetch(lfirst_int(lc), stmt->rtable),
										 write->operation);

		if (verdict != SJ_ACCEPT)
			return verdict;
	}
	return SJ_ACCEPT;
}

static SjVerdict
check_write_plan(const SjNeeds *needs, PlannedStmt *written,
				 PlannedStmt *rewritten)
{
	SjVerdict verdict = check_partitions(rewritten, rewritten->planTree);
	ListCell *lc;

	/* A write in WITH is a subplan. */
	foreach (lc, rewritten->subplans)
		if (verdict == SJ_ACCEPT)
			verdict = check_partitions(rewritten, lfirst(lc));

	if (verdict == SJ_ACCEPT && needs->recheck_using &&
		!reads_rechecking_join(rewritten->planTree))
		return SJ_REFUSE_CONCURRENT_UPDATE;
	return verdict;
}

const SjRewrite sj_delete_using_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "DELETE USING",
	.result = "semi join",
	.handles = SJ_WRITE_OR_LOCK,
	.find = find_delete_using,
	.apply = apply_write_join,
	.check_plan = check_write_plan,
	.unseen_cost = sj_cost_of_extra_pairs,
	.unseen_cost_is_a_risk = true,
};

const SjRewrite sj_update_from_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "UPDATE FROM",
	.result = "semi join",
	.handles = SJ_WRITE_OR_LOCK,
	.find = find_update_from,
	.apply = apply_write_join,
	.check_plan = check_write_plan,
	.unseen_cost = sj_cost_of_extra_pairs,
	.unseen_cost_is_a_risk = true,
};
