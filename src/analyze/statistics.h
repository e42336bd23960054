/*
 * statistics.h
 *		What ANALYZE has measured of a table and its columns.
 */
#ifndef SJ_ANALYZE_STATISTICS_H
#define SJ_ANALYZE_STATISTICS_H

#include "analyze/query_level.h"

extern double sj_extra_pairs(SjQueryLevel *level, const Bitmapset *kept,
							 const Bitmapset *tested);
extern double sj_table_rows(const RangeTblEntry *rte);
extern bool sj_is_nearly_unique(const RangeTblEntry *rte, AttrNumber column);

#endif /* SJ_ANALYZE_STATISTICS_H */
