/*
 * operators.c
 *		May every role execute the operators of a finished plan?
 *
 * For another join order the planner turns comparisons round, derives new ones,
 * and groups the side of a semi join.  The executor checks EXECUTE on each such
 * operator as it starts, so a role that stock's plan serves could be denied.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analyze/privileges.h"
#include "attach/plan_exprs.h"
#include "check/operators.h"
#include "compat.h"
#include "context.h"
#include "plan_tree.h"

static bool
add_compared(Node *node, List **operators)
{
	if (node == NULL)
		return false;
	if (IsA(node, OpExpr))
		*operators =
			list_append_unique_oid(*operators, ((OpExpr *) node)->opno);
	return expression_tree_walker(node, add_compared, operators);
}

static void
add_array(const Oid *array, int count, List **operators)
{
	for (int i = 0; i < count; i++)
		*operators = list_append_unique_oid(*operators, array[i]);
}

/* Sorting and merging call an operator family's functions without a check. */
static void
add_operators(const PlannedStmt *stmt, List *plans, List **operators)
{
	ListCell *lc;

	check_stack_depth();
	foreach (lc, plans)
	{
		Plan *plan = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (plan == NULL)
			continue;
		if (IsA(plan, Agg))
			add_array(((Agg *) plan)->grpOperators, ((Agg *) plan)->numCols,
					  operators);
		else if (IsA(plan, Group))
			add_array(((Group *) plan)->grpOperators, ((Group *) plan)->numCols,
					  operators);
		else if (IsA(plan, Unique))
			add_array(((Unique *) plan)->uniqOperators,
					  ((Unique *) plan)->numCols, operators);
		else if (IsA(plan, Memoize))
			add_array(((Memoize *) plan)->hashOperators,
					  ((Memoize *) plan)->numKeys, operators);
		add_compared((Node *) sj_plan_expressions(stmt, plan), operators);
		add_operators(stmt, sj_plan_children(plan), operators);
	}
}

bool
sj_has_private_operator(const PlannedStmt *stmt)
{
	List *operators = NIL;
	ListCell *lc;

	add_operators(stmt, list_make1(stmt->planTree), &operators);
	add_operators(stmt, stmt->subplans, &operators);
	foreach (lc, operators)
	{
		Oid function = get_opcode(lfirst_oid(lc));

		if (!sj_anyone_may_execute(function))
			return true;
		sj_note_function(function);
	}
	return false;
}
