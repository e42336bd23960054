/*
 * duplicates.h
 *		Does it matter how often a level's joins yield each row?
 */
#ifndef SJ_ANALYZE_DUPLICATES_H
#define SJ_ANALYZE_DUPLICATES_H

#include "analyze/query_level.h"

extern SjVerdict sj_check_duplicates(SjQueryLevel *level);

#endif /* SJ_ANALYZE_DUPLICATES_H */
