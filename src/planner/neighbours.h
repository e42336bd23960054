/*
 * neighbours.h
 *		Detects other extensions that take part in planning a statement.
 */
#ifndef SJ_PLANNER_NEIGHBOURS_H
#define SJ_PLANNER_NEIGHBOURS_H

#include "nodes/plannodes.h"

extern bool sj_has_hints(const char *query_string);
extern bool sj_hints_go_by_query_id(void);
extern bool sj_planned_by_another(PlannedStmt *stmt);

#endif /* SJ_PLANNER_NEIGHBOURS_H */
