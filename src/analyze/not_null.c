/*
 * not_null.c
 *		Can a column be NULL?
 *
 * Each proof follows a column down through views, subqueries and CTEs, and
 * gives the cautious answer for whatever it does not know.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/not_null.h"
#include "analyze/shapes.h"
#include "analyze/tables.h"
#include "common/compat.h"

/* Columns, as Vars, that are not NULL wherever a condition is true. */
List *
sj_rejected_nulls(Node *condition)
{
	List *operands = NIL;
	List *columns = NIL;
	ListCell *lc;

	if (IsA(condition, OpExpr) && op_strict(((OpExpr *) condition)->opno))
		operands = ((OpExpr *) condition)->args;
	else if (sj_null_tested(condition, IS_NOT_NULL) != NULL)
		operands = list_make1(((NullTest *) condition)->arg);

	foreach (lc, operands)
	{
		Var *var = sj_plain_column(lfirst(lc));

		if (var != NULL)
			columns = lappend(columns, var);
	}
	return columns;
}

/* Unlike list_member(), this ignores varnullingrels. */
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
column_never_null(SjQueryLevel *level, const SjJoinScope *scope, const Var *var)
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
sj_never_null(SjQueryLevel *level, const SjJoinScope *scope, Node *expr)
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
