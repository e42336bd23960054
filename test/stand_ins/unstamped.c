/*
 * unstamped.c
 *		Stands in for a release of pg_semijoin that puts no stamp on its plans.
 *
 * It replaces the input of a Gather with a node that carries nothing, under the
 * name in the setting unstamped.node.
 */
#include "postgres.h"

#include "fmgr.h"
#include "nodes/extensible.h"
#include "optimizer/planner.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static void
begin_node(CustomScanState *node, EState *estate, int flags)
{
}

static TupleTableSlot *
exec_node(CustomScanState *node)
{
	return NULL;
}

static void
end_node(CustomScanState *node)
{
}

static Node *
create_node(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = "unstamped",
											  .BeginCustomScan = begin_node,
											  .ExecCustomScan = exec_node,
											  .EndCustomScan = end_node};
	CustomScanState *node = makeNode(CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

static PlannedStmt *
plan_with_node(Query *query, const char *text, int options,
			   ParamListInfo params)
{
	PlannedStmt *stmt = standard_planner(query, text, options, params);
	CustomScanMethods *methods = palloc(sizeof(CustomScanMethods));
	CustomScan *node = makeNode(CustomScan);

	*methods = (CustomScanMethods){
		GetConfigOption("unstamped.node", false, false), create_node};
	node->methods = methods;
	node->scan.plan.plan_node_id = 1;
	if (IsA(stmt->planTree, Gather))
		outerPlan(stmt->planTree) = &node->scan.plan;
	return stmt;
}

void
_PG_init(void)
{
	planner_hook = plan_with_node;
}
