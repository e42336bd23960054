/*
 * inputs.h
 *		Looking inside the path of one side.
 */
#ifndef SJ_PLAN_INPUTS_H
#define SJ_PLAN_INPUTS_H

#include "nodes/pathnodes.h"

typedef struct SjScanSize
{
	double bytes;
	double rows; /* before any qual */
} SjScanSize;

extern SjScanSize sj_scan_size(Path *path);
extern Cost sj_filter_saving(PlannerInfo *root, Path *path, Expr *key,
							 Selectivity passing);
extern double sj_parallel_divisor(const Path *path);

#endif /* SJ_PLAN_INPUTS_H */
