/*
 * payback.c
 *		When has stock's way paid for a build, and do the probes then beat it?
 *
 * A build may take no longer than the runs before it have.  If the statement
 * ends right then, it has taken at most twice stock's time.  The first rows of
 * a build show what all will cost, so one that is too dear is dropped early,
 * and waits until more runs have paid for it.
 *
 * Probes are then held against the mean time of a plain run, one without a
 * build.  Once they have lost their lead, the build is dropped.
 */
#include "postgres.h"

#include "lookup/exec/payback.h"

/* Setting a build up takes about half as long. */
#define MIN_PRICE (30 * SJ_MICROSECOND)

/*
 * The share of its budget that a build may be set to cost, at its first row and
 * at its last.  Dropping one late would waste the most.
 */
#define FIRST_SHARE 0.95
#define LAST_SHARE 1.2

/* Any build may use this share of its budget, to show what it will cost. */
#define SAMPLE_SHARE 0.05

/* How much more the next try waits for.  A projection is mostly too high. */
#define MIN_PRICE_STEP 1.5
#define MAX_PRICE_STEP 4

/* The share of a plain run's time that a probe is taken to save. */
#define SAVED_SHARE 0.5
#define SAVED_SHARE_OF_INDEX_PROBE (1.0 / 3)

/*
 * Lower bounds on times that our meters do not see: stock's for a row that a
 * key filter skipped, or that the parent tests; and ours for reading a table.
 */
#define SKIPPED_ROW 25.0
#define TESTED_ROW 20.0
#define READ_ROW 45.0
#define READ_PAGE 1500.0

/* IN builds in its first run if so many are expected, and may lose so much. */
#define MANY_RUNS 8
#define FIRST_RUN_BUDGET (200 * SJ_MICROSECOND)

/* Index probes give way to stock's hashing after this share of its scan. */
#define SHARE_OF_HASHING 0.5

/* Plain runs are timed again for this part of the probes' time. */
#define TIMING_DIVISOR 32
#define RECENT_RUNS 32

/* A lead may always grow to this, so that one stall costs no build. */
#define STALL (10 * SJ_MILLISECOND)

/* A run for several values may fetch this part of the rows, and a few more. */
#define RATION_DIVISOR 16
#define FEW_ROWS 128

void
sj_payback_reset(SjPayback *payback, bool by_index)
{
	const SjTableSet *tables = &payback->spec->tables;

	*payback = (SjPayback){.spec = payback->spec,
						   .by_index = by_index,
						   .fixed_run = payback->fixed_run,
						   .price = MIN_PRICE,
						   .extent = tables->rows};
	if (by_index)
		payback->price +=
			(tables->rows * READ_ROW + tables->pages * READ_PAGE) *
			(payback->spec->was_hashed ? SHARE_OF_HASHING : 1);
}

/* The node's time for a run, and its parent's for the rows that it tests. */
static inline double
with_parent(const SjPayback *payback, double time, double rows)
{
	return sj_lookup_tests_rows(payback->spec) ? time
											   : time + rows * TESTED_ROW;
}

/* The run looked at so many rows, and key filters skipped some more. */
void
sj_payback_count_plain_run(SjPayback *payback, double time, double rows,
						   double skipped)
{
	double stock_time = time + skipped * SKIPPED_ROW;

	time = with_parent(payback, time, rows);
	payback->runs++;

	/* Stock takes that time and we do not, so it counts twice. */
	payback->paid += time + 2 * skipped * SKIPPED_ROW;
	sj_add_to_mean(&payback->plain_run, time, RECENT_RUNS);
	payback->next_timing = payback->probe_time + time * TIMING_DIVISOR;

	if (payback->by_index || payback->spec->kind == SJ_LOOKUP_TABLE)
		return;
	payback->longest_run = Max(payback->longest_run, stock_time);
	payback->stock_time += stock_time;
	payback->stock_rows += rows + skipped;
	payback->extent = Max(payback->extent, rows + skipped);
}

/*
 * No more than the runs to come would save, either.  Once they have exceeded
 * the estimate, twice that excess is expected.
 */
static inline double
allowance(const SjPayback *payback)
{
	double to_come = payback->spec->expected_runs - (double) payback->runs;
	double saving =
		payback->plain_run.mean *
		(payback->by_index ? SAVED_SHARE_OF_INDEX_PROBE : SAVED_SHARE);

	return Min(payback->paid, (to_come > 0 ? to_come : -2 * to_come) * saving);
}

/*
 * With a guess at the keys, a build costs little more than a run.  For IN it
 * costs less than stock's run, which tests every row, so it need not wait.
 */
bool
sj_payback_is_due(const SjPayback *payback, bool has_guess)
{
	if (!sj_payback_is_clocked(payback))
		return payback->runs + 1 >= payback->fixed_run;
	if (has_guess && payback->runs == 0 && payback->spec->kind == SJ_LOOKUP_ANY)
		return payback->spec->expected_runs >= MANY_RUNS;
	return payback->paid >= payback->price &&
		   payback->runs >= (has_guess ? 1 : 2) &&
		   allowance(payback) >= payback->price;
}

void
sj_payback_start_build(SjPayback *payback)
{
	payback->budget = payback->runs > 0 ? allowance(payback) : FIRST_RUN_BUDGET;
	payback->spent = payback->keeping = 0;
	payback->probe_time = payback->next_timing = 0;
	payback->rows_read = 0;
	payback->lead = payback->budget / 8;

	/* Stock takes time for this run too, and a table's scan replaces it. */
	payback->budget += payback->plain_run.mean *
					   (payback->spec->kind == SJ_LOOKUP_TABLE ? 2 : 1);
}

/* How long stock takes to read so many of the child's rows. */
double
sj_payback_stock_time(const SjPayback *payback, double rows)
{
	if (payback->plain_run.count == 0)
		return rows * READ_ROW;
	return rows * payback->stock_time / Max(payback->stock_rows, 1);
}

/*
 * Reading the child is no extra work, since stock's run would do that too.  But
 * its rows may come unevenly, so up to a whole run's time may be the child's.
 */
static double
extra_time(const SjPayback *payback, double rows)
{
	double if_even = payback->spent - sj_payback_stock_time(payback, rows);
	double at_least =
		payback->spent -
		payback->longest_run * Max(rows / Max(payback->extent, 1), 1);

	return Min(if_even, Max(payback->keeping, at_least));
}

/* Wait for much longer than this build and its probes took. */
static void
set_back(SjPayback *payback)
{
	payback->price = Max(payback->price, payback->budget) * 8;
	payback->price *= 1 << Min(payback->setbacks, 16);
	payback->setbacks++;
	payback->paid = 0;
}

/*
 * Asked every few rows of a build, with the least that a probe of it looks set
 * to take.  If not, the next one waits longer.
 */
bool
sj_payback_may_go_on(SjPayback *payback, double least_probe)
{
	double rows = Max((double) payback->rows_read, 1);
	double extra = extra_time(payback, rows);
	double progress = Min(rows / Max(payback->extent, 1), 1);
	double projected;
	double chance;

	payback->budget = Max(payback->budget, allowance(payback));
	if (extra <= payback->budget * SAMPLE_SHARE)
		return true;
	if (payback->by_index && payback->plain_run.mean < least_probe)
	{
		set_back(payback);
		return false;
	}

	/* The first rows are the dearest, so a near miss gets a longer sample. */
	projected = extra / progress;
	chance = payback->budget / projected *
			 (FIRST_SHARE + (LAST_SHARE - FIRST_SHARE) * progress);
	if (chance >= 1 || extra <= payback->budget * chance * chance * chance / 3)
		return true;

	payback->price = payback->budget * MAX_PRICE_STEP;
	if (rows < payback->extent)
		payback->price =
			Min(payback->price,
				Max(projected / 2, payback->budget * MIN_PRICE_STEP));
	payback->paid = Max(payback->paid - extra, 0);
	return false;
}

/*
 * A run has returned so many rows from the build, and rejected some more. False
 * to drop the build.  The meter would miss most of the rare runs that are long.
 */
bool
sj_payback_count_probe(SjPayback *payback, double time, double rows,
					   double rejected)
{
	double plain = payback->plain_run.mean;
	double most;

	if (!sj_payback_is_clocked(payback) || payback->plain_run.count == 0)
		return true;

	time = Max(with_parent(payback, time, rows), rejected * READ_ROW);
	payback->runs++;
	payback->paid += plain;
	payback->probe_time += time;

	/* The mean may be out of date, so what it says was saved is not banked. */
	most = payback->budget + payback->probe_time / 8 + STALL;
	payback->lead = Min(payback->lead + plain - time, most);
	if (payback->lead >= 0)
		return true;
	set_back(payback);
	return false;
}

/*
 * How many values and rows a run for several values may handle before its first
 * row.  Stock could stop at that row.
 */
double
sj_payback_ration(const SjPayback *payback)
{
	if (payback->spec->common.forced)
		return PG_INT32_MAX;
	return Max(payback->extent, (double) payback->rows_read) / RATION_DIVISOR +
		   FEW_ROWS;
}
