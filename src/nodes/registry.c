/*
 * registry.c
 *		Telling our plan nodes from those of other extensions and builds.
 *
 * A session keeps the library that it loaded, but its parallel workers load the
 * file as it is now.  Another build may lay out a node, or its shared memory,
 * in another way.  So a parallel plan carries a stamp of the sources that made
 * it, in a subplan that never runs.
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "utils/memutils.h"

#include "nodes/registry.h"
#include "plantree/walk.h"

/* A release that has no stamps shows this name in its error. */
#define STAMP_NAME "pg_semijoin stamp (reconnect if the library has changed)"

static const char stamp[] = SJ_VERSION " from sources " SJ_SOURCES_CHECKSUM;

/*
 * Every name that any release has put in a plan.  None may go, since a worker
 * has to read the whole plan before it can look for the stamp.
 */
static const char *const node_names[] = {
	"SemiJoin",	 "SemiJoinPortalPlan", "Lookup", "Materialize", "Result Cache",
	"KeyFilter", "KeyFilterRelay",	   "Keys",	 "Shard Keys",	STAMP_NAME};

static List *our_methods = NIL;

static void
begin_stamp(CustomScanState *node, EState *estate, int flags)
{
}

static void
end_stamp(CustomScanState *node)
{
}

static Node *
create_stamp(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = STAMP_NAME,
											  .BeginCustomScan = begin_stamp,
											  .EndCustomScan = end_stamp};
	CustomScanState *node = makeNode(CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

static const CustomScanMethods stamp_methods = {STAMP_NAME, create_stamp};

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

/* Add the stamp, and the names that this build has no node for. */
void
sj_finish_registering_nodes(void)
{
	static CustomScanMethods retired[lengthof(node_names)];

	sj_register_node(&stamp_methods);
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

static bool
is_stamp(const Plan *plan)
{
	return plan != NULL && IsA(plan, CustomScan) &&
		   ((const CustomScan *) plan)->methods == &stamp_methods;
}

static bool
needs_stamp(Plan *plan)
{
	return sj_is_our_node(plan) && !is_stamp(plan);
}

/* Call once a plan has all of its nodes. */
void
sj_stamp_plan(PlannedStmt *stmt)
{
	CustomScan *node;

	if (!stmt->parallelModeNeeded ||
		sj_count_plan_nodes(stmt, needs_stamp) == 0)
		return;

	node = makeNode(CustomScan);
	node->methods = &stamp_methods;
	node->custom_private = list_make1(makeString(pstrdup(stamp)));
	node->scan.plan.parallel_safe = true; /* or else it is not sent */
	stmt->subplans = lappend(stmt->subplans, node);
}

/* NULL if the plan has none. */
static const char *
stamp_of(const PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, stmt->subplans)
		if (is_stamp(lfirst(lc)))
			return strVal(
				linitial(lfirst_node(CustomScan, lc)->custom_private));
	return NULL;
}

/* Call before the executor starts.  Only a leader's plan goes to a queue. */
void
sj_check_stamp(const QueryDesc *query)
{
	const char *found;

	if (query->dest == NULL || query->dest->mydest != DestTupleQueue)
		return;

	found = stamp_of(query->plannedstmt);
	if ((found == NULL || strcmp(found, stamp) != 0) &&
		sj_count_plan_nodes(query->plannedstmt, needs_stamp) > 0)
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg(
				 "this session must reconnect, because the pg_semijoin library has changed"),
			 found != NULL
				 ? errdetail(
					   "The session loaded version %s, and its parallel worker version %s.",
					   found, stamp)
				 : errdetail(
					   "The session loaded an earlier version, and its parallel worker version %s.",
					   stamp)));
}
