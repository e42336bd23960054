/*
 * compat_plan.h
 *		Differences between server versions in costing paths.
 */
#ifndef SJ_COMPAT_PLAN_H
#define SJ_COMPAT_PLAN_H

#include "miscadmin.h"
#include "optimizer/cost.h"

/* The cost of sorting a path into its query's order. */
static inline void
sj_cost_sort(Path *sorted, PlannerInfo *root, const Path *input)
{
#if PG_VERSION_NUM < 180000
	cost_sort(sorted, root, root->query_pathkeys, input->total_cost,
			  input->rows, input->pathtarget->width, 0, work_mem,
			  root->limit_tuples);
#else
	cost_sort(sorted, root, root->query_pathkeys, input->disabled_nodes,
			  input->total_cost, input->rows, input->pathtarget->width, 0,
			  work_mem, root->limit_tuples);
#endif
}

/* From version 15, WHERE row_number <= 20 ends a window function's input. */
#if PG_VERSION_NUM < 150000
#define sj_has_run_condition(plan) false
#else
#define sj_has_run_condition(plan)                                             \
	(IsA(plan, WindowAgg) && ((const WindowAgg *) (plan))->runCondition != NIL)
#endif

/* Does an Append or MergeAppend leave out partitions at run time? */
#if PG_VERSION_NUM < 180000
#define sj_prunes_at_run_time(append) ((append)->part_prune_info != NULL)
#else
#define sj_prunes_at_run_time(append) ((append)->part_prune_index >= 0)
#endif

#endif /* SJ_COMPAT_PLAN_H */
