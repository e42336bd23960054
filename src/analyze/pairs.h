/*
 * pairs.h
 *		Finds the tables that are joined to themselves by more than equalities.
 */
#ifndef SJ_ANALYZE_PAIRS_H
#define SJ_ANALYZE_PAIRS_H

#include "analyze/query_level.h"

extern List *sj_find_unequal_pairs(SjQueryLevel *level);

#endif /* SJ_ANALYZE_PAIRS_H */
