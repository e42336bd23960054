/*
 * permissions.h
 *		Checks a plan's privileges as EXPLAIN does, without an executor.
 */
#ifndef SJ_SQL_FUNCTIONS_PERMISSIONS_H
#define SJ_SQL_FUNCTIONS_PERMISSIONS_H

#include "nodes/plannodes.h"

extern void sj_check_plan_privileges(PlannedStmt *stmt);

#endif /* SJ_SQL_FUNCTIONS_PERMISSIONS_H */
