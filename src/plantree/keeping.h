/*
 * keeping.h
 *		May a node keep what a plan gives, from one run to the next?
 */
#ifndef SJ_PLANTREE_KEEPING_H
#define SJ_PLANTREE_KEEPING_H

#include "nodes/plannodes.h"

#include "common/reasons.h"

typedef struct SjKeeping
{
	SjVerdict verdict;
	Bitmapset *params; /* it holds until one of these is in chgParam */
	bool calls_stable; /* and then only within one fetch; see runtime/fetch.h */
} SjKeeping;

/*
 * For the rows of a plan and the values of expressions.  Either may be NULL.
 * Given stock's plan, what that keeps may be kept whatever the settings.
 */
extern SjKeeping sj_judge_keeping(const PlannedStmt *stmt,
								  const PlannedStmt *stock, Plan *plan,
								  const void *exprs);

#endif /* SJ_PLANTREE_KEEPING_H */
