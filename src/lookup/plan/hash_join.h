/*
 * hash_join.h
 *		A lookup on the outer side of a hash join that is rescanned.
 */
#ifndef SJ_LOOKUP_PLAN_HASH_JOIN_H
#define SJ_LOOKUP_PLAN_HASH_JOIN_H

#include "lookup/plan/site.h"

extern bool sj_attach_hash_lookup(const SjLookupSite *site, HashJoin *join);

#endif /* SJ_LOOKUP_PLAN_HASH_JOIN_H */
