/*
 * label.h
 *		Makes EXPLAIN say which rewrites applied.
 */
#ifndef SJ_PLANNER_LABEL_H
#define SJ_PLANNER_LABEL_H

#include "nodes/plannodes.h"

extern void sj_label_plan(PlannedStmt *stmt, List *rewrites);

#endif /* SJ_PLANNER_LABEL_H */
