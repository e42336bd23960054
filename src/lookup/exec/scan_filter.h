/*
 * scan_filter.h
 *		A key filter on the table that a lookup scans.
 */
#ifndef SJ_LOOKUP_EXEC_SCAN_FILTER_H
#define SJ_LOOKUP_EXEC_SCAN_FILTER_H

#include "nodes/execnodes.h"

#include "filter/exec/key_filter.h"
#include "nodes/lookup.h"

typedef struct SjLookupSieve SjLookupSieve;

/* Where the values that runs will look for are likely to come from. */
typedef struct SjKeyGuess
{
	const SjFilter *hashed; /* the keys of a hash join above, or else */
	Relation table;			/* the one whose scan runs the subquery */
	AttrNumber column;
} SjKeyGuess;

extern SjLookupSieve *sj_lookup_sieve_create(const SjLookupKey *key,
											 PlanState *scan);

/* Each says what the scan returns from its next rescan on. */
extern void sj_lookup_sieve_pass_all(SjLookupSieve *sieve);
extern void sj_lookup_sieve_pass_run(SjLookupSieve *sieve);
extern bool sj_lookup_sieve_pass_guess(SjLookupSieve *sieve,
									   const SjKeyGuess *guess,
									   double max_rows);

/* Or it may be filled from rows, and takes effect as soon as it is finished. */
extern void sj_lookup_sieve_add(SjLookupSieve *sieve, TupleTableSlot *row);
extern void sj_lookup_sieve_finish(SjLookupSieve *sieve);

extern bool sj_lookup_sieve_covers_run(SjLookupSieve *sieve);
extern uint64 sj_lookup_sieve_take_count(SjLookupSieve *sieve);

#endif /* SJ_LOOKUP_EXEC_SCAN_FILTER_H */
