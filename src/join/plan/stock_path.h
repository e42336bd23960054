/*
 * stock_path.h
 *		How the stock server would run a join, and how much of it.
 */
#ifndef SJ_JOIN_PLAN_STOCK_PATH_H
#define SJ_JOIN_PLAN_STOCK_PATH_H

#include "join/plan/candidate.h"

extern const Path *sj_stock_path(const SjCandidate *join, bool parallel);
extern bool sj_is_plain_nested_loop(const Path *path, const SjCandidate *join);
extern bool sj_is_last_join(const SjCandidate *join);
extern bool sj_may_stop_early(const SjCandidate *join, const Path *stock);
extern bool sj_is_rescanned_with_same_right(const SjCandidate *join);

#endif /* SJ_JOIN_PLAN_STOCK_PATH_H */
