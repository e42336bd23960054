/*
 * subplan_gain.h
 *		Is a join evidently better than the subquery as stock runs it?
 */
#ifndef SJ_REWRITE_SUBPLAN_GAIN_H
#define SJ_REWRITE_SUBPLAN_GAIN_H

#include "rewrite/match.h"

extern List *sj_scans_of(const PlannedStmt *stmt, Plan *plan,
						 const RangeTblEntry *table);
extern Plan *sj_largest_subplan_of(const PlannedStmt *stmt,
								   const RangeTblEntry *table);
extern SjVerdict sj_check_gain_over_hashing(const SjMatch *match,
											PlannedStmt *written,
											PlannedStmt *rewritten);

#endif /* SJ_REWRITE_SUBPLAN_GAIN_H */
