/*
 * same_rows.c
 *		Do two range table entries yield the same rows?
 *
 * They may differ in their names, and in the columns that they select and so
 * need privileges for.  Any other difference counts, known to us or not.  The
 * caller rules out volatile functions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "rewrite/self_join/same_rows.h"
#include "common/compat.h"

static bool same_query(Query *a, Query *b, bool same_outputs);

/* What an expression would be if it read entry b instead of entry a. */
Node *
sj_for_other_entry(Node *expr, int a, int b)
{
	if (a != b)
	{
		expr = copyObject(expr);
		ChangeVarNodes(expr, a, b, 0);
	}
	return expr;
}

static RangeTblEntry
comparable_entry(const RangeTblEntry *rte)
{
	RangeTblEntry result = *rte;

	result.alias = NULL;
	result.eref = NULL;
	result.subquery = NULL;
	result.securityQuals = NIL;
	sj_forget_permissions(&result);
	return result;
}

static bool
same_entry(Query *query_a, int a, Query *query_b, int b, bool same_outputs)
{
	RangeTblEntry *rte_a = rt_fetch(a, query_a->rtable);
	RangeTblEntry *rte_b = rt_fetch(b, query_b->rtable);
	RangeTblEntry rest_a = comparable_entry(rte_a);
	RangeTblEntry rest_b = comparable_entry(rte_b);

	/* Each scan draws a sample of its own. */
	if (rte_a->tablesample != NULL)
		return false;

	/* The relation, ONLY, the CTE, a security barrier and so on. */
	if (!equal(&rest_a, &rest_b))
		return false;

	if (!equal(sj_for_other_entry((Node *) rte_a->securityQuals, a, b),
			   rte_b->securityQuals))
		return false;

	/* A foreign table is read through this role's user mapping. */
	if (sj_checking_role(query_a, rte_a) != sj_checking_role(query_b, rte_b))
		return false;

	return rte_a->rtekind != RTE_SUBQUERY ||
		   same_query(rte_a->subquery, rte_b->subquery, same_outputs);
}

/* Does the target list have a say in which rows come out? */
static bool
outputs_shape_rows(const Query *query)
{
	return query->hasTargetSRFs || query->groupClause != NIL ||
		   query->distinctClause != NIL || query->sortClause != NIL ||
		   query->windowClause != NIL;
}

static Query
comparable_query(const Query *query, bool with_outputs)
{
	Query result = *query;

	result.rtable = NIL;
	result.stmt_location = 0;
	result.stmt_len = 0;
	sj_forget_query_permissions(&result);
	if (!with_outputs && !outputs_shape_rows(query))
		result.targetList = NIL;
	return result;
}

static bool
same_query(Query *a, Query *b, bool same_outputs)
{
	Query rest_a = comparable_query(a, same_outputs);
	Query rest_b = comparable_query(b, same_outputs);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (list_length(a->rtable) != list_length(b->rtable) ||
		!equal(&rest_a, &rest_b))
		return false;

	for (int i = 1; i <= list_length(a->rtable); i++)
		if (!same_entry(a, i, b, i, true))
			return false;
	return true;
}

/* Ask sj_same_column() as well, about each column that is read. */
bool
sj_same_rows(Query *query, int a, int b)
{
	return same_entry(query, a, query, b, false);
}

bool
sj_same_column(const Query *query, int a, int b, AttrNumber column)
{
	Query *subquery_a = rt_fetch(a, query->rtable)->subquery;
	Query *subquery_b = rt_fetch(b, query->rtable)->subquery;
	TargetEntry *output_a;
	TargetEntry *output_b;

	if (subquery_a == NULL)
		return true;
	if (column == InvalidAttrNumber)
		return equal(subquery_a->targetList, subquery_b->targetList);

	output_a = get_tle_by_resno(subquery_a->targetList, column);
	output_b = get_tle_by_resno(subquery_b->targetList, column);
	return output_a != NULL && output_b != NULL &&
		   equal(output_a->expr, output_b->expr);
}
