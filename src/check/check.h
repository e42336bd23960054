/*
 * check.h
 *		Is a finished plan as safe to run as the one that stock makes?
 */
#ifndef SJ_CHECK_CHECK_H
#define SJ_CHECK_CHECK_H

#include "nodes/plannodes.h"

#include "common/reasons.h"

/* A plan, and what the check has found out about it.  Begin with only stmt. */
typedef struct SjCheckedPlan
{
	const PlannedStmt *stmt;
	bool is_judged;
	SjVerdict verdict; /* on this plan alone, whatever it is compared with */

	/* Expressions.  An accepted plan may run only if none of them fails. */
	List *startup_values;
} SjCheckedPlan;

typedef struct SjCheckOptions
{
	bool is_rewritten;
	bool may_be_stopped; /* whoever runs it need not fetch all rows */
	bool is_cursor;		 /* a setting may change between two FETCHes */
} SjCheckOptions;

/* If not, it need not be compared, and stock's plan need not be made. */
extern bool sj_plan_is_risky(SjCheckedPlan *ours);

extern SjVerdict sj_check_plan(SjCheckedPlan *ours, SjCheckedPlan *stock,
							   SjCheckOptions how);

#endif /* SJ_CHECK_CHECK_H */
