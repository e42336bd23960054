/*
 * work.h
 *		How many rows a finished plan touches.
 */
#ifndef SJ_PLANNER_WORK_H
#define SJ_PLANNER_WORK_H

#include "nodes/plannodes.h"

#include "common/work_units.h"

extern SjAmount sj_plan_work(PlannedStmt *stmt);
extern double sj_expected_work(PlannedStmt *stmt, bool heed_limits);

#endif /* SJ_PLANNER_WORK_H */
