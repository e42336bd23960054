/*
 * gates.h
 *		The settings that keep the plain build-left join to joins where it pays.
 */
#ifndef SJ_JOIN_PLAN_GATES_H
#define SJ_JOIN_PLAN_GATES_H

#include "join/plan/candidate.h"

extern bool sj_passes_gates(const SjCandidate *join);

#endif /* SJ_JOIN_PLAN_GATES_H */
