/*
 * skew.h
 *		How far the most common key of a join exceeds the average one.
 */
#ifndef SJ_ANALYZE_SKEW_H
#define SJ_ANALYZE_SKEW_H

#include "analyze/query_level.h"

extern double sj_extra_pairs(SjQueryLevel *level, const Bitmapset *kept,
							 const Bitmapset *tested);

#endif /* SJ_ANALYZE_SKEW_H */
