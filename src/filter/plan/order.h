/*
 * order.h
 *		May a filter change the order of a node's rows?
 */
#ifndef SJ_FILTER_PLAN_ORDER_H
#define SJ_FILTER_PLAN_ORDER_H

#include "plantree/visits.h"

/* These two set the flag if a yes needs the statement to run to its end. */
extern bool sj_count_on_end(const SjVisit *visit, bool *needs_all_rows);
extern bool sj_order_is_free(const PlannedStmt *stmt, const SjVisit *visit,
							 bool *needs_all_rows);

extern bool sj_can_fail_before_match(const PlannedStmt *stmt, const Plan *plan,
									 const Plan *input);

#endif /* SJ_FILTER_PLAN_ORDER_H */
