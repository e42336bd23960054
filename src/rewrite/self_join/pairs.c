/*
 * pairs.c
 *		Finds the tables that are joined to themselves by more than equalities.
 *
 * These are the candidates for the self-join rewrite.  They include pairs that
 * it refuses, so that the decision log can say why.
 */
#include "postgres.h"

#include "analyze/shapes.h"
#include "analyze/tables.h"
#include "common/finder.h"
#include "rewrite/self_join/pairs.h"

static bool
same_source(const RangeTblEntry *a, const RangeTblEntry *b)
{
	if (a->rtekind == RTE_RELATION && b->rtekind == RTE_RELATION)
		return a->relid == b->relid;
	return a->rtekind == RTE_CTE && b->rtekind == RTE_CTE &&
		   strcmp(a->ctename, b->ctename) == 0;
}

static bool
add_table_of_var(Node *node, SjFinder *finder)
{
	Bitmapset **tables = finder->arg;

	if (IsA(node, Var) && ((Var *) node)->varlevelsup == 0)
		*tables = bms_add_member(*tables, (int) ((Var *) node)->varno);
	return false;
}

static List *
add_pair(List *pairs, const SjQueryLevel *level, Node *condition)
{
	Bitmapset *pair = NULL;
	int first;
	ListCell *lc;

	sj_find_in_expr(condition, add_table_of_var, &pair);
	if (bms_num_members(pair) != 2)
		return pairs;

	first = bms_next_member(pair, -1);
	if (!same_source(sj_first_table(level, first),
					 sj_first_table(level, bms_next_member(pair, first))) ||
		sj_btree_equality(condition) != NULL)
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
		foreach (conjunct, sj_conjuncts(((JoinExpr *) lfirst(lc))->quals))
			pairs = add_pair(pairs, level, lfirst(conjunct));
	return pairs;
}
