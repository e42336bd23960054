/*
 * protection.h
 *		Does a filter keep rows from a condition that could fail on them?
 */
#ifndef SJ_ANALYZE_PROTECTION_H
#define SJ_ANALYZE_PROTECTION_H

#include "nodes/plannodes.h"

#include "analyze/query_level.h"

extern SjProtection sj_find_protection(SjQueryLevel *level,
									   const SjCondition *filter);
extern bool sj_sort_keys_can_fail(SjQueryLevel *level);
extern bool sj_fits_hashed_subplan(const Plan *plan);
extern bool sj_may_hash_subplan(const PlannedStmt *stmt);

#endif /* SJ_ANALYZE_PROTECTION_H */
