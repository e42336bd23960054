/*
 * lookup_values.h
 *		The several values that one run of a lookup may look for.
 */
#ifndef SJ_EXEC_LOOKUP_VALUES_H
#define SJ_EXEC_LOOKUP_VALUES_H

#include "exec/kept_rows.h"
#include "exec/payback.h"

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

#endif /* SJ_EXEC_LOOKUP_VALUES_H */
