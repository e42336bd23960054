/*
 * portal.h
 *		The plan as written, for the runs that ours does not suit.
 */
#ifndef SJ_PLANNER_PORTAL_H
#define SJ_PLANNER_PORTAL_H

#include "executor/execdesc.h"
#include "nodes/extensible.h"

extern const CustomScanMethods sj_portal_plan_methods;

extern List *sj_find_unsuited_runs(const PlannedStmt *stmt,
								   const PlannedStmt *written, bool is_reshaped,
								   List *values_to_try, int cursor_options);
extern void sj_add_portal_plan(PlannedStmt *stmt, PlannedStmt *written,
							   List *unsuited);
extern int sj_choose_portal_plan(QueryDesc *query, int flags);

#endif /* SJ_PLANNER_PORTAL_H */
