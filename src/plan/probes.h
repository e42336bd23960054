/*
 * probes.h
 *		When a scan may take the place of index probes.
 */
#ifndef SJ_PLAN_PROBES_H
#define SJ_PLAN_PROBES_H

#include "plan/candidate.h"

/* The promised bounds on our time over stock's, by how good the estimates are.
 */
#define SJ_LOSS_IF_RIGHT 1.1
#define SJ_LOSS_IF_WRONG 2.0

/* How many probes a plan makes, and what else it has to read. */
typedef struct SjProbes
{
	double estimated;
	double fewest;	   /* if the estimate is wrong */
	double other_rows; /* that it scans however few the probes are */
} SjProbes;

extern bool sj_scan_may_replace_probes(double scanned_rows, SjProbes probes);

extern const Path *sj_probing_path(const SjCandidate *join, SjSideId probed);
extern bool sj_probes_may_win(const SjCandidate *join, SjSideId probed);
extern bool sj_stock_probes(const SjCandidate *join, SjSideId probed);

#endif /* SJ_PLAN_PROBES_H */
