/*
 * routes.h
 *		Finds the ways in which keys could lead to the rows of a scan.
 */
#ifndef SJ_KEYSCAN_PLAN_ROUTES_H
#define SJ_KEYSCAN_PLAN_ROUTES_H

#include "common/reasons.h"
#include "plantree/scan_notes.h"

/*
 * Returns a list of routes.  If it is empty the verdict says why, or is
 * SJ_ACCEPT where no subquery could have supplied keys.
 */
extern List *sj_find_key_routes(PlannedStmt *stmt, Scan *scan,
								const SjScanNote *note, SjVerdict *verdict);

extern bool sj_keys_may_compute(Node *expr);

#endif /* SJ_KEYSCAN_PLAN_ROUTES_H */
