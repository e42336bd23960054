/*
 * route.h
 *		Following a key column down a finished plan, to where it can be tested.
 */
#ifndef SJ_FILTER_PLAN_ROUTE_H
#define SJ_FILTER_PLAN_ROUTE_H

#include "nodes/plannodes.h"

#include "common/reasons.h"
#include "filter/plan/request.h"

extern SjVerdict sj_route_filter(const SjRouteRequest *request, Plan *input,
								 AttrNumber column, SjFilterSpec *filter);
extern CustomScan *
sj_insert_filter_node(PlannedStmt *stmt, const Plan *parent, Plan **child,
					  const struct CustomScanMethods *methods);
extern Var *sj_equal_column(const SjRouteRequest *request, List *clauses,
							const Var *var);

#endif /* SJ_FILTER_PLAN_ROUTE_H */
