/*
 * failures.c
 *		Can an expression raise an error on some rows but not on others?
 *
 * If so, a rewrite must not evaluate it on rows that the query as written
 * spares.  Whatever is not known to be safe can fail.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "rewrite/columns.h"
#include "rewrite/failures.h"

/* Beside the leakproof functions, some common ones take any arguments. */
static bool
function_can_fail(Oid function)
{
	switch (function)
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
		case F_LENGTH_TEXT:
		case F_BTRIM_TEXT:
		case F_LTRIM_TEXT:
		case F_RTRIM_TEXT:
		case F_TEXT_BPCHAR:
		case F_TEXTCAT:
		case F_DATE_TIMESTAMP:
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
		case F_JSONB_CONTAINS:
		case F_JSONB_EXISTS:
			return false;
		default:
			return !get_func_leakproof(function);
	}
}

/* A btree operator class compares any two values. */
bool
sj_operator_can_fail(Oid opno)
{
	return function_can_fail(get_opcode(opno)) &&
		   get_op_index_interpretation(opno) == NIL;
}

static bool
output_can_fail(SjLevel *level, AttrNumber column)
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
sj_column_can_fail(SjLevel *level, const Var *var)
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

/* A match fails only on a bad pattern, whatever it is matched against. */
static bool
matches_fixed_pattern(const OpExpr *op)
{
	switch (get_opcode(op->opno))
	{
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_BPCHARLIKE:
		case F_BPCHARNLIKE:
		case F_TEXTREGEXEQ:
		case F_TEXTREGEXNE:
			return IsA(lsecond(op->args), Const);
		default:
			return false;
	}
}

/* A subquery that stands for a value must not return a second row. */
static bool
sublink_can_fail(const SubLink *sublink)
{
	const Query *subquery = castNode(Query, sublink->subselect);

	if (sublink->subLinkType == EXISTS_SUBLINK ||
		sublink->subLinkType == ANY_SUBLINK ||
		sublink->subLinkType == ALL_SUBLINK)
		return false;
	return !subquery->hasAggs || subquery->groupClause != NIL;
}

/* Can this node itself fail, given the values of those below it? */
bool
sj_node_can_fail(Node *node)
{
	switch (nodeTag(node))
	{
		case T_List:
		case T_Query:
		case T_FromExpr:
		case T_JoinExpr:
		case T_TargetEntry:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_RelabelType:
		case T_CollateExpr:
		case T_CoalesceExpr:
		case T_MinMaxExpr:
		case T_CaseExpr:
		case T_CaseWhen:
		case T_CaseTestExpr:
		case T_FieldSelect:
		case T_RowExpr:
		case T_RowCompareExpr:
			return false;
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return sj_operator_can_fail(((OpExpr *) node)->opno) &&
				   !matches_fixed_pattern((OpExpr *) node);
		case T_ScalarArrayOpExpr:
			return sj_operator_can_fail(((ScalarArrayOpExpr *) node)->opno);
		case T_FuncExpr:
			return function_can_fail(((FuncExpr *) node)->funcid);
		case T_CoerceViaIO:
			return ((CoerceViaIO *) node)->resulttype != TEXTOID;
		case T_Aggref:
			return ((Aggref *) node)->aggfnoid >= FirstNormalObjectId;
		case T_SubLink:
			return sublink_can_fail((SubLink *) node);
		default:
			return true;
	}
}

static bool
can_fail_walker(Node *node, SjLevel *level)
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
sj_can_fail(SjLevel *level, Node *expr)
{
	check_stack_depth();
	return can_fail_walker(expr, level);
}

/* Could a level fail on rows that a condition pushed into it would spare? */
bool
sj_level_can_fail(SjLevel *level)
{
	Query *query = level->query;

	check_stack_depth();
	if (sj_can_fail(level, (Node *) query->targetList) ||
		sj_can_fail(level, (Node *) query->jointree) ||
		sj_can_fail(level, query->havingQual))
		return true;

	for (int i = 1; i <= list_length(query->rtable); i++)
	{
		SjLevel *input = level->inputs[i];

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
sj_level_guards_constant(SjLevel *level)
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
