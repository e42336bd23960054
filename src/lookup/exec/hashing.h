/*
 * hashing.h
 *		Giving a SubPlan back the hash table that a lookup took the place of.
 */
#ifndef SJ_LOOKUP_EXEC_HASHING_H
#define SJ_LOOKUP_EXEC_HASHING_H

#include "lookup/exec/state.h"

extern void sj_prepare_hashing(SjLookup *lookup, SubPlanState *caller);
extern void sj_go_back_to_hashing(SjLookup *lookup);

#endif /* SJ_LOOKUP_EXEC_HASHING_H */
