/*
 * build.c
 *		Makes the nodes that a rewritten Query is put together from.
 *
 * Nothing here copies a Query, so the SjQueryLevels of a statement stay valid.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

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

RangeTblEntry *
sj_make_subquery_rte(Query *subquery, const char *name)
{
	return addRangeTableEntryForSubquery(make_parsestate(NULL), subquery,
										 makeAlias(name, NIL), false, true)
		->p_rte;
}

/* SELECT FROM (subquery) name WHERE conjuncts, in the subquery's own place. */
Query *
sj_select_from_subquery(Query *subquery, const char *name, List *conjuncts)
{
	Query *query = sj_make_select();
	RangeTblRef *ref = makeNode(RangeTblRef);

	IncrementVarSublevelsUp((Node *) subquery, 1, 1);
	query->rtable = list_make1(sj_make_subquery_rte(subquery, name));
	ref->rtindex = 1;
	query->jointree = makeFromExpr(list_make1(ref), sj_make_clause(conjuncts));
	return query;
}

/* A test of the value itself, not of a composite value's fields. */
Node *
sj_make_not_null(void *value)
{
	NullTest *test = makeNode(NullTest);

	test->arg = value;
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	return (Node *) test;
}

Node *
sj_make_boolean_test(Node *arg, BoolTestType type)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg = (Expr *) arg;
	test->booltesttype = type;
	test->location = -1;
	return (Node *) test;
}

Node *
sj_make_exists(Query *subquery, bool negated)
{
	SubLink *sublink = makeNode(SubLink);

	sublink->subLinkType = EXISTS_SUBLINK;
	sublink->subselect = (Node *) subquery;
	sublink->location = -1;
	return negated ? (Node *) make_notclause((Expr *) sublink)
				   : (Node *) sublink;
}

/* A Param that stands for the value. */
Node *
sj_make_param(ParamKind kind, int id, const Node *value)
{
	Param *param = makeNode(Param);

	param->paramkind = kind;
	param->paramid = id;
	param->paramtype = exprType(value);
	param->paramtypmod = exprTypmod(value);
	param->paramcollid = exprCollation(value);
	param->location = -1;
	return (Node *) param;
}

/* A boolean operator, with its opfuncid set. */
Node *
sj_make_comparison(Oid opno, void *left, void *right, Oid collation)
{
	Expr *op =
		make_opclause(opno, BOOLOID, false, left, right, InvalidOid, collation);

	set_opfuncid((OpExpr *) op);
	return (Node *) op;
}

/* A WHERE or HAVING clause, which is NULL if there is no conjunct. */
Node *
sj_make_clause(List *conjuncts)
{
	return conjuncts != NIL ? (Node *) make_ands_explicit(conjuncts) : NULL;
}

Expr *
sj_make_bigint(int64 value)
{
	return (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
							  Int64GetDatum(value), false, FLOAT8PASSBYVAL);
}

/* The value as one of a type that stores it alike, such as varchar as text. */
Expr *
sj_relabel(Node *value, Oid type)
{
	if (exprType(value) == type)
		return (Expr *) value;
	return (Expr *) makeRelabelType(
		(Expr *) value, type, -1,
		type_is_collatable(type) ? exprCollation(value) : InvalidOid,
		COERCE_IMPLICIT_CAST);
}

Node *
sj_make_null(const Node *like)
{
	return (Node *) makeNullConst(exprType(like), exprTypmod(like),
								  exprCollation(like));
}
