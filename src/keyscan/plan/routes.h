/*
 * routes.h
 *		Finds the ways in which keys could lead to the rows of a scan.
 */
#ifndef SJ_KEYSCAN_PLAN_ROUTES_H
#define SJ_KEYSCAN_PLAN_ROUTES_H

#include "common/reasons.h"
#include "nodes/keyscan.h"
#include "plantree/scan_notes.h"
#include "plantree/visits.h"

extern bool sj_keys_may_compute(Node *expr);
extern SjVerdict sj_find_key_routes(PlannedStmt *stmt, const SjVisit *visit,
									SjVerdict fetching, SjKeysSpec *spec);

#endif /* SJ_KEYSCAN_PLAN_ROUTES_H */
