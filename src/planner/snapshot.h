/*
 * snapshot.h
 *		Do a plan's unique keys hold for the rows that a snapshot sees?
 */
#ifndef SJ_PLANNER_SNAPSHOT_H
#define SJ_PLANNER_SNAPSHOT_H

#include "executor/execdesc.h"

extern List *sj_find_unique_keys(const PlannedStmt *stmt);
extern bool sj_unique_keys_hold(List *keys, const QueryDesc *query);

#endif /* SJ_PLANNER_SNAPSHOT_H */
