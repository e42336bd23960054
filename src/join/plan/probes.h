/*
 * probes.h
 *		When a scan may take the place of index probes.
 */
#ifndef SJ_JOIN_PLAN_PROBES_H
#define SJ_JOIN_PLAN_PROBES_H

#include "join/plan/candidate.h"

extern const Path *sj_probing_path(const SjCandidate *join, SjSideId probed);
extern bool sj_probes_may_win(const SjCandidate *join, SjSideId probed);
extern bool sj_stock_probes(const SjCandidate *join, SjSideId probed);

#endif /* SJ_JOIN_PLAN_PROBES_H */
