/*
 * payback.h
 *		When have the runs of a lookup's child paid for a build?
 */
#ifndef SJ_LOOKUP_EXEC_PAYBACK_H
#define SJ_LOOKUP_EXEC_PAYBACK_H

#include "nodes/lookup.h"

/* Work is counted in rows of a sequential scan. */
typedef struct SjPayback
{
	const SjLookupSpec *spec;
	int64 runs;
	double paid;   /* the work of the runs so far */
	double extent; /* how many rows a build is expected to read */
	double rate;   /* the extra work of a build, for each row that it reads */
	double merged; /* values and rows of runs for several values */

	/* The build so far. */
	int64 rows_read;
	int64 bytes_kept;
} SjPayback;

extern void sj_payback_reset(SjPayback *payback, const SjLookupSpec *spec);
extern void sj_payback_count_run(SjPayback *payback, double rows,
								 bool filtered);
extern bool sj_payback_is_due(const SjPayback *payback);
extern bool sj_payback_may_go_on(SjPayback *payback, bool spilled);
extern void sj_payback_count_merged_run(SjPayback *payback, double position);
extern double sj_payback_ration(const SjPayback *payback);
extern double sj_payback_work_of_probe(bool spilled);

#endif /* SJ_LOOKUP_EXEC_PAYBACK_H */
