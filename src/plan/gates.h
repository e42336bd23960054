/*
 * gates.h
 *		Reasons to leave a join alone that its cost does not show.
 */
#ifndef SJ_PLAN_GATES_H
#define SJ_PLAN_GATES_H

#include "plan/candidate.h"

extern bool sj_passes_gates(const SjCandidate *join);
extern bool sj_index_is_faster(const SjCandidate *join);
extern bool sj_stock_uses_index(const SjCandidate *join);
extern bool sj_stock_reuses_right(const SjCandidate *join);

#endif /* SJ_PLAN_GATES_H */
