/*
 * attach.h
 *		Adds lookups and result caches to a finished plan.
 */
#ifndef SJ_LOOKUP_PLAN_ATTACH_H
#define SJ_LOOKUP_PLAN_ATTACH_H

#include "nodes/plannodes.h"

extern void sj_attach_lookups(PlannedStmt *stmt, bool rewritten);

#endif /* SJ_LOOKUP_PLAN_ATTACH_H */
