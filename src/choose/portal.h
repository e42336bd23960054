/*
 * portal.h
 *		A second plan, for when a client runs the statement in a named portal.
 */
#ifndef SJ_CHOOSE_PORTAL_H
#define SJ_CHOOSE_PORTAL_H

#include "executor/execdesc.h"
#include "nodes/extensible.h"

extern const CustomScanMethods sj_portal_plan_methods;

extern void sj_add_portal_plan(PlannedStmt *stmt, PlannedStmt *written);
extern void sj_choose_portal_plan(QueryDesc *query);

#endif /* SJ_CHOOSE_PORTAL_H */
