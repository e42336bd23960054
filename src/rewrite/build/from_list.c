/*
 * from_list.c
 *		Takes tables out of a FROM clause.
 *
 * A table that leaves is replaced by a vacant range table entry, so that the
 * indexes which the level's other matches hold stay valid.  sj_close_gaps()
 * has to follow.  No Query is copied, so the other SjQueryLevels stay valid.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analyze/build.h"
#include "analyze/privileges.h"
#include "common/compat.h"
#include "common/finder.h"
#include "rewrite/build/from_list.h"
#include "rewrite/build/range_table.h"

typedef struct TableMove
{
	Query *parent;
	Query *subquery;
	const Bitmapset *tables;
	Bitmapset *entries; /* those tables, and the joins between them */
} TableMove;

static void
set_entry(Query *query, int rtindex, RangeTblEntry *rte)
{
	lfirst(list_nth_cell(query->rtable, rtindex - 1)) = rte;
}

void
sj_drop_entry(Query *query, int rtindex)
{
	set_entry(query, rtindex, sj_make_vacant_entry());
}

/* The table is no longer scanned, but its privileges are still checked. */
void
sj_drop_table(Query *query, int rtindex)
{
	sj_keep_privilege_checks(query, rtindex);
	sj_drop_entry(query, rtindex);
}

static Node *move_jointree(TableMove *move, Node *jointree);

static void
move_table(TableMove *move, int rtindex)
{
	RangeTblEntry *rte = rt_fetch(rtindex, move->parent->rtable);

	sj_drop_entry(move->parent, rtindex);
	sj_copy_permissions(rte, move->parent, move->subquery);
	set_entry(move->subquery, rtindex, rte);
	move->entries = bms_add_member(move->entries, rtindex);
}

/* An inner join that also has tables that stay leaves its ON clause there. */
static Node *
move_join(TableMove *move, JoinExpr *join)
{
	Node *left = move_jointree(move, join->larg);
	Node *right = move_jointree(move, join->rarg);
	JoinExpr *moved;

	if (left == NULL || right == NULL)
		return left != NULL ? left : right;

	moved = palloc(sizeof(JoinExpr));
	*moved = *join;
	moved->larg = left;
	moved->rarg = right;
	if (join->jointype != JOIN_INNER ||
		bms_is_subset(sj_jointree_tables((Node *) join), move->tables))
		join->quals = NULL;
	else
		moved->quals = NULL;

	set_entry(move->subquery, join->rtindex,
			  copyObject(rt_fetch(join->rtindex, move->parent->rtable)));
	move->entries = bms_add_member(move->entries, join->rtindex);
	return (Node *) moved;
}

/* The subquery's part of a FROM item, or NULL. */
static Node *
move_jointree(TableMove *move, Node *jointree)
{
	int rtindex;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(jointree, JoinExpr))
		return move_join(move, (JoinExpr *) jointree);

	rtindex = castNode(RangeTblRef, jointree)->rtindex;
	if (!bms_is_member(rtindex, move->tables))
		return NULL;
	move_table(move, rtindex);
	return copyObject(jointree);
}

/*
 * All Vars point at the parent.  Point those of moved tables at the subquery.
 */
static bool
follow_move(Node *node, SjFinder *finder)
{
	const TableMove *move = finder->arg;
	Var *var = (Var *) node;

	if (IsA(node, Var) && var->varlevelsup == finder->depth + 1 &&
		bms_is_member((int) var->varno, move->entries))
		var->varlevelsup--;
	return false;
}

/*
 * Build "SELECT FROM tables WHERE conditions" out of a query's own.  The caller
 * has taken the conditions out of the join tree, and separates no tables that
 * are tied.  Outer joins among the tables go with them.
 */
Query *
sj_move_to_subquery(Query *parent, const Bitmapset *tables, List *conditions)
{
	Query *subquery = sj_make_select();
	TableMove move = {parent, subquery, tables};
	ListCell *lc;

	for (int i = 0; i < list_length(parent->rtable); i++)
		subquery->rtable = lappend(subquery->rtable, sj_make_vacant_entry());
	foreach (lc, parent->jointree->fromlist)
	{
		Node *item = move_jointree(&move, lfirst(lc));

		if (item != NULL)
			subquery->jointree->fromlist =
				lappend(subquery->jointree->fromlist, item);
	}
	subquery->jointree->quals = sj_make_clause(conditions);
	subquery->hasSubLinks = parent->hasSubLinks;
	subquery->hasRowSecurity = parent->hasRowSecurity;

	IncrementVarSublevelsUp((Node *) subquery, 1, 0);
	sj_find_in_query(subquery, follow_move, &move, 0);
	sj_rebuild_from(subquery);
	return subquery;
}

/* The same under EXISTS, which the caller puts into the parent's conditions. */
Node *
sj_move_to_exists(Query *parent, const Bitmapset *tables, List *conditions)
{
	Query *subquery = sj_move_to_subquery(parent, tables, conditions);

	parent->hasSubLinks = true;
	return sj_make_exists(subquery, false);
}

/* The same for nullable sides.  The ON clause of each root goes into WHERE. */
Node *
sj_move_sides_to_exists(Query *parent, const SjNullableSet *set,
						List *conditions)
{
	List *all = NIL;
	ListCell *lc;

	foreach (lc, set->sides)
	{
		const SjNullableSide *side = lfirst(lc);

		if (!sj_is_root_side(set, side))
			continue;
		all = list_concat(all, sj_conjuncts(side->join->quals));
		side->join->quals = NULL;
		side->join->jointype = JOIN_INNER;
	}
	return sj_move_to_exists(parent, set->tables, list_concat(all, conditions));
}
