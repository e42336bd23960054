/*
 * policies.h
 *		Does row security hide some rows of a table that is being planned?
 */
#ifndef SJ_ANALYZE_POLICIES_H
#define SJ_ANALYZE_POLICIES_H

#include "nodes/pathnodes.h"

extern List *sj_clauses_below_level(const RelOptInfo *rel, Index level);
extern bool sj_rel_has_policy(const PlannerInfo *root, const RelOptInfo *rel);

#endif /* SJ_ANALYZE_POLICIES_H */
