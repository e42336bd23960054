/*
 * pairs.h
 *		Finds the tables that are joined to themselves by more than equalities.
 */
#ifndef SJ_REWRITE_SELF_JOIN_PAIRS_H
#define SJ_REWRITE_SELF_JOIN_PAIRS_H

#include "analyze/query_level.h"

extern List *sj_find_unequal_pairs(SjQueryLevel *level);

#endif /* SJ_REWRITE_SELF_JOIN_PAIRS_H */
