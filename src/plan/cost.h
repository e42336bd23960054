/*
 * cost.h
 *		The cost of the join node.
 */
#ifndef SJ_PLAN_COST_H
#define SJ_PLAN_COST_H

#include "plan/path.h"

extern void sj_estimate_keys(SjCandidate *join);
extern Cost sj_cost_saved_by_filter(const SjCandidate *join, Path *right);
extern void sj_cost_path(SjPath *result, bool filtered);
extern bool sj_left_is_slight(const SjCandidate *join);
extern bool sj_gains_little_in_parallel(const SjPath *path);
extern void sj_undercut_nested_loops(SjPath *path);

#endif /* SJ_PLAN_COST_H */
