/*
 * same_rows.h
 *		Do two range table entries yield the same rows?
 */
#ifndef SJ_ANALYZE_SAME_ROWS_H
#define SJ_ANALYZE_SAME_ROWS_H

#include "nodes/parsenodes.h"

extern bool sj_same_rows(Query *query, int a, int b);
extern bool sj_same_column(const Query *query, int a, int b, AttrNumber column);
extern bool sj_same_expr(Node *of_a, Node *of_b, int a, int b);

#endif /* SJ_ANALYZE_SAME_ROWS_H */
