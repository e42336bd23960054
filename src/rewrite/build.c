/*
 * build.c
 *		Pieces for building a rewritten query.
 *
 * Everything here changes nodes in place and copies no Query, so what has been
 * found out about the other levels of the statement stays true.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"

#include "analyze/ordering.h"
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

Node *
sj_make_null(const Node *like)
{
	return (Node *) makeNullConst(exprType(like), exprTypmod(like),
								  exprCollation(like));
}

/*
 * The planner may run a semi join by removing the right side's duplicates, and
 * goes by the operand's collation for that.  Where this would merge values that
 * the operator tells apart, give the operand the operator's.
 */
bool
sj_pin_collations(Node *node, void *context)
{
	OpExpr *op = (OpExpr *) node;
	ListCell *lc;

	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	foreach (lc, IsA(node, OpExpr) ? op->args : NIL)
	{
		Node *operand = lfirst(lc);

		if (OidIsValid(op->inputcollid) &&
			sj_collation_merges_more(exprCollation(operand), op->inputcollid))
			lfirst(lc) = makeRelabelType((Expr *) operand, exprType(operand),
										 exprTypmod(operand), op->inputcollid,
										 COERCE_IMPLICIT_CAST);
	}
	return expression_tree_walker(node, sj_pin_collations, context);
}
