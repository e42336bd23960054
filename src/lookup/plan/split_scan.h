/*
 * split_scan.h
 *		Moves a scan's qual and target list to the Lookup above it.
 */
#ifndef SJ_LOOKUP_PLAN_SPLIT_SCAN_H
#define SJ_LOOKUP_PLAN_SPLIT_SCAN_H

#include "nodes/plannodes.h"

extern bool sj_can_split_scan(const PlannedStmt *stmt, Plan *scan);
extern void sj_split_scan(const PlannedStmt *stmt, CustomScan *lookup);

#endif /* SJ_LOOKUP_PLAN_SPLIT_SCAN_H */
