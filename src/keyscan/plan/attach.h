/*
 * attach.h
 *		Lets a few keys take the place of a scan, in a finished plan.
 */
#ifndef SJ_KEYSCAN_PLAN_ATTACH_H
#define SJ_KEYSCAN_PLAN_ATTACH_H

#include "nodes/plannodes.h"

extern void sj_attach_keys(PlannedStmt *stmt);

#endif /* SJ_KEYSCAN_PLAN_ATTACH_H */
