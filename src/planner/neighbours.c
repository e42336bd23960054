/*
 * neighbours.c
 *		Detects other extensions that take part in planning a statement.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "nodes/registry.h"
#include "planner/neighbours.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

static bool
is_on(const char *setting)
{
	const char *value = GetConfigOption(setting, true, false);

	return value != NULL && strcmp(value, "on") == 0;
}

/* pg_hint_plan reads hints from a comment. */
bool
sj_has_hints(const char *query_string)
{
	return query_string != NULL && is_on("pg_hint_plan.enable_hint") &&
		   strstr(query_string, "/*+") != NULL;
}

/* With a hint table, pg_hint_plan needs the queryId of each Query it plans. */
bool
sj_hints_go_by_query_id(void)
{
	return is_on("pg_hint_plan.enable_hint_table");
}

/*
 * Does the plan have another extension's node that is more than a way to scan
 * a table?  Citus, for one, puts a node in the place of the whole query.  It
 * plans only some shapes of query, so a rewritten one could be an error.
 */
bool
sj_planned_by_another(PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, sj_plan_nodes(stmt))
	{
		Plan *plan = lfirst(lc);

		if (IsA(plan, CustomScan) && !sj_is_our_node(plan) &&
			sj_scan_note(stmt, ((Scan *) plan)->scanrelid) == NULL)
			return true;
	}
	return false;
}
