/*
 * create.h
 *		From the chosen path to the plan node.
 */
#ifndef SJ_JOIN_PLAN_CREATE_H
#define SJ_JOIN_PLAN_CREATE_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

extern Plan *sj_create_plan(PlannerInfo *root, RelOptInfo *rel,
							CustomPath *custom, List *tlist, List *clauses,
							List *children);

#endif /* SJ_JOIN_PLAN_CREATE_H */
