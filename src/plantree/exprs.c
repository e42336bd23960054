/*
 * exprs.c
 *		The expressions of a plan node, and the columns and SubPlans in them.
 */
#include "postgres.h"

#include "common/compat.h"
#include "common/finder.h"
#include "nodes/lookup.h"
#include "plantree/exprs.h"

/* The conditions and output that a lookup takes over remain its scan's too. */
static List *
custom_expressions(CustomScan *node)
{
	List *exprs = NIL;
	ListCell *lc;

	if (node->methods != &sj_lookup_methods)
		return node->custom_exprs;

	foreach (lc, sj_decode_lookup(node).keys)
		exprs = lappend(exprs, ((SjLookupKey *) lfirst(lc))->row_value);
	return exprs;
}

static List *
passed_values(const NestLoop *loop)
{
	List *values = NIL;
	ListCell *lc;

	foreach (lc, loop->nestParams)
		values = lappend(values, lfirst_node(NestLoopParam, lc)->paramval);
	return values;
}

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
		case T_BitmapIndexScan:
			return ((BitmapIndexScan *) plan)->indexqualorig;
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
			return list_make2(((ForeignScan *) plan)->fdw_exprs,
							  ((ForeignScan *) plan)->fdw_recheck_quals);
		case T_CustomScan:
			return custom_expressions((CustomScan *) plan);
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
			return list_make2(((Join *) plan)->joinqual,
							  passed_values((NestLoop *) plan));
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
			return list_make3(((WindowAgg *) plan)->startOffset,
							  ((WindowAgg *) plan)->endOffset,
							  sj_run_condition((WindowAgg *) plan));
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

/* All of a node's expressions but its output and pruning, in nested lists. */
List *
sj_input_expressions(Plan *plan)
{
	return list_make2(plan->qual, own_expressions(plan));
}

List *
sj_pruning_steps(const PlannedStmt *stmt, Plan *plan)
{
	const PartitionPruneInfo *pruning = NULL;
	List *steps = NIL;
	ListCell *hierarchy;
	ListCell *lc;

	if (IsA(plan, Append))
		pruning = sj_prune_info(stmt, (Append *) plan);
	else if (IsA(plan, MergeAppend))
		pruning = sj_prune_info(stmt, (MergeAppend *) plan);

	foreach (hierarchy, pruning != NULL ? pruning->prune_infos : NIL)
	{
		foreach (lc, lfirst(hierarchy))
		{
			const PartitionedRelPruneInfo *table = lfirst(lc);

			steps = list_concat(steps, table->initial_pruning_steps);
			steps = list_concat(steps, table->exec_pruning_steps);
		}
	}
	return steps;
}

/* Those that belong to a node's type: all but its qual and its output. */
List *
sj_special_expressions(const PlannedStmt *stmt, Plan *plan)
{
	return list_make2(own_expressions(plan), sj_pruning_steps(stmt, plan));
}

/* All that a node evaluates.  Its InitPlans run only where they are read. */
List *
sj_plan_expressions(const PlannedStmt *stmt, Plan *plan)
{
	return list_make3(plan->targetlist, plan->qual,
					  sj_special_expressions(stmt, plan));
}

static bool
collect_subplans(Node *node, SjFinder *finder)
{
	List **subplans = finder->arg;

	if (IsA(node, SubPlan))
		*subplans = lappend(*subplans, node);
	return false;
}

List *
sj_subplans_in(const void *expr)
{
	List *subplans = NIL;

	sj_find_in_expr(expr, collect_subplans, &subplans);
	return subplans;
}

typedef struct ColumnSearch
{
	int varno;
	Bitmapset *found;
} ColumnSearch;

static bool
collect_columns(Node *node, SjFinder *finder)
{
	ColumnSearch *columns = finder->arg;

	if (IsA(node, Var) && (columns->varno == SJ_ANY_VARNO ||
						   columns->varno == (int) ((Var *) node)->varno))
		columns->found = bms_add_member(
			columns->found, SJ_COLUMN_BIT(((Var *) node)->varattno));
	return false;
}

Bitmapset *
sj_columns_in(const void *expr, int varno)
{
	ColumnSearch columns = {.varno = varno};

	sj_find_in_expr(expr, collect_columns, &columns);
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
	return true;
}
