/*
 * exclusive.h
 *		Keeping all other paths out of a join that the node must run.
 */
#ifndef SJ_JOIN_PLAN_EXCLUSIVE_H
#define SJ_JOIN_PLAN_EXCLUSIVE_H

#include "join/plan/path_node.h"

extern void sj_add_exclusive_path(SjPath *path);
extern void sj_keep_only_exclusive_paths(PlannerInfo *root,
										 RelOptInfo *joinrel);

#endif /* SJ_JOIN_PLAN_EXCLUSIVE_H */
