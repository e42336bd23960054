/*
 * payback.c
 *		When have the runs of a lookup's child paid for a build?
 *
 * A build starts once the runs so far have cost about as much as it will.  If
 * the statement ends right then, it has taken less than twice stock's time.  A
 * build that turns out dearer, for wide rows or a run that reads much further
 * than those before, is dropped until more runs have paid for that too.
 */
#include "postgres.h"

#include <math.h>

#include "common/work_units.h"
#include "lookup/exec/payback.h"

/* Less work than this takes about as long as setting a build up. */
#define MIN_PAID 1000

/* Keeping a row costs as much as scanning it, and again for so many bytes. */
#define BYTES_PER_ROW_OF_WORK 48.0

/* The rate that is assumed until a build has shown the size of the rows. */
#define FIRST_RATE 2.0

/* A build is dropped once it is set to cost this many times what was paid. */
#define MAX_OVERRUN 1.5

/* After so many runs a build saves more than it costs. */
#define BREAK_EVEN_RUNS 8

/* The same for runs with a key filter, and the work of a row in those. */
#define FILTERED_BREAK_EVEN_RUNS 24
#define FILTERED_ROW 0.3

/*
 * Of an index probe's work, the share that a lookup is sure to save.  Repeated
 * descents find their pages in the CPU's cache, and our own probe is not free.
 */
#define SAVED_SHARE 0.18

/* The work of a probe that reads a temporary file. */
#define FILE_PROBE 40

/*
 * Runs that look for several values may merge one row in so many of those that
 * stock would have read.  One run gets that share of the child, and a few more.
 */
#define ROWS_PER_MERGED_ROW 16
#define FEW_ROWS 128

void
sj_payback_reset(SjPayback *payback, const SjLookupSpec *spec)
{
	*payback = (SjPayback){.spec = spec, .rate = FIRST_RATE};

	/* The table's scan is extra work, too. */
	if (spec->kind == SJ_LOOKUP_INDEX)
	{
		payback->extent = spec->table_rows;
		payback->rate++;
	}
}

/*
 * The child was run without a build, and looked at this many rows.  A filtered
 * run is credited with what it would have cost stock, unless few more are
 * expected.
 */
void
sj_payback_count_run(SjPayback *payback, double rows, bool filtered)
{
	bool discount =
		filtered && payback->spec->expected_runs < FILTERED_BREAK_EVEN_RUNS;

	payback->runs++;
	if (payback->spec->kind == SJ_LOOKUP_INDEX)
		payback->paid += SAVED_SHARE * (SJ_PROBE + rows * SJ_FETCHED_ROW);
	else
	{
		payback->paid += Max(rows, 1) * (discount ? FILTERED_ROW : 1);
		payback->extent = Max(payback->extent, rows);
	}
}

bool
sj_payback_is_due(const SjPayback *payback)
{
	const SjLookupSpec *spec = payback->spec;

	if (spec->kind == SJ_LOOKUP_EVERY_ROW)
		return true;
	if (spec->common.forced)
		return payback->runs > 0;
	return payback->paid >= MIN_PAID && payback->runs >= 2 &&
		   payback->paid >= payback->rate * payback->extent &&
		   (spec->expected_runs >= BREAK_EVEN_RUNS ||
			payback->runs >= spec->expected_runs);
}

/* Asked now and then during a build.  If not, the next one waits longer. */
bool
sj_payback_may_go_on(SjPayback *payback, bool spilled)
{
	bool replaces_index = payback->spec->kind == SJ_LOOKUP_INDEX;
	double rows = (double) payback->rows_read;
	double rate = (double) payback->bytes_kept / BYTES_PER_ROW_OF_WORK / rows +
				  (replaces_index ? 2 : 1);

	if (payback->spec->common.forced ||
		payback->spec->kind == SJ_LOOKUP_EVERY_ROW)
		return true;

	if (replaces_index && spilled &&
		payback->paid < (double) payback->runs * FILE_PROBE)
	{
		payback->rate = INFINITY;
		return false;
	}
	if (rate * Max(payback->extent, rows) <= MAX_OVERRUN * payback->paid)
		return true;

	payback->rate = Max(payback->rate, rate);
	if (replaces_index && rows > payback->extent)
		payback->extent = 4 * rows;
	return false;
}

/*
 * A run for several values ended at this row of the build, or after the last.
 */
void
sj_payback_count_merged_run(SjPayback *payback, double position)
{
	double rows = (double) payback->rows_read;

	payback->paid += position <= rows ? position : Max(rows, payback->extent);
}

/* How much work the next run for several values may do before its first row. */
double
sj_payback_ration(const SjPayback *payback)
{
	double rows = Max(payback->extent, (double) payback->rows_read);

	if (payback->spec->common.forced)
		return PG_INT32_MAX;
	return Min(payback->paid / ROWS_PER_MERGED_ROW - payback->merged,
			   rows / ROWS_PER_MERGED_ROW + FEW_ROWS);
}

/* In merged rows, each of which is about as dear as scanning four. */
double
sj_payback_work_of_probe(bool spilled)
{
	return spilled ? FILE_PROBE / 4.0 : 1;
}
