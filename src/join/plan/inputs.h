/*
 * inputs.h
 *		Estimates of what an input path scans, and of what a key filter saves
 *		it.
 */
#ifndef SJ_JOIN_PLAN_INPUTS_H
#define SJ_JOIN_PLAN_INPUTS_H

#include "nodes/pathnodes.h"

#include "filter/plan/reach.h"

typedef struct SjScanSize
{
	double bytes;
	double rows;	   /* before any qual */
	double sequential; /* those of them that Seq Scans read */
} SjScanSize;

typedef struct SjFilterEstimate
{
	SjReach reach;
	Selectivity passing; /* the share of rows that it lets by */
} SjFilterEstimate;

extern SjScanSize sj_scan_size(Path *path);
extern Cost sj_filter_saving(PlannerInfo *root, Path *path, Expr *key,
							 SjFilterEstimate filter);
extern double sj_parallel_divisor(const Path *path);

#endif /* SJ_JOIN_PLAN_INPUTS_H */
