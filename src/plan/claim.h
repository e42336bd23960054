/*
 * claim.h
 *		Keeping all other paths out of a join that the node must run.
 */
#ifndef SJ_PLAN_CLAIM_H
#define SJ_PLAN_CLAIM_H

#include "plan/path.h"

extern void sj_claim(SjPath *path);
extern void sj_enforce_claim(PlannerInfo *root, RelOptInfo *joinrel);

#endif /* SJ_PLAN_CLAIM_H */
