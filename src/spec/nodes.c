/*
 * nodes.c
 *		Telling our plan nodes from those of other extensions.
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "utils/memutils.h"

#include "spec/nodes.h"

static List *our_methods = NIL;

/* Parallel workers find a node's methods by its registered name. */
void
sj_register_node(const CustomScanMethods *methods)
{
	MemoryContext old = MemoryContextSwitchTo(TopMemoryContext);

	RegisterCustomScanMethods(methods);
	our_methods = lappend(our_methods, (void *) methods);
	MemoryContextSwitchTo(old);
}

bool
sj_is_our_node(const Plan *plan)
{
	return IsA(plan, CustomScan) &&
		   list_member_ptr(our_methods, ((const CustomScan *) plan)->methods);
}
