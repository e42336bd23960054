/*
 * plan_exprs.c
 *		What the expressions of a finished plan refer to.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "attach/plan_exprs.h"
#include "compat.h"

/* Those that decide which rows a scan reads, before its conditions. */
List *
sj_source_expressions(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_IndexScan:
			return list_make2(((IndexScan *) plan)->indexqualorig,
							  ((IndexScan *) plan)->indexorderbyorig);
		case T_IndexOnlyScan:
			return list_make2(((IndexOnlyScan *) plan)->recheckqual,
							  ((IndexOnlyScan *) plan)->indexorderby);
		case T_BitmapHeapScan:
			return ((BitmapHeapScan *) plan)->bitmapqualorig;
		case T_TidScan:
			return ((TidScan *) plan)->tidquals;
		case T_TidRangeScan:
			return ((TidRangeScan *) plan)->tidrangequals;
		case T_SampleScan:
			return list_make1(((SampleScan *) plan)->tablesample);
		case T_FunctionScan:
			return ((FunctionScan *) plan)->functions;
		case T_TableFuncScan:
			return list_make1(((TableFuncScan *) plan)->tablefunc);
		case T_ValuesScan:
			return ((ValuesScan *) plan)->values_lists;
		case T_ForeignScan:
			return ((ForeignScan *) plan)->fdw_exprs;
		case T_CustomScan:
			return ((CustomScan *) plan)->custom_exprs;
		default:
			return NIL;
	}
}

static List *
own_expressions(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_NestLoop:
			return ((Join *) plan)->joinqual;
		case T_MergeJoin:
			return list_make2(((Join *) plan)->joinqual,
							  ((MergeJoin *) plan)->mergeclauses);
		case T_HashJoin:
			return list_make3(((Join *) plan)->joinqual,
							  ((HashJoin *) plan)->hashclauses,
							  ((HashJoin *) plan)->hashkeys);
		case T_Hash:
			return ((Hash *) plan)->hashkeys;
		case T_Result:
			return list_make1(((Result *) plan)->resconstantqual);
		case T_Limit:
			return list_make2(((Limit *) plan)->limitOffset,
							  ((Limit *) plan)->limitCount);
		case T_WindowAgg:
			return list_make2(((WindowAgg *) plan)->startOffset,
							  ((WindowAgg *) plan)->endOffset);
		case T_Memoize:
			return ((Memoize *) plan)->param_exprs;
		case T_ModifyTable:
		{
			ModifyTable *write = (ModifyTable *) plan;

			return list_make5(write->withCheckOptionLists,
							  write->returningLists, write->onConflictSet,
							  write->onConflictWhere,
							  sj_merge_expressions(write));
		}
		default:
			return sj_source_expressions(plan);
	}
}

/* All of a node's expressions but its output, in nested lists. */
List *
sj_input_expressions(Plan *plan)
{
	return list_make2(plan->qual, own_expressions(plan));
}

static bool
collect_subplans(Node *node, List **subplans)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubPlan))
		*subplans = lappend(*subplans, node);
	return expression_tree_walker(node, collect_subplans, subplans);
}

List *
sj_subplans_in(Node *expr)
{
	List *subplans = NIL;

	collect_subplans(expr, &subplans);
	return subplans;
}

typedef struct Collection
{
	const PlannedStmt *stmt;
	int varno;
	Bitmapset *found;
} Collection;

static bool
collect_params(Node *node, Collection *params)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		params->found =
			bms_add_member(params->found, ((Param *) node)->paramid);
	if (IsA(node, SubPlan))
		params->found = bms_add_members(
			params->found,
			sj_subplan_tree(params->stmt, ((SubPlan *) node)->plan_id)
				->extParam);
	return expression_tree_walker(node, collect_params, params);
}

/* The parameters that plan nodes set, those of its subqueries included. */
Bitmapset *
sj_params_in(const PlannedStmt *stmt, Node *expr)
{
	Collection params = {.stmt = stmt};

	collect_params(expr, &params);
	return params.found;
}

static bool
collect_columns(Node *node, Collection *columns)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) && (columns->varno == SJ_ANY_VARNO ||
						   columns->varno == (int) ((Var *) node)->varno))
		columns->found = bms_add_member(
			columns->found, SJ_COLUMN_BIT(((Var *) node)->varattno));
	return expression_tree_walker(node, collect_columns, columns);
}

Bitmapset *
sj_columns_in(Node *expr, int varno)
{
	Collection columns = {.varno = varno};

	collect_columns(expr, &columns);
	return columns.found;
}

/*
 * Which of its child's output columns does a node read?  False if it may read
 * all.  A scan under these nodes returns the whole row, to save a projection.
 */
bool
sj_columns_read(Plan *parent, const Plan *child, Bitmapset **columns)
{
	bool inner = child == innerPlan(parent);
	ListCell *lc;

	if (!IsA(parent, NestLoop) && !IsA(parent, HashJoin) &&
		!IsA(parent, MergeJoin) && !IsA(parent, Result) &&
		!(IsA(parent, Agg) && ((Agg *) parent)->groupingSets == NIL))
		return false;

	*columns = sj_columns_in(
		(Node *) list_make2(parent->targetlist, sj_input_expressions(parent)),
		inner ? INNER_VAR : OUTER_VAR);

	if (IsA(parent, Agg))
	{
		for (int i = 0; i < ((Agg *) parent)->numCols; i++)
			*columns = bms_add_member(
				*columns, SJ_COLUMN_BIT(((Agg *) parent)->grpColIdx[i]));
	}
	if (IsA(parent, NestLoop) && !inner)
	{
		foreach (lc, ((NestLoop *) parent)->nestParams)
			*columns = bms_add_member(
				*columns,
				SJ_COLUMN_BIT(
					lfirst_node(NestLoopParam, lc)->paramval->varattno));
	}
	return true;
}
