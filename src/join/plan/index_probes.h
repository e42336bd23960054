/*
 * index_probes.h
 *		Whether the node's scan may replace a nested loop's index probes.
 */
#ifndef SJ_JOIN_PLAN_INDEX_PROBES_H
#define SJ_JOIN_PLAN_INDEX_PROBES_H

#include "join/plan/candidate.h"

extern const Path *sj_probing_path(const SjCandidate *join, SjSideId probed);
extern bool sj_probes_may_win(const SjCandidate *join, SjSideId probed);
extern bool sj_stock_probes(const SjCandidate *join, SjSideId probed);

#endif /* SJ_JOIN_PLAN_INDEX_PROBES_H */
