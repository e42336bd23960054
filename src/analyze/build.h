/*
 * build.h
 *		Pieces for building a rewritten query.
 */
#ifndef SJ_ANALYZE_BUILD_H
#define SJ_ANALYZE_BUILD_H

#include "nodes/parsenodes.h"

extern Query *sj_make_select(void);
extern int sj_add_from(Query *query, RangeTblEntry *rte);
extern RangeTblEntry *sj_make_subquery_rte(Query *subquery, const char *name);
extern Node *sj_make_not_null(const Var *var);
extern Node *sj_make_exists(Query *subquery);
extern Node *sj_make_null(const Node *like);

#endif /* SJ_ANALYZE_BUILD_H */
