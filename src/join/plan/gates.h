/*
 * gates.h
 *		The thresholds among the settings that a plain build-left join must
 *		pass.
 */
#ifndef SJ_JOIN_PLAN_GATES_H
#define SJ_JOIN_PLAN_GATES_H

#include "join/plan/candidate.h"

extern bool sj_passes_gates(const SjCandidate *join);

#endif /* SJ_JOIN_PLAN_GATES_H */
