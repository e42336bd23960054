/*
 * split_scan.h
 *		Moves a scan's qual and target list to our node above it.
 */
#ifndef SJ_PLANTREE_SPLIT_SCAN_H
#define SJ_PLANTREE_SPLIT_SCAN_H

#include "nodes/plannodes.h"

extern bool sj_can_split_scan(const PlannedStmt *stmt, Plan *scan,
							  List *output);
extern void sj_split_scan(const PlannedStmt *stmt, CustomScan *node);

#endif /* SJ_PLANTREE_SPLIT_SCAN_H */
