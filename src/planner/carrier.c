/*
 * carrier.c
 *		Attaches data to a PlannedStmt, which has no field for extensions.
 *
 * The data is the custom_private of a CustomScan among the subplans.  No
 * SubPlan refers to that node, so it is never run and EXPLAIN does not show it.
 */
#include "postgres.h"

#include "planner/carrier.h"

static void
begin_carrier(CustomScanState *node, EState *estate, int flags)
{
}

static void
end_carrier(CustomScanState *node)
{
}

/* The executor initializes every subplan, used or not. */
Node *
sj_create_carrier(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = "Carrier",
											  .BeginCustomScan = begin_carrier,
											  .EndCustomScan = end_carrier};
	CustomScanState *node = makeNode(CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

/* Workers get the data only if the caller marks the node parallel_safe. */
Plan *
sj_add_carrier(PlannedStmt *stmt, const CustomScanMethods *kind, List *data)
{
	CustomScan *carrier = makeNode(CustomScan);

	carrier->methods = kind;
	carrier->custom_private = data;
	stmt->subplans = lappend(stmt->subplans, carrier);
	return (Plan *) carrier;
}

/* NIL if the plan carries none of this kind. */
List *
sj_carried_data(const PlannedStmt *stmt, const CustomScanMethods *kind)
{
	ListCell *lc;

	foreach (lc, stmt->subplans)
	{
		const CustomScan *node = lfirst(lc);

		if (node != NULL && IsA(node, CustomScan) && node->methods == kind)
			return node->custom_private;
	}
	return NIL;
}
