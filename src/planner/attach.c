/*
 * attach.c
 *		Adds the run-time features to a finished plan.
 */
#include "postgres.h"

#include "filter/plan/attach.h"
#include "join/plan/rescan.h"
#include "keyscan/plan/attach.h"
#include "lookup/plan/attach.h"
#include "lookup/plan/looped_joins.h"
#include "planner/attach.h"

void
sj_attach(PlannedStmt *stmt, const PlannedStmt *stock, bool rewritten)
{
	sj_let_joins_keep_rows(stmt, stock);

	/* First, since nothing may come between a loop and its lookup. */
	sj_materialize_looped_joins(stmt, stock, rewritten);
	sj_attach_lookups(stmt, rewritten);
	sj_attach_filters(stmt);

	/* Last, since the others look for scans where the planner put them. */
	sj_attach_keys(stmt);
}
