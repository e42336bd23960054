/*
 * limited_exists.h
 *		Index probes, not a hash table, for an EXISTS that a LIMIT cuts short.
 */
#ifndef SJ_LOOKUP_PLAN_LIMITED_EXISTS_H
#define SJ_LOOKUP_PLAN_LIMITED_EXISTS_H

#include "nodes/pathnodes.h"

extern void sj_prefer_probes_under_limit(PlannerInfo *root);

#endif /* SJ_LOOKUP_PLAN_LIMITED_EXISTS_H */
