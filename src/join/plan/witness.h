/*
 * witness.h
 *		Which right rows of a key can stand for all of them.
 */
#ifndef SJ_JOIN_PLAN_WITNESS_H
#define SJ_JOIN_PLAN_WITNESS_H

#include "join/plan/comparison.h"

/* Like SjRuleSpec in nodes/summary.h, with lists of SjFieldClause. */
typedef struct SjWitnessRule
{
	List *order;
	List *distinct;
} SjWitnessRule;

/* The comparison that a key's right rows are sorted for. */
typedef struct SjSearchClause
{
	SjFieldClause *right;
	SjFieldClause *left;
	bool inclusive;
	List *guard; /* the quals that stock tests before it computes the left */
} SjSearchClause;

extern SjVerdict sj_find_witnesses(SjCandidate *join);
extern List *sj_summarised_fields(const SjCandidate *join);
extern const char *sj_witness_advice(SjVerdict verdict);

#endif /* SJ_JOIN_PLAN_WITNESS_H */
