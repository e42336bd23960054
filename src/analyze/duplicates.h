/*
 * duplicates.h
 *		Does it matter how often a level's joins yield each row?
 */
#ifndef SJ_ANALYZE_DUPLICATES_H
#define SJ_ANALYZE_DUPLICATES_H

#include "analyze/query_level.h"

extern List *sj_aggregates_of(const Query *query);
extern bool sj_has_aggregates(const Query *query);
extern bool sj_counts_rows(const Query *query);
extern SjVerdict sj_check_duplicates(SjQueryLevel *level);

#endif /* SJ_ANALYZE_DUPLICATES_H */
