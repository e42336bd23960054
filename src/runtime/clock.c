/*
 * clock.c
 *		The clock, and timing calls that may be quicker than reading it.
 */
#include "postgres.h"

#include "portability/instr_time.h"

#include "runtime/clock.h"

/* A sample takes about a two-hundredth of this. */
#define SAMPLE_INTERVAL (25 * SJ_MICROSECOND)
#define MAX_SKIPPED 512

static double
read_clock(void)
{
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	return INSTR_TIME_GET_DOUBLE(now) * 1e9;
}

double (*sj_now)(void) = read_clock;

/*
 * Calls that come slowly are all timed, and so are the first few.  The gaps
 * vary, or every sample could fall on the same step of a repeating pattern.
 */
void
sj_meter_end_sample(SjMeter *meter)
{
	double now = sj_now();
	double gap;

	if (meter->calls == 0)
		meter->first = meter->last = meter->began;
	meter->calls += meter->skipped + 1;

	/* One slow call cannot show that those before it were slow. */
	meter->time +=
		Min((now - meter->began) * (meter->skipped + 1), now - meter->last);
	meter->last = now;

	gap = 2 * SAMPLE_INTERVAL * meter->calls / Max(now - meter->first, 1);
	gap = Min(gap, Min(meter->calls / 4, MAX_SKIPPED));
	meter->random = meter->random * 1664525 + 1013904223;
	meter->skipped = (int) (gap * (meter->random >> 16) / 65536);
	meter->countdown = meter->skipped;
}
