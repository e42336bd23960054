/*
 * hashed_tests.c
 *		Writes an EXISTS under OR as IN, which the planner prices as hashed.
 *
 *		WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v = 1) OR ...
 *		WHERE l.k IN (SELECT r.k FROM r WHERE r.v = 1) OR ...
 *
 * Given the first, the planner decides last of all whether to hash it, and the
 * plan keeps the cost of a subquery for each row.  That cost cannot be compared
 * with another plan's, turns on JIT, and rules out a parallel plan.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/equality.h"
#include "analyze/query_level.h"
#include "rewrite/hashed_tests.h"

/* Add an output to the subquery, and return what stands for it outside. */
static Expr *
add_output(Query *subquery, Node *expr)
{
	Param *param = makeNode(Param);

	param->paramkind = PARAM_SUBLINK;
	param->paramid = list_length(subquery->targetList) + 1;
	param->paramtype = exprType(expr);
	param->paramtypmod = exprTypmod(expr);
	param->paramcollid = exprCollation(expr);
	param->location = -1;

	subquery->targetList =
		lappend(subquery->targetList,
				makeTargetEntry((Expr *) expr, (AttrNumber) param->paramid,
								"key", false));
	return (Expr *) param;
}

/* Turn "inner = outer" into one comparison of IN, or return NULL. */
static Expr *
make_comparison(Query *subquery, Node *condition)
{
	OpExpr *op = (OpExpr *) condition;
	bool outer_first;
	Node *outer;
	Node *inner;
	Oid opno;

	if (!is_opclause(condition) || list_length(op->args) != 2 ||
		checkExprHasSubLink(condition))
		return NULL;

	outer_first = contain_vars_of_level(linitial(op->args), 1);
	outer = list_nth(op->args, outer_first ? 0 : 1);
	inner = list_nth(op->args, outer_first ? 1 : 0);
	opno = outer_first ? op->opno : get_commutator(op->opno);
	if (contain_vars_of_level(outer, 0) || contain_vars_of_level(inner, 1) ||
		!OidIsValid(opno) || !sj_may_hash(op))
		return NULL;

	IncrementVarSublevelsUp(outer, -1, 1);
	return make_opclause(opno, BOOLOID, false, (Expr *) outer,
						 add_output(subquery, inner), InvalidOid,
						 op->inputcollid);
}

/* Leaves the sublink as it is unless equalities are its only correlation. */
static void
write_as_in(SubLink *sublink)
{
	Query *subquery = castNode(Query, copyObject(sublink->subselect));
	List *conjuncts = sj_conjuncts(subquery->jointree->quals);
	List *comparisons = NIL;
	ListCell *lc;

	if (sublink->subLinkType != EXISTS_SUBLINK || subquery->targetList != NIL)
		return;

	foreach (lc, conjuncts)
	{
		if (!contain_vars_of_level(lfirst(lc), 1))
			continue;
		comparisons =
			lappend(comparisons, make_comparison(subquery, lfirst(lc)));
		if (llast(comparisons) == NULL)
			return;
		conjuncts = foreach_delete_current(conjuncts, lc);
	}

	subquery->jointree->quals =
		conjuncts != NIL ? (Node *) make_ands_explicit(conjuncts) : NULL;
	if (comparisons == NIL || contain_vars_of_level((Node *) subquery, 1))
		return;

	sublink->subLinkType = ANY_SUBLINK;
	sublink->operName = list_make1(makeString("="));
	sublink->testexpr = (Node *) make_ands_explicit(comparisons);
	sublink->subselect = (Node *) subquery;
}

/*
 * A copy of the statement with IN for these EXISTS.  Each stands where false
 * and NULL are alike.
 */
Query *
sj_copy_with_in(Query *statement, List *sublinks)
{
	SubLink *saved = palloc(list_length(sublinks) * sizeof(SubLink));
	Query *copy;

	for (int i = 0; i < list_length(sublinks); i++)
	{
		saved[i] = *list_nth_node(SubLink, sublinks, i);
		write_as_in(list_nth(sublinks, i));
	}
	copy = copyObject(statement);
	for (int i = 0; i < list_length(sublinks); i++)
		*list_nth_node(SubLink, sublinks, i) = saved[i];
	return copy;
}

static bool
find_in_subplan(Node *node, bool *hashed)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) && ((SubPlan *) node)->subLinkType == ANY_SUBLINK &&
		((SubPlan *) node)->useHashTable == *hashed)
		return true;
	return expression_tree_walker(node, find_in_subplan, hashed);
}

static bool
tests_with_in(Plan *plan, bool hashed)
{
	bool is_join =
		IsA(plan, NestLoop) || IsA(plan, MergeJoin) || IsA(plan, HashJoin);

	return find_in_subplan((Node *) plan->qual, &hashed) ||
		   (is_join &&
			find_in_subplan((Node *) ((Join *) plan)->joinqual, &hashed));
}

/* Does a plan node test its rows with a hashed IN or EXISTS? */
bool
sj_has_hashed_test(Plan *plan)
{
	return tests_with_in(plan, true);
}

bool
sj_has_unhashed_in(Plan *plan)
{
	return tests_with_in(plan, false);
}
