/*
 * parallel.h
 *		Running one join in several processes.
 */
#ifndef SJ_EXEC_PARALLEL_H
#define SJ_EXEC_PARALLEL_H

#include "access/parallel.h"

#include "exec/node.h"

extern Size sj_team_estimate(CustomScanState *css, ParallelContext *pcxt);
extern void sj_team_create(CustomScanState *css, ParallelContext *pcxt,
						   void *coordinate);
extern void sj_team_recreate(CustomScanState *css, ParallelContext *pcxt,
							 void *coordinate);
extern void sj_team_attach(CustomScanState *css, shm_toc *toc,
						   void *coordinate);
extern void sj_team_shutdown(CustomScanState *css);

extern SjJoinState sj_team_start(SjNode *node);
extern void sj_team_reset(SjNode *node);
extern void sj_team_report(SjNode *node);
extern bool sj_team_counts_keys(const SjNode *node);

/* For a pass in which every participant holds all the left rows: */
extern bool sj_team_claim(SjNode *node, const SjLeftRow *row);
extern void sj_team_add_matches(SjNode *node, uint64 count);
extern uint64 sj_team_matches(const SjNode *node);
extern void sj_team_finish_matching(SjNode *node);

#endif /* SJ_EXEC_PARALLEL_H */
