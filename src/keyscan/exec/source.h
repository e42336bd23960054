/*
 * source.h
 *		Reads the keys of an arm, within a budget.
 */
#ifndef SJ_KEYSCAN_EXEC_SOURCE_H
#define SJ_KEYSCAN_EXEC_SOURCE_H

#include "nodes/execnodes.h"

#include "keyscan/exec/values.h"
#include "nodes/keyscan.h"

/* From the most hopeful to the least. */
typedef enum SjKeyOutcome
{
	SJ_KEYS_OK,
	SJ_KEYS_NOT_YET,  /* the qual has yet to run a SubPlan or InitPlan */
	SJ_KEYS_TOO_MANY, /* for this budget */
	SJ_KEYS_NEVER	  /* whatever the budget, in this run */
} SjKeyOutcome;

/* A key has a field for each column of its SubPlan.  None of them is NULL. */
typedef struct SjKeyList
{
	TupleDesc fields;
	int64 count;
	int64 capacity;
	Datum *values; /* key after key */
	Size bytes;
} SjKeyList;

static inline Datum *
sj_nth_key(const SjKeyList *keys, int64 n)
{
	return keys->values + n * keys->fields->natts;
}

extern SjKeyList *sj_new_key_list(TupleDesc fields);
extern bool sj_append_key(SjKeyList *keys, const Datum *values,
						  const bool *nulls);
extern SjKeyOutcome sj_compute_value(PlanState *node, const SjValues *values,
									 ExprState *expr, NullableDatum *value);
extern SjKeyOutcome sj_read_keys(PlanState *node, const SjValues *values,
								 const SjKeySource *source, ExprState *expr,
								 double max_keys, SjKeyList **keys);

#endif /* SJ_KEYSCAN_EXEC_SOURCE_H */
