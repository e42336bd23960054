/*
 * delete_using.c
 *		Rewrites DELETE ... USING to a semi join.
 *
 *		DELETE FROM l USING r WHERE r.k = l.k
 *
 * deletes a row at its first match and passes over the others, like
 *
 *		DELETE FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)
 *
 * The two recheck a concurrently updated row differently, so the rewritten
 * statement is used only if our join node runs it.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"
#include "utils/reltrigger.h"

#include "compat.h"
#include "analyze/effects.h"
#include "rewrite/build.h"
#include "rewrite/join_rewrites.h"
#include "analyze/reads.h"
#include "analyze/tables.h"

typedef struct DeleteUsing
{
	SjMatch match;
	Node *target;	   /* its entry in the FROM list */
	List *using_list;  /* the other entries */
	Bitmapset *tested; /* every range table index in those */
} DeleteUsing;

/* Would this table notice a second attempt to delete a row? */
static SjVerdict
check_target(const RangeTblEntry *rte)
{
	Relation table;
	bool has_trigger;

	/* Each attempt goes to the remote server. */
	if (rte->relkind != RELKIND_RELATION &&
		rte->relkind != RELKIND_PARTITIONED_TABLE)
		return SJ_REFUSE_PER_ROW_ACTION;

	table = table_open(rte->relid, NoLock);
	has_trigger =
		table->trigdesc != NULL && table->trigdesc->trig_delete_before_row;
	table_close(table, NoLock);

	/* One that cancels the delete fires again for the next match. */
	if (has_trigger)
		return SJ_REFUSE_PER_ROW_ACTION;
	return SJ_ACCEPT;
}

/*
 * Check the partitions and children too.  That waits for the plan, because
 * only those that it keeps are locked.
 */
SjVerdict
sj_check_deleted_tables(const PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, castNode(ModifyTable, stmt->planTree)->resultRelations)
	{
		SjVerdict verdict =
			check_target(rt_fetch(lfirst_int(lc), stmt->rtable));

		if (verdict != SJ_ACCEPT)
			return verdict;
	}
	return SJ_ACCEPT;
}

/* Apart from conditions and the USING list itself, that leaves RETURNING. */
static const Var *
find_returned_column(const DeleteUsing *delete)
{
	int rtindex = -1;
	ListCell *lc;

	while ((rtindex = bms_next_member(delete->tested, rtindex)) >= 0)
	{
		List *reads = sj_reads_of(delete->match.level, rtindex);

		foreach (lc, reads)
			if (((SjRead *) lfirst(lc))->place == SJ_ABOVE_JOINS)
				return ((SjRead *) lfirst(lc))->var;
	}
	return NULL;
}

static SjVerdict
check_delete_using(DeleteUsing *delete)
{
	SjQueryLevel *level = delete->match.level;
	Query *query = level->query;

	/* Our node knows the join to recheck as the statement's only sublink. */
	if (level->parent != NULL)
		return SJ_REFUSE_DELETE_IN_CTE;
	if (checkExprHasSubLink((Node *) query->jointree))
		return SJ_REFUSE_OTHER_SUBQUERY;

	if (sj_level_has_effects(level))
		return SJ_REFUSE_VOLATILE;

	delete->match.column = find_returned_column(delete);
	if (delete->match.column != NULL)
		return SJ_REFUSE_RIGHT_SIDE_READ;

	return check_target(delete->match.table);
}

/* The cursor's position can be tested only at the level of its table. */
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
find_delete_using(SjQueryLevel *level)
{
	Query *query = level->query;
	DeleteUsing *delete;
	ListCell *lc;

	if (query->commandType != CMD_DELETE ||
		list_length(query->jointree->fromlist) < 2 || has_current_of(level))
		return NIL;

	delete = palloc0(sizeof(DeleteUsing));
	foreach (lc, query->jointree->fromlist)
	{
		Node *item = lfirst(lc);

		if (IsA(item, RangeTblRef) &&
			((RangeTblRef *) item)->rtindex == query->resultRelation)
			delete->target = item;
		else
			delete->using_list = lappend(delete->using_list, item);
	}

	/* A view with an INSTEAD OF trigger is scanned through another entry. */
	if (delete->target == NULL)
		return NIL;

	delete->tested =
		sj_jointree_members((Node *) makeFromExpr(delete->using_list, NULL));
	delete->match.level = level;
	delete->match.table = rt_fetch(query->resultRelation, query->rtable);
	delete->match.needs_recheck = true;
	delete->match.verdict = check_delete_using(delete);
	return list_make1(delete);
}

/* The USING list keeps its range table indexes, which its joins refer to. */
static void
apply_delete_using(SjMatch *match, SjNeeds *needs)
{
	DeleteUsing *delete = (DeleteUsing *) match;
	SjQueryLevel *level = match->level;
	Query *query = level->query;
	Query *exists = sj_make_select();
	int ntables = list_length(query->rtable);
	int *new_indexes = palloc0((ntables + 1) * sizeof(int));

	for (int i = 1; i <= ntables; i++)
	{
		bool moves = bms_is_member(i, delete->tested);

		new_indexes[i] = moves ? i : 0;
		exists->rtable =
			lappend(exists->rtable, moves ? sj_take_table(query, i, exists)
										  : sj_make_placeholder());
	}
	exists->jointree = makeFromExpr(delete->using_list, query->jointree->quals);
	sj_finish_move(exists, query, new_indexes);

	query->jointree =
		makeFromExpr(list_make1(delete->target), sj_make_exists(exists));
	query->hasSubLinks = true;
	needs->rechecks.delete_using = true;

	level->scope = (SjScope){0};
}

const SjRewrite sj_delete_using_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "DELETE USING",
	.result = "semi join",
	.find = find_delete_using,
	.apply = apply_delete_using,
};
