/*
 * shield.h
 *		Does a filter keep rows from a condition that could fail on them?
 */
#ifndef SJ_REWRITE_SHIELD_H
#define SJ_REWRITE_SHIELD_H

#include "nodes/plannodes.h"

#include "rewrite/level.h"

extern SjShield sj_find_shield(SjLevel *level, const SjCondition *filter);
extern bool sj_fits_hashed_subplan(const Plan *plan);
extern bool sj_may_hash_subplan(const PlannedStmt *stmt);

#endif /* SJ_REWRITE_SHIELD_H */
