/*
 * residual.h
 *		May the node evaluate a join's condition in its own order?
 */
#ifndef SJ_JOIN_PLAN_RESIDUAL_H
#define SJ_JOIN_PLAN_RESIDUAL_H

#include "join/plan/candidate.h"

extern bool sj_residual_fails_as_stock(const SjCandidate *join);
extern List *sj_functions_beyond_stock(const SjCandidate *join);

#endif /* SJ_JOIN_PLAN_RESIDUAL_H */
