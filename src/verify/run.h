/*
 * run.h
 *		Self-check: does a run that skips its child return the child's rows?
 *
 * A node says at the start of each run whether it is such a one, and passes
 * what it returns through sj_verify_row().
 */
#ifndef SJ_VERIFY_RUN_H
#define SJ_VERIFY_RUN_H

#include "nodes/execnodes.h"

#include "nodes/lookup.h"

#ifdef USE_ASSERT_CHECKING

typedef struct SjRunCheck
{
	uint64 sparing_runs; /* that did not run the child as stock does */
	uint64 plain_runs;

	/* Of this run: */
	PlanState *node;			/* NULL unless it is being checked */
	const SjLookupSpec *lookup; /* or NULL */
	PlanState *join;			/* that the lookup serves, or NULL */
	bool copies_matter;
	bool only_tested; /* by EXISTS, so a lookup below may return NULLs */
	const Bitmapset *renewed; /* parameters that change before every run */
	int64 nrows;
	List *rows; /* slots with the first few */
	MemoryContext memory;
} SjRunCheck;

extern void sj_verify_run(SjRunCheck *check, PlanState *node, bool spares_input,
						  bool copies_matter, int64 rows_before);
extern void sj_verify_cache_run(SjRunCheck *check, PlanState *node, bool hit,
								SjCacheReader reader, const Bitmapset *key);
extern void sj_verify_lookup_run(SjRunCheck *check, PlanState *node,
								 bool has_outer_values, bool spares_input,
								 const SjLookupSpec *lookup, PlanState *join);
extern TupleTableSlot *sj_verify_row(SjRunCheck *check, TupleTableSlot *row);

#else
#define sj_verify_run(check, node, spares_input, copies_matter, rows_before)   \
	((void) 0)
#define sj_verify_cache_run(check, node, hit, reader, key) ((void) 0)
#define sj_verify_lookup_run(check, node, has_outer_values, spares_input,      \
							 lookup, join)                                     \
	((void) 0)
#define sj_verify_row(check, row) (row)
#endif

#endif /* SJ_VERIFY_RUN_H */
