/*
 * optional_joins.h
 *		Takes out the left joins that are only tested, or not read at all.
 */
#ifndef SJ_REWRITE_BUILD_OPTIONAL_JOINS_H
#define SJ_REWRITE_BUILD_OPTIONAL_JOINS_H

#include "analyze/join_graph.h"
#include "rewrite/match.h"

typedef struct SjOptionalJoin
{
	SjNullableSet *set;
	SjCondition *condition; /* the OR that tests it, or NULL if nothing does */
	List *arms;				/* those that read it */
} SjOptionalJoin;

extern List *sj_find_optional_joins(const SjJoinGraph *graph,
									const Bitmapset *needed,
									SjVerdict *obstacle);
extern void sj_remove_optional_join(Query *query, const SjOptionalJoin *join,
									SjNeeds *needs);

#endif /* SJ_REWRITE_BUILD_OPTIONAL_JOINS_H */
