/*
 * build.c
 *		Pieces for building a rewritten query.
 *
 * Everything here changes nodes in place and copies no Query, so what has been
 * found out about the other levels of the statement stays true.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "compat.h"
#include "rewrite/build.h"

/* SELECT, with no columns and no tables. */
Query *
sj_make_select(void)
{
	Query *query = makeNode(Query);

	query->commandType = CMD_SELECT;
	query->querySource = QSRC_ORIGINAL;
	query->canSetTag = true;
	query->jointree = makeFromExpr(NIL, NULL);
	return query;
}

/* Add an entry to the FROM list, and return its range table index. */
int
sj_add_from(Query *query, RangeTblEntry *rte)
{
	RangeTblRef *ref = makeNode(RangeTblRef);

	query->rtable = lappend(query->rtable, rte);
	ref->rtindex = list_length(query->rtable);
	query->jointree->fromlist = lappend(query->jointree->fromlist, ref);
	return ref->rtindex;
}

RangeTblEntry *
sj_make_subquery_rte(Query *subquery, const char *name)
{
	return addRangeTableEntryForSubquery(make_parsestate(NULL), subquery,
										 makeAlias(name, NIL), false, true)
		->p_rte;
}

/* One row of no columns.  The planner drops a join to it. */
RangeTblEntry *
sj_make_placeholder(void)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	rte->rtekind = RTE_RESULT;
	rte->eref = makeAlias("*RESULT*", NIL);
	return rte;
}

/* A test of the datum, not of a composite value's fields. */
Node *
sj_make_not_null(const Var *var)
{
	NullTest *test = makeNode(NullTest);

	test->arg = copyObjectImpl(var);
	test->nulltesttype = IS_NOT_NULL;
	test->argisrow = false;
	test->location = -1;
	return (Node *) test;
}

Node *
sj_make_exists(Query *subquery)
{
	SubLink *sublink = makeNode(SubLink);

	sublink->subLinkType = EXISTS_SUBLINK;
	sublink->subselect = (Node *) subquery;
	sublink->location = -1;
	return (Node *) sublink;
}

/*
 * Take an entry out of one range table for use in another, along with its
 * privilege checks.  A placeholder keeps the join tree and the indexes valid.
 */
RangeTblEntry *
sj_take_table(Query *from, int rtindex, Query *to)
{
	ListCell *cell = list_nth_cell(from->rtable, rtindex - 1);
	RangeTblEntry *rte = lfirst(cell);

	lfirst(cell) = sj_make_placeholder();
	sj_copy_permissions(rte, from, to);
	return rte;
}

typedef struct Move
{
	const int *new_indexes;
	Index depth;
} Move;

static bool
claim_vars(Node *node, Move *move)
{
	if (node == NULL)
		return false;

	if (IsA(node, Var))
	{
		Var *var = (Var *) node;

		if (var->varlevelsup == move->depth + 1 &&
			move->new_indexes[var->varno] != 0)
		{
			var->varlevelsup--;
			var->varno = var->varnosyn = move->new_indexes[var->varno];
			var->varattnosyn = var->varattno;
		}
	}
	else if (IsA(node, Query))
	{
		move->depth++;
		query_tree_walker((Query *) node, claim_vars, move, 0);
		move->depth--;
	}
	else
		expression_tree_walker(node, claim_vars, move);
	return false;
}

/*
 * A new subquery has been given tables and conditions of its parent.  Make
 * their references right for the new level.  new_indexes gives each moved
 * table's index in the subquery, and zero for those that stayed.
 */
void
sj_finish_move(Query *subquery, const Query *parent, const int *new_indexes)
{
	Move move = {new_indexes, 0};

	IncrementVarSublevelsUp((Node *) subquery, 1, 0);
	query_tree_walker(subquery, claim_vars, &move, 0);
	subquery->hasSubLinks = parent->hasSubLinks;
	subquery->hasRowSecurity = parent->hasRowSecurity;
}

/* Build "SELECT FROM tables WHERE conditions" out of a query's own. */
Query *
sj_move_to_subquery(Query *parent, const Bitmapset *tables, List *conditions)
{
	Query *subquery = sj_make_select();
	int *new_indexes = palloc0((list_length(parent->rtable) + 1) * sizeof(int));
	int rtindex = -1;

	while ((rtindex = bms_next_member(tables, rtindex)) >= 0)
		new_indexes[rtindex] =
			sj_add_from(subquery, sj_take_table(parent, rtindex, subquery));

	if (conditions != NIL)
		subquery->jointree->quals = (Node *) make_ands_explicit(conditions);
	sj_finish_move(subquery, parent, new_indexes);
	return subquery;
}
