/*
 * key_join.c
 *		Builds a test for existence as LEFT JOIN ... IS NOT NULL.
 *
 * Unlike a semi join, that has a column, whose test can stand under OR.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"

#include "analyze/build.h"
#include "common/compat.h"
#include "rewrite/build/key_join.h"
#include "rewrite/build/range_table.h"

/* The item of the FROM list that has all that an expression reads, or NULL. */
ListCell *
sj_from_item_of(const Query *query, Node *expr)
{
	List *columns = pull_vars_of_level(expr, 0);
	Bitmapset *tables = NULL;
	ListCell *lc;

	foreach (lc, columns)
		tables = bms_add_member(tables, (int) lfirst_node(Var, lc)->varno);
	foreach (lc, query->jointree->fromlist)
		if (bms_is_subset(tables, sj_jointree_members(lfirst(lc))))
			return lc;
	return NULL;
}

static void
add_join_entry(Query *query, JoinExpr *join)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	rte->rtekind = RTE_JOIN;
	rte->inFromCl = true;
	query->rtable = lappend(query->rtable, rte);
	join->rtindex = list_length(query->rtable);
	sj_describe_join(query, join);
}

/*
 * Join a subquery on a strict equality, and return the test for a match.  One
 * operand of the key is an expression of the subquery, and the other one of a
 * single item of the query's FROM list.  The subquery becomes DISTINCT, which
 * must agree with the key on what is equal.
 */
Node *
sj_add_key_join(Query *query, Query *subquery, OpExpr *key, int inner_side)
{
	ListCell *inner = list_nth_cell(key->args, inner_side);
	ListCell *item =
		sj_from_item_of(query, list_nth(key->args, 1 - inner_side));
	TargetEntry *output =
		makeTargetEntry(lfirst(inner), 1, pstrdup("key"), false);
	RangeTblRef *right = makeNode(RangeTblRef);
	JoinExpr *join = makeNode(JoinExpr);
	Var *column;

	subquery->targetList = list_make1(output);
	subquery->distinctClause = transformDistinctClause(
		make_parsestate(NULL), &subquery->targetList, NIL, false);
	query->rtable =
		lappend(query->rtable, sj_make_subquery_rte(subquery, "matches"));
	right->rtindex = list_length(query->rtable);
	lfirst(inner) = makeVarFromTargetEntry(right->rtindex, output);

	join->jointype = JOIN_LEFT;
	join->larg = lfirst(item);
	join->rarg = (Node *) right;
	join->quals = (Node *) key;
	add_join_entry(query, join);
	lfirst(item) = join;

	column = makeVarFromTargetEntry(right->rtindex, output);
	sj_add_nulling_join(column, join->rtindex);
	return sj_make_not_null(column);
}
