/*
 * pairs.c
 *		Finds the tables that are joined to themselves by more than equalities.
 *
 * These are the candidates for the self-join rewrite.  The net is wider than
 * the rewrite, so that a near miss gets its reason.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analyze/pairs.h"
#include "analyze/tables.h"

static bool
is_equality(Node *expr)
{
	OpExpr *op = (OpExpr *) expr;

	return is_opclause(expr) && list_length(op->args) == 2 &&
		   op_mergejoinable(op->opno, exprType(linitial(op->args)));
}

static bool
same_source(const RangeTblEntry *a, const RangeTblEntry *b)
{
	if (a->rtekind == RTE_RELATION && b->rtekind == RTE_RELATION)
		return a->relid == b->relid;
	return a->rtekind == RTE_CTE && b->rtekind == RTE_CTE &&
		   strcmp(a->ctename, b->ctename) == 0;
}

/* Add the range table indexes that an expression reads, outside sublinks. */
static bool
find_tables(Node *node, Bitmapset **tables)
{
	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Var) && ((Var *) node)->varlevelsup == 0)
		*tables = bms_add_member(*tables, (int) ((Var *) node)->varno);
	return expression_tree_walker(node, find_tables, tables);
}

static List *
add_pair(List *pairs, const SjQueryLevel *level, Node *condition)
{
	Bitmapset *pair = NULL;
	int first;
	ListCell *lc;

	find_tables(condition, &pair);
	if (bms_num_members(pair) != 2)
		return pairs;

	first = bms_next_member(pair, -1);
	if (!same_source(sj_first_table(level, first),
					 sj_first_table(level, bms_next_member(pair, first))) ||
		is_equality(condition))
		return pairs;

	foreach (lc, pairs)
		if (bms_equal(lfirst(lc), pair))
			return pairs;
	return lappend(pairs, pair);
}

/* Each pair is a Bitmapset of two range table indexes. */
List *
sj_find_unequal_pairs(SjQueryLevel *level)
{
	List *pairs = NIL;
	ListCell *lc;
	ListCell *conjunct;

	if (list_length(level->query->rtable) < 2)
		return NIL;

	foreach (lc, level->scope.conditions)
		pairs = add_pair(pairs, level, ((SjCondition *) lfirst(lc))->expr);

	foreach (lc, level->scope.outer_joins)
	{
		List *conjuncts = sj_conjuncts(((JoinExpr *) lfirst(lc))->quals);

		foreach (conjunct, conjuncts)
			pairs = add_pair(pairs, level, lfirst(conjunct));
	}
	return pairs;
}
