/*
 * witness.h
 *		Which right rows of a key can stand for all of them.
 */
#ifndef SJ_PLAN_WITNESS_H
#define SJ_PLAN_WITNESS_H

#include "plan/candidate.h"

typedef struct SjWitnessField
{
	Expr *expr;
	Oid sort_operator; /* sorts the most helpful value last */
	Oid collation;
	bool greatest;
} SjWitnessField;

typedef struct SjWitnessRule
{
	SjWitnessKind kind;
	List *fields; /* SjWitnessField */
} SjWitnessRule;

extern SjVerdict sj_find_witnesses(const SjCandidate *join, List **rules);
extern const char *sj_witness_advice(SjVerdict verdict);

#endif /* SJ_PLAN_WITNESS_H */
