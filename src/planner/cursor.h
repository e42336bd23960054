/*
 * cursor.h
 *		What a cursor can do only because of the shape of its plan.
 */
#ifndef SJ_PLANNER_CURSOR_H
#define SJ_PLANNER_CURSOR_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

extern bool sj_loses_current_row(const PlannedStmt *written,
								 const PlannedStmt *rewritten);
extern bool sj_cursor_loses_ability(const PlannedStmt *written,
									const PlannedStmt *rewritten,
									int cursor_options);

#endif /* SJ_PLANNER_CURSOR_H */
