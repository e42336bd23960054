/*
 * left_anti_join.h
 *		Builds an anti join as LEFT JOIN ... IS NULL.
 */
#ifndef SJ_REWRITE_LEFT_ANTI_JOIN_H
#define SJ_REWRITE_LEFT_ANTI_JOIN_H

#include "nodes/parsenodes.h"

extern ListCell *sj_from_item_of(const Query *query, Node *expr);
extern Node *sj_add_left_anti_join(Query *query, Query *subquery, OpExpr *key,
								   int inner_side);

#endif /* SJ_REWRITE_LEFT_ANTI_JOIN_H */
