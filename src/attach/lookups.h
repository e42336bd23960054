/*
 * lookups.h
 *		Adds lookups and result caches to a finished plan.
 */
#ifndef SJ_ATTACH_LOOKUPS_H
#define SJ_ATTACH_LOOKUPS_H

#include "nodes/plannodes.h"

extern void sj_attach_lookups(PlannedStmt *stmt, bool rewritten);

#endif /* SJ_ATTACH_LOOKUPS_H */
