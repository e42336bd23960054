/*
 * source.h
 *		Reads the keys of an arm, within a budget.
 */
#ifndef SJ_KEYSCAN_EXEC_SOURCE_H
#define SJ_KEYSCAN_EXEC_SOURCE_H

#include "nodes/execnodes.h"

#include "nodes/keyscan.h"

/* Work is counted in rows of a Seq Scan that tests a hashed subquery. */
#define SJ_KEY_WORK_UNLIMITED 1e18

typedef enum SjKeyOutcome
{
	SJ_KEYS_OK,
	SJ_KEYS_NOT_YET,  /* the scan has yet to compute something that we need */
	SJ_KEYS_TOO_MANY, /* for this budget */
	SJ_KEYS_NEVER	  /* for any */
} SjKeyOutcome;

/* No field is NULL. */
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

extern ExprState *sj_prepare_value(PlanState *scan, Expr *expr);
extern SjKeyOutcome sj_compute_value(PlanState *scan, ExprState *expr,
									 NullableDatum *value);
extern SjKeyOutcome sj_read_keys(PlanState *scan, const SjKeySource *source,
								 ExprState *expr, double max_keys,
								 SjKeyList **keys);

#endif /* SJ_KEYSCAN_EXEC_SOURCE_H */
