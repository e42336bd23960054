/*
 * pairs.h
 *		Finds the tables that are joined to themselves by more than equalities.
 */
#ifndef SJ_REWRITE_PAIRS_H
#define SJ_REWRITE_PAIRS_H

#include "rewrite/level.h"

extern List *sj_find_unequal_pairs(SjLevel *level);

#endif /* SJ_REWRITE_PAIRS_H */
