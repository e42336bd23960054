/*
 * traits.h
 *		What sets a query level apart from a plain SELECT.
 */
#ifndef SJ_ANALYZE_TRAITS_H
#define SJ_ANALYZE_TRAITS_H

#include "analyze/query_level.h"

/*
 * A plain SELECT may have inner, left and right joins of any FROM item, lateral
 * or not, and every clause but these.
 */
#define SJ_WRITE_OR_LOCK (1 << 0) /* UPDATE, DELETE, or a locking clause */
#define SJ_RECURSION (1 << 1)	  /* it may read a working table */
#define SJ_GROUPING_SETS (1 << 2) /* here, or in a level above */
#define SJ_FULL_JOIN (1 << 3)	  /* here, or in a level below */

/* A sublink that EvalPlanQual runs again, because it is correlated in ON. */
#define SJ_RECHECKED_SUBPLAN (1 << 4)

/* No rewrite handles these. */
#define SJ_OTHER_COMMAND (1 << 5) /* INSERT, MERGE, WHERE CURRENT OF */
#define SJ_UNKNOWN_ENTRY (1 << 6) /* anywhere in the statement */

/* Those that a rewrite handles if it only replaces one condition by another. */
#define SJ_TRAITS_AROUND_CONDITION                                             \
	(SJ_WRITE_OR_LOCK | SJ_RECURSION | SJ_GROUPING_SETS | SJ_RECHECKED_SUBPLAN)

extern SjVerdict sj_check_traits(SjQueryLevel *level, bits32 handled);

#endif /* SJ_ANALYZE_TRAITS_H */
