/*
 * key_join.h
 *		Builds a test for existence as LEFT JOIN ... IS [NOT] NULL.
 */
#ifndef SJ_REWRITE_BUILD_KEY_JOIN_H
#define SJ_REWRITE_BUILD_KEY_JOIN_H

#include "nodes/parsenodes.h"

extern ListCell *sj_from_item_of(const Query *query, Node *expr);
extern Node *sj_add_key_join(Query *query, Query *subquery, OpExpr *key,
							 int inner_side);

#endif /* SJ_REWRITE_BUILD_KEY_JOIN_H */
