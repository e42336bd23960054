/*
 * exprs.c
 *		What the expressions of a finished plan refer to.
 *
 * The planner works out extParam and allParam before it moves the InitPlans of
 * the nodes that it removes, and leaves out a window's run condition.  So we
 * find a node's parameters from its expressions.  The executor goes by those
 * two fields when it tells nodes what has changed; a parameter that is missing
 * from them anywhere is called unannounced.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "common/compat.h"
#include "common/context.h"
#include "nodes/lookup.h"
#include "plantree/exprs.h"
#include "plantree/walk.h"

typedef struct PlanFacts
{
	const PlannedStmt *stmt;
	SjNodeFacts **nodes; /* by plan_node_id */
	int node_slots;
	SubPlan **initplans; /* by the parameter that each sets */
	int nparams;		 /* more may be added later, but not for those */
	bool has_initplans;
	Bitmapset *signals; /* parameters that no expression reads */
	Bitmapset *unannounced;
} PlanFacts;

typedef struct Reading
{
	PlanFacts *facts;
	Bitmapset *params;
	List *initplans;
} Reading;

static Bitmapset *node_params(PlanFacts *facts, Plan *plan);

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

static SjNodeFacts *
node_facts(PlanFacts *facts, const Plan *plan)
{
	int id = plan->plan_node_id;

	if (id >= facts->node_slots)
	{
		int slots = 2 * (id + 8);
		SjNodeFacts **nodes = MemoryContextAllocZero(
			sj_context->memory, slots * sizeof(SjNodeFacts *));

		for (int i = 0; i < facts->node_slots; i++)
			nodes[i] = facts->nodes[i];
		facts->nodes = nodes;
		facts->node_slots = slots;
	}
	if (facts->nodes[id] == NULL || facts->nodes[id]->plan != plan)
	{
		facts->nodes[id] =
			MemoryContextAllocZero(sj_context->memory, sizeof(SjNodeFacts));
		facts->nodes[id]->plan = plan;
	}
	return facts->nodes[id];
}

/* The parameter by which a node has all the scans below it start again. */
static int
signal_sent(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Gather:
			return ((const Gather *) plan)->rescan_param;
		case T_GatherMerge:
			return ((const GatherMerge *) plan)->rescan_param;
		case T_LockRows:
			return ((const LockRows *) plan)->epqParam;
		case T_ModifyTable:
			return ((const ModifyTable *) plan)->epqParam;
		case T_RecursiveUnion:
			return ((const RecursiveUnion *) plan)->wtParam;
		default:
			return -1;
	}
}

static void
find_setters(PlanFacts *facts, List *plans)
{
	ListCell *node;
	ListCell *initplan;
	ListCell *id;

	check_stack_depth();
	foreach (node, plans)
	{
		Plan *plan = lfirst(node);

		CHECK_FOR_INTERRUPTS();
		if (plan == NULL)
			continue;
		if (signal_sent(plan) >= 0)
			facts->signals = bms_add_member(facts->signals, signal_sent(plan));
		facts->has_initplans |= plan->initPlan != NIL;
		foreach (initplan, plan->initPlan)
		{
			foreach (id, lfirst_node(SubPlan, initplan)->setParam)
				facts->initplans[lfirst_int(id)] = lfirst(initplan);
		}
		find_setters(facts, sj_plan_children(plan));
	}
}

static PlanFacts *
new_plan_facts(const PlannedStmt *stmt)
{
	PlanFacts *facts = palloc0(sizeof(PlanFacts));
	List *trees;
	ListCell *lc;

	facts->stmt = stmt;
	sj_context->plan_facts = lcons(facts, sj_context->plan_facts);
	if (stmt->paramExecTypes == NIL)
		return facts;

	trees = lappend(list_copy(stmt->subplans), stmt->planTree);
	facts->nparams = list_length(stmt->paramExecTypes);
	facts->initplans = palloc0(facts->nparams * sizeof(SubPlan *));
	find_setters(facts, trees);
	foreach (lc, trees)
		node_params(facts, lfirst(lc));
	return facts;
}

/* They outlast the memory of whoever asks first. */
static PlanFacts *
plan_facts(const PlannedStmt *stmt)
{
	MemoryContext outer;
	PlanFacts *facts;
	ListCell *lc;

	foreach (lc, sj_context->plan_facts)
	{
		if (((PlanFacts *) lfirst(lc))->stmt == stmt)
			return lfirst(lc);
	}

	outer = MemoryContextSwitchTo(sj_context->memory);
	facts = new_plan_facts(stmt);
	MemoryContextSwitchTo(outer);
	return facts;
}

SjNodeFacts *
sj_node_facts(const PlannedStmt *stmt, const Plan *plan)
{
	return node_facts(plan_facts(stmt), plan);
}

static Bitmapset *
subplan_params(PlanFacts *facts, int plan_id)
{
	return node_params(facts, sj_subplan_tree(facts->stmt, plan_id));
}

static SubPlan *
initplan_setting(const PlanFacts *facts, int id)
{
	return id < facts->nparams ? facts->initplans[id] : NULL;
}

static Bitmapset *
remove_params(Bitmapset *params, List *ids)
{
	ListCell *lc;

	foreach (lc, ids)
		params = bms_del_member(params, lfirst_int(lc));
	return params;
}

static bool
read_params(Node *node, Reading *reading)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();

	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
	{
		int id = ((Param *) node)->paramid;
		SubPlan *initplan = initplan_setting(reading->facts, id);

		if (initplan != NULL)
			reading->initplans = lappend(reading->initplans, initplan);
		if (initplan == NULL ||
			!bms_is_empty(subplan_params(reading->facts, initplan->plan_id)))
			reading->params = bms_add_member(reading->params, id);
	}
	else if (IsA(node, SubPlan))
	{
		SubPlan *subplan = (SubPlan *) node;
		Bitmapset *inner =
			bms_copy(subplan_params(reading->facts, subplan->plan_id));

		expression_tree_walker(node, read_params, reading);
		reading->params =
			bms_join(remove_params(reading->params, subplan->paramIds),
					 remove_params(inner, subplan->parParam));
		return false;
	}
	return expression_tree_walker(node, read_params, reading);
}

static Bitmapset *
input_params(PlanFacts *facts, Plan *plan, Plan *input)
{
	Bitmapset *params = bms_copy(node_params(facts, input));
	ListCell *lc;

	if (IsA(plan, NestLoop) && input == innerPlan(plan))
	{
		foreach (lc, ((NestLoop *) plan)->nestParams)
			params =
				bms_del_member(params, lfirst_node(NestLoopParam, lc)->paramno);
	}
	return params;
}

static Bitmapset *
find_node_params(PlanFacts *facts, Plan *plan)
{
	Node *exprs = (Node *) sj_plan_expressions(facts->stmt, plan);
	Reading reading = {facts, bms_intersect(plan->extParam, facts->signals)};
	Bitmapset *params;
	ListCell *lc;

	read_params(exprs, &reading);
	params = reading.params;
	foreach (lc, sj_plan_children(plan))
		params = bms_join(params, input_params(facts, plan, lfirst(lc)));
	if (IsA(plan, CteScan))
		params = bms_add_members(
			params, subplan_params(facts, ((CteScan *) plan)->ctePlanId));
	foreach (lc, plan->initPlan)
		params = bms_add_members(
			params, subplan_params(facts, lfirst_node(SubPlan, lc)->plan_id));

	/* In UPDATE ... SET (a, b) = (SELECT ...), a SubPlan sets some too. */
	foreach (lc, list_concat(sj_subplans_in(exprs), plan->initPlan))
		params = remove_params(params, lfirst_node(SubPlan, lc)->setParam);
	return signal_sent(plan) < 0 ? params
								 : bms_del_member(params, signal_sent(plan));
}

/* What extParam ought to hold, less the results that never change. */
static Bitmapset *
node_params(PlanFacts *facts, Plan *plan)
{
	SjNodeFacts *node;

	check_stack_depth();
	if (plan == NULL)
		return NULL;

	node = node_facts(facts, plan);
	if (!node->params_known)
	{
		MemoryContext outer = MemoryContextSwitchTo(sj_context->memory);

		node->params_known = true;
		node->params = find_node_params(facts, plan);
		facts->unannounced = bms_join(
			facts->unannounced, bms_difference(node->params, plan->extParam));
		MemoryContextSwitchTo(outer);
	}
	return node->params;
}

/* Add what the InitPlans that set some of them depend on in turn. */
static Bitmapset *
follow_initplans(PlanFacts *facts, Bitmapset *params)
{
	Bitmapset *all = NULL;

	while (!bms_is_empty(params))
	{
		int id = bms_next_member(params, -1);
		SubPlan *initplan = initplan_setting(facts, id);

		CHECK_FOR_INTERRUPTS();
		all = bms_add_member(all, id);
		if (initplan != NULL)
			params = bms_add_members(params,
									 subplan_params(facts, initplan->plan_id));
		params = bms_del_members(params, all);
	}
	return all;
}

/*
 * The parameters, set outside a plan, whose change can change its rows.  The
 * caller may modify the set.
 */
Bitmapset *
sj_params_below(const PlannedStmt *stmt, Plan *plan)
{
	PlanFacts *facts;

	if (stmt->paramExecTypes == NIL)
		return NULL;
	facts = plan_facts(stmt);
	return follow_initplans(facts, bms_copy(node_params(facts, plan)));
}

static Reading
read_expression(const PlannedStmt *stmt, Node *expr)
{
	Reading reading = {plan_facts(stmt)};

	if (stmt->paramExecTypes != NIL)
		read_params(expr, &reading);
	return reading;
}

/* Likewise for the value of an expression. */
Bitmapset *
sj_params_in(const PlannedStmt *stmt, Node *expr)
{
	Reading reading = read_expression(stmt, expr);

	return follow_initplans(reading.facts, reading.params);
}

/* Each runs when its result is first read.  The list may have duplicates. */
List *
sj_initplans_read(const PlannedStmt *stmt, Node *expr)
{
	return plan_facts(stmt)->has_initplans
			   ? read_expression(stmt, expr).initplans
			   : NIL;
}

/* Will every change of them be in the chgParam of the nodes that it affects? */
bool
sj_params_are_announced(const PlannedStmt *stmt, const Bitmapset *params)
{
	return bms_is_empty(params) ||
		   !bms_overlap(params, plan_facts(stmt)->unannounced);
}

typedef struct Collection
{
	int varno;
	Bitmapset *found;
} Collection;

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
