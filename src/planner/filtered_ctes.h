/*
 * filtered_ctes.h
 *		Whether the copies of a shared CTE pay, going by the finished plan.
 */
#ifndef SJ_PLANNER_FILTERED_CTES_H
#define SJ_PLANNER_FILTERED_CTES_H

#include "nodes/plannodes.h"

extern bool sj_copies_are_filtered(PlannedStmt *stmt, List *ctes);

#endif /* SJ_PLANNER_FILTERED_CTES_H */
