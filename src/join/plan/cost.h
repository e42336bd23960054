/*
 * cost.h
 *		The cost of the join node.
 */
#ifndef SJ_JOIN_PLAN_COST_H
#define SJ_JOIN_PLAN_COST_H

#include "join/plan/path_node.h"

extern void sj_estimate_keys(SjCandidate *join);
extern Cost sj_cost_saved_by_filter(const SjCandidate *join, Path *right);
extern void sj_cost_path(SjPath *result, bool filtered);
extern double sj_stored_rows(const SjCandidate *join, SjSideId build);
extern bool sj_side_fits(const SjCandidate *join, SjSideId build, double rows);

#endif /* SJ_JOIN_PLAN_COST_H */
