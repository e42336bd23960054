/*
 * columns.c
 *		What can be proved about a column or an expression.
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

#include "compat.h"
#include "rewrite/columns.h"
#include "rewrite/tables.h"

/* Look through COLLATE and the casts that leave a datum as it is. */
Node *
sj_strip_relabels(Node *expr)
{
	for (;;)
	{
		if (IsA(expr, RelabelType))
			expr = (Node *) ((RelabelType *) expr)->arg;
		else if (IsA(expr, CollateExpr))
			expr = (Node *) ((CollateExpr *) expr)->arg;
		else
			return expr;
	}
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
static Node *
output_expr(const SjLevel *level, AttrNumber column)
{
	TargetEntry *output = get_tle_by_resno(level->query->targetList, column);

	return output != NULL ? (Node *) output->expr : NULL;
}

/* Is an output column of a level never NULL? */
bool
sj_output_never_null(SjLevel *level, AttrNumber column)
{
	Query *query = level->query;
	Node *expr = output_expr(level, column);

	/* Grouping sets put NULLs in place of the columns that they leave out. */
	if (query->groupingSets != NIL)
		return false;
	if (query->commandType != CMD_SELECT || query->setOperations != NULL)
		return false;
	return expr != NULL && sj_never_null(level, &level->scope, expr);
}

static bool
column_never_null(SjLevel *level, const SjScope *scope, const Var *var)
{
	RangeTblEntry *rte = rt_fetch(var->varno, level->query->rtable);
	SjLevel *input = level->inputs[var->varno];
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
sj_never_null(SjLevel *level, const SjScope *scope, Node *expr)
{
	Var *var = sj_plain_column(expr);

	check_stack_depth();
	if (var != NULL)
		return column_never_null(level, scope, var);

	expr = sj_strip_relabels(expr);
	if (IsA(expr, Aggref))
		return ((Aggref *) expr)->aggfnoid == F_COUNT_ ||
			   ((Aggref *) expr)->aggfnoid == F_COUNT_ANY;
	return IsA(expr, Const) && !((Const *) expr)->constisnull;
}

/* Comparisons and leakproof operators take any values without an error. */
bool
sj_operator_can_fail(Oid opno)
{
	return !get_func_leakproof(get_opcode(opno)) &&
		   get_op_index_interpretation(opno) == NIL;
}

static bool
output_can_fail(SjLevel *level, AttrNumber column)
{
	Query *query = level->query;

	check_stack_depth();

	/* The rows of a writing or recursive CTE are stored before they are read.
	 */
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
	else if (sj_can_fail(level, output_expr(level, column)))
		return true;

	level->harmless_outputs = bms_add_member(level->harmless_outputs, column);
	return false;
}

static bool
column_can_fail(SjLevel *level, const Var *var)
{
	RangeTblEntry *rte;

	/* An enclosing level has computed its value already. */
	if (var->varlevelsup > 0 || var->varattno < 0)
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

/* LIKE fails only on a bad pattern, whatever it is matched against. */
static bool
is_fixed_like(const OpExpr *op)
{
	Oid function = get_opcode(op->opno);

	return (function == F_TEXTLIKE || function == F_TEXTNLIKE) &&
		   IsA(lsecond(op->args), Const);
}

static bool
node_can_fail(Node *node)
{
	switch (nodeTag(node))
	{
		case T_List:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_RelabelType:
		case T_CollateExpr:
		case T_CoalesceExpr:
		case T_CaseExpr:
		case T_CaseWhen:
		case T_CaseTestExpr:
		case T_RowCompareExpr:
			return false;
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return sj_operator_can_fail(((OpExpr *) node)->opno) &&
				   !is_fixed_like((OpExpr *) node);
		case T_ScalarArrayOpExpr:
			return sj_operator_can_fail(((ScalarArrayOpExpr *) node)->opno);
		case T_FuncExpr:
			return !get_func_leakproof(((FuncExpr *) node)->funcid);
		default:
			return true;
	}
}

static bool
can_fail_walker(Node *node, SjLevel *level)
{
	/* An aggregate is computed whether or not its result is looked at. */
	if (node == NULL || IsA(node, Aggref))
		return false;
	if (IsA(node, Var))
		return column_can_fail(level, (Var *) node);
	if (node_can_fail(node))
		return reads_any_row(node, NULL);
	return expression_tree_walker(node, can_fail_walker, level);
}

/*
 * Could an expression raise an error on some rows but not on others?  If so,
 * a rewrite must not evaluate it on rows that the query as written spares.
 */
bool
sj_can_fail(SjLevel *level, Node *expr)
{
	check_stack_depth();
	return can_fail_walker(expr, level);
}
