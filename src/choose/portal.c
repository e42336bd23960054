/*
 * portal.c
 *		A second plan, for when a client runs the statement in a named portal.
 *
 * A portal that the protocol's Bind message names can serve WHERE CURRENT OF,
 * if its plan is a plain scan.  The planner is not told of the portal, and a
 * cached plan may be bound to any.  So a rewritten plan that has lost the scan
 * carries the plan as written, in a subplan that never runs, and the choice is
 * made when the executor starts.
 */
#include "postgres.h"

#include "tcop/pquery.h"

#include "choose/portal.h"
#include "compat.h"

/* How the server names the portals that it makes for itself. */
#define INTERNAL_PORTAL "<unnamed portal "

static void
begin_carrier(CustomScanState *node, EState *estate, int flags)
{
}

static void
end_carrier(CustomScanState *node)
{
}

static Node *
create_carrier(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName =
												  "SemiJoinPortalPlan",
											  .BeginCustomScan = begin_carrier,
											  .EndCustomScan = end_carrier};
	CustomScanState *node = makeNode(CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

const CustomScanMethods sj_portal_plan_methods = {"SemiJoinPortalPlan",
												  create_carrier};

/* The plan cache locks the tables in a plan's range table, and no others. */
static void
lock_tables_of(PlannedStmt *stmt, const PlannedStmt *written)
{
	ListCell *lc;

	foreach (lc, written->rtable)
	{
		RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind != RTE_RELATION ||
			list_member_oid(stmt->relationOids, entry->relid))
			continue;

		entry = copyObject(entry);
		sj_require_no_privilege(entry);
		stmt->rtable = lappend(stmt->rtable, entry);
	}
}

void
sj_add_portal_plan(PlannedStmt *stmt, PlannedStmt *written)
{
	CustomScan *carrier = makeNode(CustomScan);

	carrier->methods = &sj_portal_plan_methods;
	carrier->custom_private = list_make1(written);
	stmt->subplans = lappend(stmt->subplans, carrier);

	/* The two plans go out of date together. */
	lock_tables_of(stmt, written);
	stmt->relationOids = list_concat(stmt->relationOids, written->relationOids);
	stmt->invalItems = list_concat(stmt->invalItems, written->invalItems);
	stmt->transientPlan |= written->transientPlan;
	stmt->dependsOnRole |= written->dependsOnRole;
}

static bool
runs_in_named_portal(const PlannedStmt *stmt)
{
	return ActivePortal != NULL && list_member_ptr(ActivePortal->stmts, stmt) &&
		   ActivePortal->name[0] != '\0' &&
		   strncmp(ActivePortal->name, INTERNAL_PORTAL,
				   strlen(INTERNAL_PORTAL)) != 0;
}

void
sj_choose_portal_plan(QueryDesc *query)
{
	const PlannedStmt *stmt = query->plannedstmt;
	const CustomScan *last =
		stmt->subplans != NIL ? llast(stmt->subplans) : NULL;

	if (last != NULL && IsA(last, CustomScan) &&
		last->methods == &sj_portal_plan_methods && runs_in_named_portal(stmt))
		query->plannedstmt = linitial(last->custom_private);
}
