/*
 * range_table.h
 *		Keeps a range table in step with its join tree.
 */
#ifndef SJ_REWRITE_BUILD_RANGE_TABLE_H
#define SJ_REWRITE_BUILD_RANGE_TABLE_H

#include "nodes/parsenodes.h"

extern RangeTblEntry *sj_make_vacant_entry(void);
extern JoinExpr *sj_add_left_join(Query *query, Node *item, int rtindex,
								  Node *on);
extern void sj_close_gaps(Query *query);
extern void sj_rebuild_from(Query *query);

#endif /* SJ_REWRITE_BUILD_RANGE_TABLE_H */
