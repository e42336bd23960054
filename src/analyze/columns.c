/*
 * columns.c
 *		Which column an expression amounts to, and whether it can be NULL.
 *
 * Each proof follows a column down through views, subqueries and CTEs, and
 * gives the cautious answer for whatever it does not know.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/columns.h"
#include "analyze/tables.h"
#include "common/compat.h"

/* Look through the casts that leave a datum as it is. */
Node *
sj_without_relabel(Node *expr)
{
	while (expr != NULL && IsA(expr, RelabelType))
		expr = (Node *) ((RelabelType *) expr)->arg;
	return expr;
}

/* Look through COLLATE as well. */
Node *
sj_strip_relabels(Node *expr)
{
	expr = sj_without_relabel(expr);
	while (IsA(expr, CollateExpr))
		expr = sj_without_relabel((Node *) ((CollateExpr *) expr)->arg);
	return expr;
}

/* The same for a cast that changes no element, as from varchar[] to text[]. */
Node *
sj_strip_array_relabels(Node *array)
{
	array = sj_strip_relabels(array);
	if (IsA(array, ArrayCoerceExpr) &&
		IsA(sj_strip_relabels((Node *) ((ArrayCoerceExpr *) array)->elemexpr),
			CaseTestExpr))
		return (Node *) ((ArrayCoerceExpr *) array)->arg;
	return array;
}

/* The column of the expression's own level that it amounts to, or NULL. */
Var *
sj_plain_column(Node *expr)
{
	Var *var = (Var *) sj_strip_relabels(expr);

	if (!IsA(var, Var) || var->varlevelsup != 0 ||
		var->varattno == InvalidAttrNumber)
		return NULL;
	return var;
}

/* Columns, as Vars, that are not NULL wherever a condition is true. */
List *
sj_rejected_nulls(Node *condition)
{
	List *operands = NIL;
	List *columns = NIL;
	ListCell *lc;

	if (IsA(condition, OpExpr) && op_strict(((OpExpr *) condition)->opno))
		operands = ((OpExpr *) condition)->args;
	else if (IsA(condition, NullTest))
	{
		NullTest *test = (NullTest *) condition;

		if (test->nulltesttype == IS_NOT_NULL && !test->argisrow)
			operands = list_make1(test->arg);
	}

	foreach (lc, operands)
	{
		Var *var = sj_plain_column(lfirst(lc));

		if (var != NULL)
			columns = lappend(columns, var);
	}
	return columns;
}

/* Unlike list_member(), this ignores which outer joins a Var is above. */
bool
sj_lists_column(List *vars, const Var *var)
{
	ListCell *lc;

	foreach (lc, vars)
	{
		const Var *other = lfirst(lc);

		if (other->varno == var->varno && other->varattno == var->varattno)
			return true;
	}
	return false;
}

/* The expression behind an output column of a SELECT. */
Node *
sj_output_expr(const SjQueryLevel *level, AttrNumber column)
{
	TargetEntry *output = get_tle_by_resno(level->query->targetList, column);

	return output != NULL ? (Node *) output->expr : NULL;
}

/* Is an output column of a level never NULL? */
bool
sj_output_never_null(SjQueryLevel *level, AttrNumber column)
{
	Query *query = level->query;
	Node *expr = sj_output_expr(level, column);

	/* Grouping sets put NULLs in place of the columns that they leave out. */
	if (query->groupingSets != NIL)
		return false;
	if (query->commandType != CMD_SELECT || query->setOperations != NULL)
		return false;
	return expr != NULL && sj_never_null(level, &level->scope, expr);
}

static bool
column_never_null(SjQueryLevel *level, const SjScope *scope, const Var *var)
{
	RangeTblEntry *rte = rt_fetch(var->varno, level->query->rtable);
	SjQueryLevel *input = level->inputs[var->varno];
	List *group_exprs = sj_group_exprs(rte);
	ListCell *lc;

	if (group_exprs != NIL)
		return sj_never_null(level, scope,
							 list_nth(group_exprs, var->varattno - 1));

	foreach (lc, scope->conditions)
	{
		SjCondition *condition = lfirst(lc);

		if (sj_lists_column(sj_rejected_nulls(condition->expr), var))
			return true;
	}

	/* An outer join fills in NULLs whatever the table holds. */
	if (!bms_is_member((int) var->varno, scope->tables))
		return false;

	if (input != NULL)
		return sj_output_never_null(input, var->varattno);
	return rte->rtekind == RTE_RELATION &&
		   sj_declared_not_null(rte, var->varattno);
}

/* Is an expression never NULL in the rows that come out of a scope? */
bool
sj_never_null(SjQueryLevel *level, const SjScope *scope, Node *expr)
{
	Var *var = sj_plain_column(expr);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (var != NULL)
		return column_never_null(level, scope, var);

	expr = sj_strip_relabels(expr);
	if (IsA(expr, Aggref))
		return ((Aggref *) expr)->aggfnoid == F_COUNT_ ||
			   ((Aggref *) expr)->aggfnoid == F_COUNT_ANY;
	return IsA(expr, Const) && !((Const *) expr)->constisnull;
}
