/*
 * hazards.h
 *		Finding what makes it unsafe to skip rows or to read them out of turn.
 */
#ifndef SJ_PLAN_HAZARDS_H
#define SJ_PLAN_HAZARDS_H

#include "plan/candidate.h"

extern bool sj_has_side_effects(const SjCandidate *join);
extern bool sj_has_barrier(const SjCandidate *join, SjSideId side);
extern bool sj_may_be_behind_barrier(const SjCandidate *join);

#endif /* SJ_PLAN_HAZARDS_H */
