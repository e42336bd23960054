/*
 * compat_lookups.h
 *		Version differences that lookups meet.
 */
#ifndef SJ_COMPAT_LOOKUPS_H
#define SJ_COMPAT_LOOKUPS_H

#include "nodes/plannodes.h"

/* The expressions of MERGE, which came in 15 and changed in 17. */
#if PG_VERSION_NUM < 150000
#define sj_merge_expressions(write) NIL
#elif PG_VERSION_NUM < 170000
#define sj_merge_expressions(write) ((write)->mergeActionLists)
#else
#define sj_merge_expressions(write)                                            \
	list_make2((write)->mergeActionLists, (write)->mergeJoinConditions)
#endif

/* Expressions that only RETURNING can evaluate. */
#if PG_VERSION_NUM < 170000
#define sj_is_returning_value(node) false
#elif PG_VERSION_NUM < 180000
#define sj_is_returning_value(node) IsA(node, MergeSupportFunc)
#else
#define sj_is_returning_value(node)                                            \
	(IsA(node, MergeSupportFunc) || IsA(node, ReturningExpr))
#endif

#endif /* SJ_COMPAT_LOOKUPS_H */
