/*
 * compare.h
 *		Which of two finished plans is the better?
 */
#ifndef SJ_PLANNER_COMPARE_H
#define SJ_PLANNER_COMPARE_H

#include "nodes/plannodes.h"

extern Cost sj_statement_cost(const PlannedStmt *stmt, int cursor_options);
extern bool sj_is_clearly_cheaper(PlannedStmt *challenger, PlannedStmt *holder,
								  int cursor_options);

#endif /* SJ_PLANNER_COMPARE_H */
