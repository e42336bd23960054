/*
 * stamp.h
 *		Keeps a parallel worker from running a plan that another build made.
 */
#ifndef SJ_PLANNER_STAMP_H
#define SJ_PLANNER_STAMP_H

#include "executor/execdesc.h"
#include "nodes/extensible.h"

extern const CustomScanMethods sj_stamp_methods;

extern void sj_stamp_plan(PlannedStmt *stmt);
extern void sj_check_stamp(const QueryDesc *query);

#endif /* SJ_PLANNER_STAMP_H */
