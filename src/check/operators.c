/*
 * operators.c
 *		May every role execute the operators of a finished plan?
 *
 * For another join order the planner turns comparisons round, derives new ones,
 * and groups the side of a semi join.  The executor checks EXECUTE on each such
 * operator as it starts, so a role that stock's plan serves could be denied.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "analyze/functions.h"
#include "check/operators.h"
#include "common/compat.h"
#include "common/context.h"
#include "common/finder.h"
#include "plantree/exprs.h"
#include "plantree/walk.h"

/* A hash table also compares the values of one side with each other. */
static void
add_operator(Oid opno, List **operators)
{
	Oid within[2];

	if (list_member_oid(*operators, opno))
		return;
	*operators = lappend_oid(*operators, opno);
	if (get_compatible_hash_operators(opno, &within[0], &within[1]))
		*operators = list_concat_unique_oid(
			*operators, list_make2_oid(within[0], within[1]));
}

static bool
add_compared(Node *node, SjFinder *finder)
{
	if (IsA(node, OpExpr))
		add_operator(((OpExpr *) node)->opno, finder->arg);
	else if (IsA(node, ScalarArrayOpExpr))
		add_operator(((ScalarArrayOpExpr *) node)->opno, finder->arg);
	return false;
}

static void
add_array(const Oid *array, int count, List **operators)
{
	for (int i = 0; i < count; i++)
		add_operator(array[i], operators);
}

/* Sorting and merging call an operator family's functions without a check. */
static void
add_operators(const PlannedStmt *stmt, Plan *plan, List **operators)
{
	if (IsA(plan, Agg))
		add_array(((Agg *) plan)->grpOperators, ((Agg *) plan)->numCols,
				  operators);
	else if (IsA(plan, Group))
		add_array(((Group *) plan)->grpOperators, ((Group *) plan)->numCols,
				  operators);
	else if (IsA(plan, Unique))
		add_array(((Unique *) plan)->uniqOperators, ((Unique *) plan)->numCols,
				  operators);
	else if (IsA(plan, Memoize))
		add_array(((Memoize *) plan)->hashOperators,
				  ((Memoize *) plan)->numKeys, operators);
	sj_find_in_expr(sj_plan_expressions(stmt, plan), add_compared, operators);
}

/* False if one is not public.  Else a later REVOKE invalidates the plan. */
bool
sj_rely_on_public_operators(const PlannedStmt *stmt)
{
	List *operators = NIL;
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
		add_operators(stmt, lfirst(lc), &operators);
	foreach (lc, operators)
	{
		Oid function = get_opcode(lfirst_oid(lc));

		if (!sj_anyone_may_execute(function))
			return false;
		sj_note_function(function);
	}
	return true;
}
