/*
 * failures.c
 *		Can an expression raise an error on some rows but not on others?
 *
 * If so, a rewrite must not evaluate it on rows that the query as written
 * spares.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "compat.h"
#include "analyze/fallible.h"
#include "analyze/columns.h"
#include "analyze/failures.h"

static bool
output_can_fail(SjQueryLevel *level, AttrNumber column)
{
	Query *query = level->query;

	check_stack_depth();

	/* A writing or recursive CTE stores its rows before they are read. */
	if (query->commandType != CMD_SELECT ||
		(level->cte != NULL && level->cte->cterecursive) ||
		bms_is_member(column, level->harmless_outputs))
		return false;

	if (query->setOperations != NULL)
	{
		for (int i = 1; i <= list_length(query->rtable); i++)
			if (level->inputs[i] != NULL &&
				output_can_fail(level->inputs[i], column))
				return true;
	}
	else if (sj_can_fail(level, sj_output_expr(level, column)))
		return true;

	level->harmless_outputs = bms_add_member(level->harmless_outputs, column);
	return false;
}

/* The Var is one of this level, wherever it stands. */
bool
sj_column_can_fail(SjQueryLevel *level, const Var *var)
{
	RangeTblEntry *rte;

	if (var->varattno < 0)
		return false;

	rte = rt_fetch(var->varno, level->query->rtable);
	if (var->varattno == InvalidAttrNumber)
		return true;
	if (level->inputs[var->varno] != NULL)
		return output_can_fail(level->inputs[var->varno], var->varattno);
	if (sj_group_exprs(rte) != NIL)
		return sj_can_fail(level,
						   list_nth(sj_group_exprs(rte), var->varattno - 1));
	if (rte->rtekind == RTE_JOIN)
		return sj_can_fail(level,
						   list_nth(rte->joinaliasvars, var->varattno - 1));
	return rte->rtekind == RTE_RELATION &&
		   sj_is_virtual_column(rte->relid, var->varattno);
}

static bool
reads_any_row(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, SubLink) || IsA(node, CaseTestExpr))
		return true;
	return expression_tree_walker(node, reads_any_row, context);
}

static bool
can_fail_walker(Node *node, SjQueryLevel *level)
{
	if (node == NULL)
		return false;

	/* An enclosing level has computed its values already. */
	if (IsA(node, Var))
		return ((Var *) node)->varlevelsup == 0 &&
			   sj_column_can_fail(level, (Var *) node);
	if (IsA(node, SubLink) || sj_node_can_fail(node))
		return reads_any_row(node, NULL);
	return expression_tree_walker(node, can_fail_walker, level);
}

/* Columns are followed down through views, subqueries and CTEs. */
bool
sj_can_fail(SjQueryLevel *level, Node *expr)
{
	check_stack_depth();
	return can_fail_walker(expr, level);
}

/* Could a level fail on rows that a condition pushed into it would spare? */
bool
sj_level_can_fail(SjQueryLevel *level)
{
	Query *query = level->query;

	check_stack_depth();
	if (sj_can_fail(level, (Node *) query->targetList) ||
		sj_can_fail(level, (Node *) query->jointree) ||
		sj_can_fail(level, query->havingQual))
		return true;

	for (int i = 1; i <= list_length(query->rtable); i++)
	{
		SjQueryLevel *input = level->inputs[i];

		if (input == NULL ? rt_fetch(i, query->rtable)->lateral
						  : !sj_is_stored(input) && sj_level_can_fail(input))
			return true;
	}
	return false;
}

/* Is there a call that the planner would evaluate, and that could fail? */
static bool
has_fragile_constant(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_fragile_constant, context,
								 0);
	if ((IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO)) &&
		sj_node_can_fail(node) && !reads_any_row(node, NULL) &&
		!contain_mutable_functions(node))
		return true;
	return expression_tree_walker(node, has_fragile_constant, context);
}

static bool
may_fold_to_false(Node *condition)
{
	Node *folded;

	if (condition == NULL || reads_any_row(condition, NULL))
		return false;
	if (has_fragile_constant(condition, NULL))
		return true;

	folded = eval_const_expressions(NULL, condition);
	return !IsA(folded, Const) || !DatumGetBool(((Const *) folded)->constvalue);
}

/*
 * In "$1 <> 0 AND k NOT IN (SELECT 10 / $1 ...)" the planner may find the first
 * condition false and drop the second unseen.  It would not, once the two are
 * in different clauses.
 */
bool
sj_level_guards_constant(SjQueryLevel *level)
{
	bool guarded = false;
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		Node *condition = ((SjCondition *) lfirst(lc))->expr;

		if (guarded && has_fragile_constant(condition, NULL))
			return true;
		guarded |= may_fold_to_false(condition);
	}
	return false;
}
