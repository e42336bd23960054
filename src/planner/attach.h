/*
 * attach.h
 *		Adds the run-time features to a finished plan.
 */
#ifndef SJ_PLANNER_ATTACH_H
#define SJ_PLANNER_ATTACH_H

#include "nodes/plannodes.h"

extern void sj_attach(PlannedStmt *stmt, const PlannedStmt *stock,
					  bool rewritten);

#endif /* SJ_PLANNER_ATTACH_H */
