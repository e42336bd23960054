/*
 * registry.c
 *		Registers our CustomScan nodes, and tells them from other extensions'.
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "utils/memutils.h"

#include "nodes/registry.h"

/*
 * Every name that any release has put in a plan.  None may go, since a worker
 * has to read the whole plan before it can look for planner/stamp.c's stamp.
 */
static const char *const node_names[] = {
	"SemiJoin",		"SemiJoinPortalPlan", "Lookup",			"Materialize",
	"Result Cache", "KeyFilter",		  "KeyFilterRelay", "Keys",
	"Shard Keys",	"SemiJoinJitLevel",	  SJ_STAMP_NAME};

static List *our_methods = NIL;

static Node *
create_retired(CustomScan *plan)
{
	elog(ERROR, "plan node \"%s\" belongs to another release of pg_semijoin",
		 plan->methods->CustomName);
}

static bool
is_listed(const char *name)
{
	for (size_t i = 0; i < lengthof(node_names); i++)
		if (strcmp(node_names[i], name) == 0)
			return true;
	return false;
}

/* Parallel workers find a node's methods by its registered name. */
void
sj_register_node(const CustomScanMethods *methods)
{
	MemoryContext old;

	if (!is_listed(methods->CustomName))
		elog(ERROR, "plan node \"%s\" is missing from node_names",
			 methods->CustomName);

	old = MemoryContextSwitchTo(TopMemoryContext);
	RegisterCustomScanMethods(methods);
	our_methods = lappend(our_methods, (void *) methods);
	MemoryContextSwitchTo(old);
}

/* Call last, for the names that this build has no node for. */
void
sj_register_retired_nodes(void)
{
	static CustomScanMethods retired[lengthof(node_names)];

	for (size_t i = 0; i < lengthof(node_names); i++)
	{
		retired[i] = (CustomScanMethods){node_names[i], create_retired};
		if (GetCustomScanMethods(node_names[i], true) == NULL)
			sj_register_node(&retired[i]);
	}
}

bool
sj_is_our_node(const Plan *plan)
{
	return IsA(plan, CustomScan) &&
		   list_member_ptr(our_methods, ((const CustomScan *) plan)->methods);
}
