/*
 * hash_lookup.h
 *		A lookup on the outer side of a hash join that is rerun.
 */
#ifndef SJ_ATTACH_HASH_LOOKUP_H
#define SJ_ATTACH_HASH_LOOKUP_H

#include "attach/rerun.h"

extern bool sj_attach_hash_lookup(const SjRerun *rerun, HashJoin *join);

#endif /* SJ_ATTACH_HASH_LOOKUP_H */
