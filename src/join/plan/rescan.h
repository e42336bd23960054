/*
 * rescan.h
 *		Tells each of our joins what it may keep from one run to the next.
 */
#ifndef SJ_JOIN_PLAN_RESCAN_H
#define SJ_JOIN_PLAN_RESCAN_H

#include "nodes/plannodes.h"

extern void sj_let_joins_keep_rows(PlannedStmt *stmt, const PlannedStmt *stock);

#endif /* SJ_JOIN_PLAN_RESCAN_H */
