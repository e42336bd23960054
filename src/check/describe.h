/*
 * describe.h
 *		Describes each node of a finished plan, from the scans up.
 */
#ifndef SJ_CHECK_DESCRIBE_H
#define SJ_CHECK_DESCRIBE_H

#include "check/sites.h"

/*
 * Returns the SjCheckNodes that run without being called: the main plan's top,
 * one for the initial pruning, and the top of each CTE that writes.
 */
extern List *sj_describe_plan(const PlannedStmt *stmt,
							  SjFingerprints *numbering, List **startup_values);

#endif /* SJ_CHECK_DESCRIBE_H */
