/*
 * tables.h
 *		What the catalogs say about a table and its children.
 */
#ifndef SJ_REWRITE_TABLES_H
#define SJ_REWRITE_TABLES_H

#include "rewrite/level.h"

extern RangeTblEntry *sj_level_table(const SjLevel *level);
extern RangeTblEntry *sj_first_table(const SjLevel *level, int rtindex);
extern bool sj_reads_foreign_rows(const SjLevel *level, int rtindex);
extern bool sj_is_large_table(const RangeTblEntry *rte);
extern bool sj_is_nearly_unique(const RangeTblEntry *rte, AttrNumber column);
extern bool sj_declared_not_null(const RangeTblEntry *rte, AttrNumber column);

#endif /* SJ_REWRITE_TABLES_H */
