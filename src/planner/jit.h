/*
 * jit.h
 *		Compiles no more of a plan than it will pay for when our nodes act.
 */
#ifndef SJ_PLANNER_JIT_H
#define SJ_PLANNER_JIT_H

#include "executor/execdesc.h"
#include "nodes/extensible.h"

extern const CustomScanMethods sj_jit_methods;

extern void sj_choose_jit(PlannedStmt *stmt, int stock_flags, uint64 query_id,
						  const char *query_string);
extern void sj_restore_jit(QueryDesc *query, int eflags);
extern void sj_watch_run_times(void);

#endif /* SJ_PLANNER_JIT_H */
