/*
 * comparison.h
 *		Conditions that compare a right value with a left one.
 */
#ifndef SJ_JOIN_PLAN_COMPARISON_H
#define SJ_JOIN_PLAN_COMPARISON_H

#include "common/compat.h"
#include "join/plan/candidate.h"

/* A value by which right rows are ranked, or the left one that it meets. */
typedef struct SjFieldClause
{
	SjFieldSpec spec; /* but for its columns, which create.c assigns */
	List *exprs;	  /* one, or the two ends of a period */
	List *written;	  /* the same without any conversion that sorting needs */
	bool needs_precheck;
} SjFieldClause;

/* "right <operator> left", however it was written. */
typedef struct SjComparison
{
	SjFieldClause *right;
	SjFieldClause *left; /* has no comparator if the family has none for it */
	CompareType meaning; /* with the right value first */
	Oid opno;
} SjComparison;

extern SjVerdict sj_match_comparison(const SjCandidate *join, Oid opno,
									 Oid collation, Expr *a, Expr *b,
									 SjComparison *comparison);
extern SjVerdict sj_match_interval_test(const SjCandidate *join,
										Expr *condition, SjComparison *first,
										SjFieldClause **second);
extern SjVerdict sj_match_right_condition(const SjCandidate *join,
										  Expr *condition,
										  SjFieldClause **field);

static inline bool
sj_is_ordering(const SjComparison *comparison)
{
	return comparison->meaning != COMPARE_EQ &&
		   comparison->meaning != COMPARE_NE;
}

#endif /* SJ_JOIN_PLAN_COMPARISON_H */
