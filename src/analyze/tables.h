/*
 * tables.h
 *		What the catalogs say about a table and its children.
 */
#ifndef SJ_ANALYZE_TABLES_H
#define SJ_ANALYZE_TABLES_H

#include "analyze/query_level.h"

extern RangeTblEntry *sj_level_table(const SjQueryLevel *level);
extern RangeTblEntry *sj_first_table(const SjQueryLevel *level, int rtindex);
extern bool sj_has_foreign_rows(const RangeTblEntry *rte);
extern bool sj_reads_foreign_rows(const SjQueryLevel *level, int rtindex);
extern bool sj_bound_holds(Oid table, Oid parent, Oid child);
extern bool sj_declared_not_null(const RangeTblEntry *rte, AttrNumber column);
extern List *sj_indexes_of(const RangeTblEntry *rte);

#endif /* SJ_ANALYZE_TABLES_H */
