/*
 * payback.h
 *		When has stock's way paid for a build, and do the probes then beat it?
 */
#ifndef SJ_LOOKUP_EXEC_PAYBACK_H
#define SJ_LOOKUP_EXEC_PAYBACK_H

#include "nodes/lookup.h"
#include "runtime/clock.h"

typedef struct SjPayback
{
	const SjLookupSpec *spec;
	bool by_index; /* runs without a build use an index */

	/* If positive, that run builds and no clock is read. */
	int fixed_run;

	int64 runs;
	double paid;   /* stock's time for those, less that of dropped builds */
	double price;  /* the allowance that the next build waits for */
	double extent; /* how many rows a build is expected to read */
	int setbacks;  /* builds whose probes were too slow */

	/* The runs without a build: */
	SjRecentMean plain_run;
	double longest_run;
	double stock_time;
	double stock_rows;

	/* The build so far: */
	double budget;
	double spent;
	double
		keeping; /* the part of that on rows once they were read, by a sample */
	int64 rows_read;

	/* Its probes: */
	double probe_time;
	double lead;		/* how much time they may still lose */
	double next_timing; /* the probe_time at which to time a plain run again */
} SjPayback;

extern void sj_payback_reset(SjPayback *payback, bool by_index);
extern void sj_payback_count_plain_run(SjPayback *payback, double time,
									   double rows, double skipped);
extern bool sj_payback_is_due(const SjPayback *payback, bool has_guess);
extern void sj_payback_start_build(SjPayback *payback);
extern double sj_payback_stock_time(const SjPayback *payback, double rows);
extern bool sj_payback_may_go_on(SjPayback *payback, double least_probe);
extern bool sj_payback_count_probe(SjPayback *payback, double time, double rows,
								   double rejected);
extern double sj_payback_ration(const SjPayback *payback);

static inline bool
sj_payback_is_clocked(const SjPayback *payback)
{
	return payback->fixed_run == 0;
}

static inline bool
sj_payback_wants_plain_run(const SjPayback *payback)
{
	return payback->probe_time > payback->next_timing;
}

#endif /* SJ_LOOKUP_EXEC_PAYBACK_H */
