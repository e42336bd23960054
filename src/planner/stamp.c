/*
 * stamp.c
 *		Keeps a parallel worker from running a plan that another build made.
 *
 * A session keeps the library that it loaded, but its parallel workers load the
 * file as it is now.  Another build may lay out a node, or its shared memory,
 * in another way.  So a parallel plan with a node of ours carries the version
 * and a checksum of src/, which mk/pgxs.mk computes.
 */
#include "postgres.h"

#include "nodes/registry.h"
#include "planner/carrier.h"
#include "planner/stamp.h"
#include "plantree/walk.h"

static const char stamp[] = SJ_VERSION " from sources " SJ_SOURCES_CHECKSUM;

const CustomScanMethods sj_stamp_methods = {SJ_STAMP_NAME, sj_create_carrier};

static bool
has_our_node(const PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
		if (sj_is_our_node(lfirst(lc)))
			return true;
	return false;
}

/* Call once a plan has all of its nodes. */
void
sj_stamp_plan(PlannedStmt *stmt)
{
	if (stmt->parallelModeNeeded && has_our_node(stmt))
		sj_add_carrier(stmt, &sj_stamp_methods,
					   list_make1(makeString(pstrdup(stamp))))
			->parallel_safe = true;
}

/* Call before the executor starts.  Only a worker sends rows to a queue. */
void
sj_check_stamp(const QueryDesc *query)
{
	List *data;
	const char *found;

	if (query->dest == NULL || query->dest->mydest != DestTupleQueue)
		return;

	data = sj_carried_data(query->plannedstmt, &sj_stamp_methods);
	found = data != NIL ? strVal(linitial(data)) : NULL;
	if (found != NULL ? strcmp(found, stamp) != 0
					  : has_our_node(query->plannedstmt))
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
