/*
 * fallback.h
 *		Runs stock's plan in place of ours, where ours does not suit the run.
 */
#ifndef SJ_PLANNER_FALLBACK_H
#define SJ_PLANNER_FALLBACK_H

#include "executor/execdesc.h"
#include "nodes/extensible.h"

extern const CustomScanMethods sj_fallback_methods;

extern List *sj_fallback_conditions(const PlannedStmt *ours,
									const PlannedStmt *stock, bool is_reshaped,
									List *startup_values, int cursor_options);
extern void sj_add_fallback(PlannedStmt *ours, PlannedStmt *stock,
							List *conditions);
extern int sj_fall_back_if_needed(QueryDesc *query, int flags);

#endif /* SJ_PLANNER_FALLBACK_H */
