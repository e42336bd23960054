/*
 * exists_as_in.c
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

#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/correlation.h"
#include "analyze/query_level.h"
#include "common/finder.h"
#include "plantree/walk.h"
#include "rewrite/exists_as_in.h"

/* Make "outer = inner" one comparison of IN, and inner an output; or NULL. */
static Node *
make_comparison(Query *subquery, OpExpr *op)
{
	int side =
		checkExprHasSubLink((Node *) op) ? -1 : sj_outer_operand((Node *) op);
	AttrNumber column = (AttrNumber) (list_length(subquery->targetList) + 1);
	Node *outer;
	Node *inner;
	Oid opno;

	if (side < 0)
		return NULL;
	opno = side == 0 ? op->opno : get_commutator(op->opno);
	if (!OidIsValid(opno))
		return NULL;

	outer = list_nth(op->args, side);
	inner = list_nth(op->args, 1 - side);
	IncrementVarSublevelsUp(outer, -1, 1);
	subquery->targetList =
		lappend(subquery->targetList,
				makeTargetEntry((Expr *) inner, column, "key", false));
	return sj_make_comparison(opno, outer,
							  sj_make_param(PARAM_SUBLINK, column, inner),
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

	subquery->jointree->quals = sj_make_clause(conjuncts);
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
is_in_subplan(Node *node, SjFinder *finder)
{
	return IsA(node, SubPlan) &&
		   ((SubPlan *) node)->subLinkType == ANY_SUBLINK &&
		   ((SubPlan *) node)->useHashTable == *(bool *) finder->arg;
}

static bool
tests_with_in(Plan *plan, bool hashed)
{
	return sj_find_in_expr(plan->qual, is_in_subplan, &hashed) ||
		   (sj_is_core_join(plan) &&
			sj_find_in_expr(((Join *) plan)->joinqual, is_in_subplan, &hashed));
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
