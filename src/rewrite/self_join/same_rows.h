/*
 * same_rows.h
 *		Do two range table entries yield the same rows?
 */
#ifndef SJ_REWRITE_SELF_JOIN_SAME_ROWS_H
#define SJ_REWRITE_SELF_JOIN_SAME_ROWS_H

#include "nodes/parsenodes.h"

extern bool sj_same_rows(Query *query, int a, int b);
extern bool sj_same_column(const Query *query, int a, int b, AttrNumber column);
extern Node *sj_for_other_entry(Node *expr, int a, int b);

#endif /* SJ_REWRITE_SELF_JOIN_SAME_ROWS_H */
