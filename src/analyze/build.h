/*
 * build.h
 *		Makes the nodes that a rewritten Query is put together from.
 */
#ifndef SJ_ANALYZE_BUILD_H
#define SJ_ANALYZE_BUILD_H

#include "nodes/parsenodes.h"

extern Query *sj_make_select(void);
extern Query *sj_select_from_subquery(Query *subquery, const char *name,
									  List *conjuncts);
extern RangeTblEntry *sj_make_subquery_rte(Query *subquery, const char *name);
extern Node *sj_make_null(const Node *like);
extern Node *sj_make_not_null(void *value);
extern Node *sj_make_boolean_test(Node *arg, BoolTestType type);
extern Node *sj_make_exists(Query *subquery, bool negated);
extern Node *sj_make_param(ParamKind kind, int id, const Node *value);
extern Node *sj_make_comparison(Oid opno, void *left, void *right,
								Oid collation);
extern Node *sj_make_clause(List *conjuncts);
extern Expr *sj_make_bigint(int64 value);
extern Expr *sj_relabel(Node *value, Oid type);

#endif /* SJ_ANALYZE_BUILD_H */
