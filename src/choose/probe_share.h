/*
 * probe_share.h
 *		How much of a plan's cost is for repeated index probes.
 */
#ifndef SJ_CHOOSE_PROBE_SHARE_H
#define SJ_CHOOSE_PROBE_SHARE_H

#include "nodes/plannodes.h"

extern double sj_probe_share(PlannedStmt *stmt, bool (*is_probe)(Plan *plan));

#endif /* SJ_CHOOSE_PROBE_SHARE_H */
