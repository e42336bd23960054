/*
 * params.c
 *		The PARAM_EXEC parameters that part of a finished plan depends on.
 *
 * The planner works out extParam and allParam before it moves the InitPlans of
 * the nodes that it removes, and leaves out a window's run condition.  So we
 * find a node's parameters from its expressions.  The executor goes by those
 * two fields when it sets chgParam, so the change of a parameter that is
 * missing from them anywhere may go unannounced.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "common/compat.h"
#include "common/context.h"
#include "plantree/exprs.h"
#include "plantree/memo.h"
#include "plantree/params.h"
#include "plantree/walk.h"

typedef struct SjPlanParams
{
	const PlannedStmt *stmt;
	SubPlan **initplans; /* by the parameter that each sets */
	int nparams;		 /* more may be added later, but not for those */
	bool has_initplans;
	Bitmapset *signals; /* parameters that no expression reads */
	Bitmapset *unannounced;
} SjPlanParams;

typedef struct ParamSearch
{
	SjPlanParams *all;
	Bitmapset *params;
	List *initplans;
} ParamSearch;

static Bitmapset *node_params(SjPlanParams *all, Plan *plan);

/* The parameter that a node marks as changed, to make all below it rescan. */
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
note_setters(SjPlanParams *all, const Plan *plan)
{
	ListCell *initplan;
	ListCell *id;

	if (signal_sent(plan) >= 0)
		all->signals = bms_add_member(all->signals, signal_sent(plan));
	all->has_initplans |= plan->initPlan != NIL;
	foreach (initplan, plan->initPlan)
	{
		foreach (id, lfirst_node(SubPlan, initplan)->setParam)
			all->initplans[lfirst_int(id)] = lfirst(initplan);
	}
}

/* Any node may be the one that lacks a parameter, so all are read at once. */
static SjPlanParams *
plan_params(const PlannedStmt *stmt)
{
	SjPlanMemo *memo = sj_plan_memo(stmt);
	SjPlanParams *all = memo->params;
	MemoryContext outer;
	List *nodes;
	ListCell *lc;

	if (all != NULL)
		return all;

	outer = MemoryContextSwitchTo(sj_context->memory);
	all = memo->params = palloc0(sizeof(SjPlanParams));
	all->stmt = stmt;
	all->nparams = list_length(stmt->paramExecTypes);
	all->initplans = palloc0(all->nparams * sizeof(SubPlan *));
	nodes = all->nparams > 0 ? sj_plan_nodes(stmt) : NIL;
	foreach (lc, nodes)
		note_setters(all, lfirst(lc));
	foreach (lc, nodes)
		node_params(all, lfirst(lc));
	MemoryContextSwitchTo(outer);
	return all;
}

static Bitmapset *
subplan_params(SjPlanParams *all, int plan_id)
{
	return node_params(all, sj_subplan_tree(all->stmt, plan_id));
}

static SubPlan *
initplan_setting(const SjPlanParams *all, int id)
{
	return id < all->nparams ? all->initplans[id] : NULL;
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
read_params(Node *node, ParamSearch *search)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();

	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
	{
		int id = ((Param *) node)->paramid;
		SubPlan *initplan = initplan_setting(search->all, id);

		if (initplan != NULL)
			search->initplans = lappend(search->initplans, initplan);
		if (initplan == NULL ||
			!bms_is_empty(subplan_params(search->all, initplan->plan_id)))
			search->params = bms_add_member(search->params, id);
	}
	else if (IsA(node, SubPlan))
	{
		SubPlan *subplan = (SubPlan *) node;
		Bitmapset *inner =
			bms_copy(subplan_params(search->all, subplan->plan_id));

		expression_tree_walker(node, read_params, search);
		search->params =
			bms_join(remove_params(search->params, subplan->paramIds),
					 remove_params(inner, subplan->parParam));
		return false;
	}
	return expression_tree_walker(node, read_params, search);
}

static Bitmapset *
input_params(SjPlanParams *all, Plan *plan, Plan *input)
{
	Bitmapset *params = bms_copy(node_params(all, input));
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
find_node_params(SjPlanParams *all, Plan *plan)
{
	Node *exprs = (Node *) sj_plan_expressions(all->stmt, plan);
	ParamSearch search = {all, bms_intersect(plan->extParam, all->signals)};
	Bitmapset *params;
	ListCell *lc;

	read_params(exprs, &search);
	params = search.params;
	foreach (lc, sj_plan_children(plan))
		params = bms_join(params, input_params(all, plan, lfirst(lc)));
	if (IsA(plan, CteScan))
		params = bms_add_members(
			params, subplan_params(all, ((CteScan *) plan)->ctePlanId));
	foreach (lc, plan->initPlan)
		params = bms_add_members(
			params, subplan_params(all, lfirst_node(SubPlan, lc)->plan_id));

	/* In UPDATE ... SET (a, b) = (SELECT ...), a SubPlan sets some too. */
	foreach (lc, list_concat(sj_subplans_in(exprs), plan->initPlan))
		params = remove_params(params, lfirst_node(SubPlan, lc)->setParam);
	return signal_sent(plan) < 0 ? params
								 : bms_del_member(params, signal_sent(plan));
}

/* What extParam ought to hold, less the results that never change. */
static Bitmapset *
node_params(SjPlanParams *all, Plan *plan)
{
	SjNodeMemo *node;

	check_stack_depth();
	if (plan == NULL)
		return NULL;

	node = sj_node_memo(all->stmt, plan);
	if (!node->params_known)
	{
		MemoryContext outer = MemoryContextSwitchTo(sj_context->memory);

		node->params_known = true;
		node->params = find_node_params(all, plan);
		all->unannounced = bms_join(
			all->unannounced, bms_difference(node->params, plan->extParam));
		MemoryContextSwitchTo(outer);
	}
	return node->params;
}

/* Add what the InitPlans that set some of them depend on in turn. */
static Bitmapset *
follow_initplans(SjPlanParams *all, Bitmapset *params)
{
	Bitmapset *found = NULL;

	while (!bms_is_empty(params))
	{
		int id = bms_next_member(params, -1);
		SubPlan *initplan = initplan_setting(all, id);

		CHECK_FOR_INTERRUPTS();
		found = bms_add_member(found, id);
		if (initplan != NULL)
			params =
				bms_add_members(params, subplan_params(all, initplan->plan_id));
		params = bms_del_members(params, found);
	}
	return found;
}

/*
 * The parameters, set outside a plan, whose change can change its rows.  The
 * caller may modify the set.
 */
Bitmapset *
sj_params_below(const PlannedStmt *stmt, Plan *plan)
{
	SjPlanParams *all;

	if (stmt->paramExecTypes == NIL)
		return NULL;
	all = plan_params(stmt);
	return follow_initplans(all, bms_copy(node_params(all, plan)));
}

static ParamSearch
read_expression(const PlannedStmt *stmt, const void *expr)
{
	ParamSearch search = {plan_params(stmt)};

	if (stmt->paramExecTypes != NIL)
		read_params((Node *) expr, &search);
	return search;
}

/* Likewise for the value of an expression. */
Bitmapset *
sj_params_in(const PlannedStmt *stmt, const void *expr)
{
	ParamSearch search = read_expression(stmt, expr);

	return follow_initplans(search.all, search.params);
}

/* Each runs when its result is first read.  The list may have duplicates. */
List *
sj_initplans_read(const PlannedStmt *stmt, const void *expr)
{
	return plan_params(stmt)->has_initplans
			   ? read_expression(stmt, expr).initplans
			   : NIL;
}

/* Will every change of them be in the chgParam of the nodes that it affects? */
bool
sj_params_are_announced(const PlannedStmt *stmt, const Bitmapset *params)
{
	return bms_is_empty(params) ||
		   !bms_overlap(params, plan_params(stmt)->unannounced);
}
