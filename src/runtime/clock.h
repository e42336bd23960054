/*
 * clock.h
 *		The clock, and timing calls that may be quicker than reading it.
 *
 * All times are in nanoseconds.
 */
#ifndef SJ_RUNTIME_CLOCK_H
#define SJ_RUNTIME_CLOCK_H

#define SJ_MICROSECOND 1e3
#define SJ_MILLISECOND 1e6

/* Only differences have a meaning.  A test puts in a clock of its own. */
extern PGDLLEXPORT double (*sj_now)(void);

/* Adds up the time of many calls, from a sample of them.  Begin with zeros. */
typedef struct SjMeter
{
	int64 countdown; /* to the next call that is timed */
	int skipped;	 /* calls before that one, for which it stands too */
	double began; /* that call; the user may move this on, to leave time out */
	double first; /* when the first timed call began */
	double last;  /* and when the last one ended */
	double calls;
	uint32 random;
	double time; /* not yet taken */
} SjMeter;

extern void sj_meter_end_sample(SjMeter *meter);

static inline void
sj_meter_switch_off(SjMeter *meter)
{
	meter->countdown = PG_INT64_MAX;
}

/* These two go around each call, and must not be nested for one meter. */
static inline void
sj_meter_begin(SjMeter *meter)
{
	if (unlikely(meter->countdown == 0))
		meter->began = sj_now();
}

static inline void
sj_meter_end(SjMeter *meter)
{
	if (unlikely(meter->countdown-- == 0))
		sj_meter_end_sample(meter);
}

/* The time since this was last asked.  It comes in lumps, one for a sample. */
static inline double
sj_meter_take(SjMeter *meter)
{
	double time = meter->time;

	meter->time = 0;
	return time;
}

/* A mean in which the newer values count more. */
typedef struct SjRecentMean
{
	double mean;
	int count;
} SjRecentMean;

static inline void
sj_add_to_mean(SjRecentMean *recent, double value, int horizon)
{
	if (recent->count < horizon)
		recent->mean += (value - recent->mean) / ++recent->count;
	else
		recent->mean += (value - recent->mean) * (1.0 / horizon);
}

#endif /* SJ_RUNTIME_CLOCK_H */
