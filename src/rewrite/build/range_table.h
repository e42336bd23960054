/*
 * range_table.h
 *		Closes the gaps that tables leave in a query.
 */
#ifndef SJ_REWRITE_BUILD_RANGE_TABLE_H
#define SJ_REWRITE_BUILD_RANGE_TABLE_H

#include "nodes/parsenodes.h"

extern RangeTblEntry *sj_make_placeholder(void);
extern void sj_describe_join(const Query *query, JoinExpr *join);
extern void sj_remove_placeholders(Query *query);
extern void sj_rebuild_from(Query *query);

#endif /* SJ_REWRITE_BUILD_RANGE_TABLE_H */
