/*
 * from_list.h
 *		Takes tables out of a FROM clause.
 */
#ifndef SJ_REWRITE_BUILD_FROM_LIST_H
#define SJ_REWRITE_BUILD_FROM_LIST_H

#include "analyze/join_graph.h"

extern void sj_drop_table(Query *query, int rtindex);
extern void sj_drop_entry(Query *query, int rtindex);
extern Query *sj_move_to_subquery(Query *parent, const Bitmapset *tables,
								  List *conditions);
extern Node *sj_move_to_exists(Query *parent, const Bitmapset *tables,
							   List *conditions);
extern Node *sj_move_sides_to_exists(Query *parent, const SjNullableSet *set,
									 List *conditions);

#endif /* SJ_REWRITE_BUILD_FROM_LIST_H */
