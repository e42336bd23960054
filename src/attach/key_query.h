/*
 * key_query.h
 *		Makes a query that lists keys, out of a condition with a subquery.
 */
#ifndef SJ_ATTACH_KEY_QUERY_H
#define SJ_ATTACH_KEY_QUERY_H

#include "nodes/plannodes.h"

#include "reasons.h"
#include "spec/keys.h"

/* "outer op inner" */
typedef struct SjCorrelation
{
	Var *outer;
	Oid opno;
	Oid collation;
	Expr *inner; /* reads only the subquery's own tables */
} SjCorrelation;

typedef struct SjKeyQuery
{
	Query *query;		/* returns the inner values of the correlations */
	List *correlations; /* SjCorrelation */
	bool exact;			/* the condition holds if some row passes them all */
} SjKeyQuery;

extern bool sj_is_plain_select(const Query *query);
extern bool sj_has_limit(const Query *query);

extern SubLink *sj_key_sublink(Node *condition);
extern bool sj_make_key_query(Node *condition, SjKeyQuery *result);
extern List *sj_correlated_columns(SubLink *sublink);
extern Query *sj_left_key_query(Query *level, const Var *key);

extern SjVerdict sj_make_key_source(PlannedStmt *stmt, Query *query,
									bool in_worker, int *param,
									SjKeySource *source);
extern int sj_add_exec_param(PlannedStmt *stmt, Oid type);

#endif /* SJ_ATTACH_KEY_QUERY_H */
