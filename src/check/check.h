/*
 * check.h
 *		Is a finished plan as safe to run as the one that stock makes?
 */
#ifndef SJ_CHECK_CHECK_H
#define SJ_CHECK_CHECK_H

#include "nodes/plannodes.h"

#include "reasons.h"

/* Has it anything that can fail, or a side effect? */
extern bool sj_plan_is_risky(const PlannedStmt *stmt);

extern SjVerdict sj_check_plan(const PlannedStmt *ours,
							   const PlannedStmt *stock, bool is_rewritten,
							   bool may_be_stopped);

#endif /* SJ_CHECK_CHECK_H */
