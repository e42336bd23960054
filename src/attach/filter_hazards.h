/*
 * filter_hazards.h
 *		What makes it unsafe to skip rows in part of a finished plan.
 */
#ifndef SJ_ATTACH_FILTER_HAZARDS_H
#define SJ_ATTACH_FILTER_HAZARDS_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

extern PlannerInfo *sj_root_below(const PlannedStmt *stmt, Plan *plan);
extern bool sj_plan_has_effects(const PlannedStmt *stmt, PlannerInfo *root,
								Plan *plan, Bitmapset **harmless);
extern bool sj_plan_sees_hidden_rows(const PlannedStmt *stmt, Plan *plan);

#endif /* SJ_ATTACH_FILTER_HAZARDS_H */
