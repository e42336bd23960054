/*
 * check.h
 *		Is a finished plan as safe to run as the one that stock makes?
 */
#ifndef SJ_CHECK_CHECK_H
#define SJ_CHECK_CHECK_H

#include "nodes/plannodes.h"

#include "common/reasons.h"

typedef struct SjChecking
{
	bool is_rewritten;
	bool may_be_stopped; /* whoever runs it need not fetch all rows */
	bool is_cursor;		 /* a setting may change between two FETCHes */
} SjChecking;

/* Has it anything that can fail, a side effect, or a stable function? */
extern bool sj_plan_is_risky(const PlannedStmt *stmt);

/* If it is accepted, our plan may run only when none of the values fails. */
extern SjVerdict sj_check_plan(const PlannedStmt *ours,
							   const PlannedStmt *stock, SjChecking how,
							   List **values_to_try);

#endif /* SJ_CHECK_CHECK_H */
