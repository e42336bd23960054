/*
 * risks.h
 *		Where the node looks cheaper than stock's plan, but may be far slower.
 */
#ifndef SJ_JOIN_PLAN_RISKS_H
#define SJ_JOIN_PLAN_RISKS_H

#include "join/plan/path_node.h"

extern SjVerdict sj_risk_of_join(const SjCandidate *join);
extern SjVerdict sj_risk_of_path(const SjPath *path);
extern bool sj_may_count_on_filter(const SjCandidate *join);
extern bool sj_prefers_left(const SjCandidate *join);
extern bool sj_must_replace_loop(const SjPath *path);
extern bool sj_gains_little_in_parallel(const SjPath *path);

#endif /* SJ_JOIN_PLAN_RISKS_H */
