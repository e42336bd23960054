/*
 * values.h
 *		The several values that one run of a lookup may look for.
 */
#ifndef SJ_LOOKUP_EXEC_VALUES_H
#define SJ_LOOKUP_EXEC_VALUES_H

#include "lookup/exec/kept_rows.h"
#include "lookup/exec/payback.h"

/* The parts of a lookup that such a run needs. */
typedef struct SjValueSearch
{
	HashJoinState *join; /* whose keys are the values; NULL for an array's */
	ExprContext *context;
	SjKeptRows *kept;
	SjMultimap *map;
	bool spilled;
} SjValueSearch;

extern bool sj_gather_values(const SjValueSearch *search, SjGather *gather,
							 SjPayback *payback);

#endif /* SJ_LOOKUP_EXEC_VALUES_H */
