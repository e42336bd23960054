/*
 * carrier.h
 *		Attaches data to a PlannedStmt, which has no field for extensions.
 */
#ifndef SJ_PLANNER_CARRIER_H
#define SJ_PLANNER_CARRIER_H

#include "nodes/extensible.h"

/* Each kind of data has its own CustomScanMethods, with this function. */
extern Node *sj_create_carrier(CustomScan *plan);

extern Plan *sj_add_carrier(PlannedStmt *stmt, const CustomScanMethods *kind,
							List *data);
extern List *sj_carried_data(const PlannedStmt *stmt,
							 const CustomScanMethods *kind);

#endif /* SJ_PLANNER_CARRIER_H */
