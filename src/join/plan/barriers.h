/*
 * barriers.h
 *		Whether a join meets row security or a security-barrier view.
 */
#ifndef SJ_JOIN_PLAN_BARRIERS_H
#define SJ_JOIN_PLAN_BARRIERS_H

#include "join/plan/candidate.h"

extern bool sj_has_barrier(const SjCandidate *join, SjSideId side);
extern bool sj_may_be_behind_barrier(const SjCandidate *join);

#endif /* SJ_JOIN_PLAN_BARRIERS_H */
