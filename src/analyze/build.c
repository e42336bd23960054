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

#include "analyze/build.h"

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
