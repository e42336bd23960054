/*
 * build.h
 *		Pieces for building a rewritten query.
 */
#ifndef SJ_REWRITE_BUILD_H
#define SJ_REWRITE_BUILD_H

#include "nodes/parsenodes.h"

extern Query *sj_make_select(void);
extern int sj_add_from(Query *query, RangeTblEntry *rte);
extern RangeTblEntry *sj_make_subquery_rte(Query *subquery, const char *name);
extern RangeTblEntry *sj_make_placeholder(void);
extern Node *sj_make_not_null(const Var *var);
extern Node *sj_make_exists(Query *subquery);

extern RangeTblEntry *sj_take_table(Query *from, int rtindex, Query *to);
extern void sj_finish_move(Query *subquery, const Query *parent,
						   const int *new_indexes);
extern Query *sj_move_to_subquery(Query *parent, const Bitmapset *tables,
								  List *conditions);

#endif /* SJ_REWRITE_BUILD_H */
