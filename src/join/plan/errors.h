/*
 * errors.h
 *		Whether the node could raise an error that stock's join would not.
 */
#ifndef SJ_JOIN_PLAN_ERRORS_H
#define SJ_JOIN_PLAN_ERRORS_H

#include "join/plan/candidate.h"

extern bool sj_residual_fails_as_stock(const SjCandidate *join);
extern List *sj_functions_beyond_stock(const SjCandidate *join);

#endif /* SJ_JOIN_PLAN_ERRORS_H */
