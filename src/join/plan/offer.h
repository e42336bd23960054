/*
 * offer.h
 *		Offering the join node to the planner.
 */
#ifndef SJ_JOIN_PLAN_OFFER_H
#define SJ_JOIN_PLAN_OFFER_H

#include "nodes/pathnodes.h"

extern void sj_offer_paths(PlannerInfo *root, RelOptInfo *joinrel,
						   RelOptInfo *left, RelOptInfo *right,
						   JoinType jointype, JoinPathExtraData *extra);

#endif /* SJ_JOIN_PLAN_OFFER_H */
