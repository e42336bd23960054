/*
 * row_bounds.h
 *		How wrong a relation's row estimate may be.
 */
#ifndef SJ_ANALYZE_ROW_BOUNDS_H
#define SJ_ANALYZE_ROW_BOUNDS_H

#include "nodes/pathnodes.h"

typedef struct SjRowBounds
{
	double estimated;
	double certain; /* holds even if the statistics are stale */
	double fewest;	/* these two hold if they are fresh */
	double most;
} SjRowBounds;

extern SjRowBounds sj_row_bounds(PlannerInfo *root, const RelOptInfo *rel);
extern double sj_fewest_rows(PlannerInfo *root, const RelOptInfo *rel);
extern SjRowBounds sj_rows_before_subplans(PlannerInfo *root,
										   const RelOptInfo *table, bool widen);

#endif /* SJ_ANALYZE_ROW_BOUNDS_H */
