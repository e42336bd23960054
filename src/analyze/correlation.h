/*
 * correlation.h
 *		Where a subquery reads the query level around it.
 */
#ifndef SJ_ANALYZE_CORRELATION_H
#define SJ_ANALYZE_CORRELATION_H

#include "analyze/query_level.h"

extern bool sj_is_correlated(SjQueryLevel *level);
extern bool sj_is_correlated_in_on(const SjQueryLevel *subquery);
extern bool sj_is_correlated_in_from(const SjQueryLevel *subquery);
extern List *sj_correlations(const SjQueryLevel *subquery);
extern int sj_outer_operand(const Node *condition);
extern bool sj_may_be_rescanned(SjQueryLevel *level);

#endif /* SJ_ANALYZE_CORRELATION_H */
