/*
 * coordinator.c
 *		A stand-in for an extension that plans some tables itself, like Citus.
 *
 * A query on a table named "distributed" gets a node of ours on top, and is an
 * error if it has EXISTS or HAVING, which pg_semijoin's rewrites produce.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "fmgr.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

typedef struct Findings
{
	bool distributed;
	bool unsupported;
} Findings;

static bool
inspect(Node *node, void *context)
{
	Findings *found = context;

	if (node == NULL)
		return false;

	if (IsA(node, RangeTblEntry))
	{
		found->distributed |= strcmp(((RangeTblEntry *) node)->eref->aliasname,
									 "distributed") == 0;
		return false;
	}
	if (IsA(node, Query))
	{
		found->unsupported |= ((Query *) node)->havingQual != NULL;
		return query_tree_walker((Query *) node, inspect, context,
								 QTW_EXAMINE_RTES_BEFORE);
	}
	found->unsupported |=
		IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXISTS_SUBLINK;
	return expression_tree_walker(node, inspect, context);
}

static void
begin_node(CustomScanState *node, EState *estate, int flags)
{
	outerPlanState(node) =
		ExecInitNode(outerPlan(node->ss.ps.plan), estate, flags);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	return ExecProcNode(outerPlanState(node));
}

static void
end_node(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
}

static Node *
create_node(CustomScan *plan)
{
	static const CustomExecMethods methods = {"Coordinator", begin_node,
											  next_row, end_node};
	CustomScanState *node = makeNode(CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

static Plan *
wrap(Plan *plan)
{
	static const CustomScanMethods methods = {"Coordinator", create_node};
	CustomScan *node = makeNode(CustomScan);
	ListCell *lc;

	node->methods = &methods;
	node->scan.plan.total_cost = plan->total_cost;
	outerPlan(node) = plan;
	foreach (lc, plan->targetlist)
	{
		TargetEntry *column = flatCopyTargetEntry(lfirst(lc));

		column->expr = (Expr *) makeVarFromTargetEntry(OUTER_VAR, column);
		node->scan.plan.targetlist =
			lappend(node->scan.plan.targetlist, column);
	}
	return (Plan *) node;
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo params)
{
	Findings found = {0};
	PlannedStmt *stmt;

	inspect((Node *) query, &found);
	if (found.distributed && found.unsupported)
		elog(ERROR, "cannot distribute this query");

	stmt = standard_planner(query, text, options, params);
	if (found.distributed)
		stmt->planTree = wrap(stmt->planTree);
	return stmt;
}

void
_PG_init(void)
{
	planner_hook = plan_query;
}
