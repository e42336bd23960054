/*
 * driver.h
 *		Plans a statement in its best variant.
 */
#ifndef SJ_PLANNER_DRIVER_H
#define SJ_PLANNER_DRIVER_H

#include "optimizer/planner.h"

extern PlannedStmt *sj_plan_best_variant(planner_hook_type next, Query *parse,
										 const char *query_string,
										 int cursor_options,
										 ParamListInfo params);

#endif /* SJ_PLANNER_DRIVER_H */
