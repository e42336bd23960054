/*
 * subquery_join.h
 *		What the rewrites share that turn a subquery into a semi or anti join.
 */
#ifndef SJ_REWRITE_BUILD_SUBQUERY_JOIN_H
#define SJ_REWRITE_BUILD_SUBQUERY_JOIN_H

#include "rewrite/match.h"

/* A condition that is to become [NOT] EXISTS. */
typedef struct SjSubqueryJoin
{
	SjMatch match;
	SjCondition *condition; /* NULL if the subquery is only a part of one */
	SjQueryLevel *subquery;
	bool anti;
	bool correlated;
	bool rescanned; /* the level around it may run many times */
	bool wrapped;	/* it goes into the FROM clause of a new subquery */
} SjSubqueryJoin;

extern bool sj_only_filters_rows(const Query *query);
extern bool sj_planner_simplifies_exists(const Query *query);
extern bool sj_order_is_needless(const SjQueryLevel *subquery);

extern void sj_init_subquery_join(SjSubqueryJoin *join, SjCondition *condition,
								  SjQueryLevel *subquery, bool anti);
extern SjVerdict sj_check_subquery_join(SjSubqueryJoin *join);

extern void sj_drop_order(Query *query);
extern void sj_gather_correlation(SjQueryLevel *subquery);
extern Node *sj_make_subquery_join(const SjSubqueryJoin *join, List *conjuncts);

#endif /* SJ_REWRITE_BUILD_SUBQUERY_JOIN_H */
