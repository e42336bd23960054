/*
 * ahead.h
 *		May one side of a join be read ahead, for the sake of its keys?
 */
#ifndef SJ_FILTER_PLAN_AHEAD_H
#define SJ_FILTER_PLAN_AHEAD_H

#include "filter/plan/request.h"

extern bool sj_may_start_early(const PlannedStmt *stmt, Plan *side);
extern bool sj_may_read_outer_side_ahead(SjRouteRequest *request);
extern bool sj_may_read_inner_side_ahead(SjRouteRequest *request);

#endif /* SJ_FILTER_PLAN_AHEAD_H */
