/*
 * recheck.h
 *		Finds the join that stands for a USING or FROM list of a write.
 */
#ifndef SJ_JOIN_PLAN_RECHECK_H
#define SJ_JOIN_PLAN_RECHECK_H

#include "join/plan/candidate.h"

extern bool sj_flag_recheck(SjCandidate *join);
extern bool sj_recheck_may_read_again(Plan *plan);

#endif /* SJ_JOIN_PLAN_RECHECK_H */
