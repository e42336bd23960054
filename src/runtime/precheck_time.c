/*
 * precheck_time.c
 *		Whether an operation on dates, timestamps or intervals would fail.
 *
 * A timestamp must lie between 4714 BC and AD 294276.  Whether a result near
 * one of those ends does can depend on the lengths of months and on the time
 * zone.  But both repeat every 400 years, that far from the present.  So we ask
 * the server for the result 400 years further in, where it cannot fail, and
 * move that back.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "common/compat.h"
#include "runtime/precheck_time.h"

/* 400 years. */
#define CYCLE_MONTHS 4800
#define CYCLE_DAYS 146097
#define CYCLE_USECS (CYCLE_DAYS * USECS_PER_DAY)

/* Like timestamps, these count from 2000-01-01. */
#define FIRST_DAY (DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE)
#define END_DAY (TIMESTAMP_END_JULIAN - POSTGRES_EPOCH_JDATE)

/* More days than date_trunc('century') takes off, and under half a cycle. */
#define MARGIN 50000

static inline double
days_in(double months, double days, double usecs)
{
	return months * CYCLE_DAYS / CYCLE_MONTHS + days + usecs / USECS_PER_DAY;
}

/* By how many cycles to move a day so that it is near neither end. */
static inline int
cycles_inwards(double day)
{
	return day < FIRST_DAY + MARGIN ? 1 : day > END_DAY - MARGIN ? -1 : 0;
}

/*
 * West of Greenwich, the first timestamptz falls on the day before the first
 * date.  The server lets that be cast to a date and on to a timestamp, which it
 * then cannot break into its fields.
 */
bool
sj_can_read_time(Datum timestamp)
{
	Timestamp time = DatumGetTimestamp(timestamp);

	return TIMESTAMP_NOT_FINITE(time) || IS_VALID_TIMESTAMP(time);
}

static inline bool
move_timestamp(Timestamp *time, int64 usecs)
{
	return !pg_add_s64_overflow(*time, usecs, time) &&
		   IS_VALID_TIMESTAMP(*time);
}

/* Add either months or days, as a timestamp or timestamptz would. */
static bool
add_calendar_part(Timestamp *time, Oid type, int64 months, int64 days)
{
	double day = days_in((double) months, (double) days, (double) *time);
	int64 cycles = cycles_inwards(day);
	Interval part = {0};

	if (months == 0 && days == 0)
		return true;
	if (!IS_VALID_TIMESTAMP(*time) || day < FIRST_DAY - MARGIN ||
		day > END_DAY + MARGIN)
		return false;

	if (months != 0)
		part.month = (int32) (months + cycles * CYCLE_MONTHS);
	else
		part.day = (int32) (days + cycles * CYCLE_DAYS);
	*time = DatumGetTimestamp(DirectFunctionCall2(
		type == TIMESTAMPTZOID ? timestamptz_pl_interval
							   : timestamp_pl_interval,
		TimestampGetDatum(*time), IntervalPGetDatum(&part)));

	/* A zone days behind UTC can put a valid time on too early a local day. */
	if (type == TIMESTAMPTZOID && days != 0 && cycles > 0 &&
		DatumGetDateADT(
			DirectFunctionCall1(timestamptz_date, TimestampGetDatum(*time))) <
			FIRST_DAY + CYCLE_DAYS - 1)
		return false;
	return move_timestamp(time, -cycles * CYCLE_USECS);
}

static bool
is_finite_interval(int64 months, int64 days, int64 usecs)
{
	Interval span = {usecs, (int32) days, (int32) months};

	return span.month == months && span.day == days &&
		   !INTERVAL_NOT_FINITE(&span);
}

/* The server adds the months, the days and the rest, and checks each sum. */
static bool
can_add_interval(Timestamp time, Oid type, const Interval *span, int64 sign)
{
	double reach = days_in(fabs((double) span->month), fabs((double) span->day),
						   fabs((double) span->time));
	double day = days_in(0, 0, (double) time);

	if (cycles_inwards(day - reach) == 0 && cycles_inwards(day + reach) == 0)
		return true;

	if (INTERVAL_NOT_FINITE(span))
		return !TIMESTAMP_NOT_FINITE(time) ||
			   (time > 0) == (sign * span->month > 0);
	if (SJ_INTERVALS_CAN_BE_INFINITE && sign < 0 &&
		(span->time == PG_INT64_MIN ||
		 !is_finite_interval(-(int64) span->month, -(int64) span->day,
							 -span->time)))
		return false;
	return TIMESTAMP_NOT_FINITE(time) ||
		   (add_calendar_part(&time, type, sign * span->month, 0) &&
			add_calendar_part(&time, type, 0, sign * span->day) &&
			move_timestamp(&time, (int64) ((uint64) sign * span->time)));
}

static bool
can_add_intervals(const Interval *a, const Interval *b, int64 sign)
{
	int64 usecs;

	if (INTERVAL_NOT_FINITE(a) && INTERVAL_NOT_FINITE(b))
		return (a->month > 0) == (sign * b->month > 0);
	if (INTERVAL_NOT_FINITE(a) || INTERVAL_NOT_FINITE(b))
		return true;
	return !(sign > 0 ? pg_add_s64_overflow(a->time, b->time, &usecs)
					  : pg_sub_s64_overflow(a->time, b->time, &usecs)) &&
		   is_finite_interval(a->month + sign * b->month,
							  a->day + sign * b->day, usecs);
}

static bool
can_subtract_timestamps(Timestamp a, Timestamp b)
{
	if (TIMESTAMP_NOT_FINITE(a) || TIMESTAMP_NOT_FINITE(b))
		return SJ_INTERVALS_CAN_BE_INFINITE && a != b;
	return !SJ_TIMESTAMP_MI_CHECKS_OVERFLOW || !pg_sub_s64_overflow(a, b, &a);
}

/* A date or a timestamp, with an interval or a time of day. */
static bool
can_move_time(const SjTimeCall *call, int sign)
{
	int overflow = 0;
	Timestamp time = call->types[0] == DATEOID
						 ? date2timestamp_opt_overflow(
							   DatumGetDateADT(call->args[0]), &overflow)
						 : DatumGetTimestamp(call->args[0]);

	if (overflow != 0)
		return false;
	if (call->types[1] == INTERVALOID)
		return can_add_interval(time, call->result_type,
								DatumGetIntervalP(call->args[1]), sign);
	return TIMESTAMP_NOT_FINITE(time) ||
		   move_timestamp(&time, DatumGetTimeADT(call->args[1]));
}

bool
sj_can_add_times(const SjTimeCall *call, int sign)
{
	Datum a = call->args[0];
	Datum b = call->args[1];

	switch (call->result_type)
	{
		case DATEOID:
			return DATE_NOT_FINITE(DatumGetDateADT(a)) ||
				   IS_VALID_DATE(DatumGetDateADT(a) +
								 (int64) sign * DatumGetInt32(b));
		case INT4OID:
			return !DATE_NOT_FINITE(DatumGetDateADT(a)) &&
				   !DATE_NOT_FINITE(DatumGetDateADT(b));
		case TIMEOID:
			return !INTERVAL_NOT_FINITE(DatumGetIntervalP(b));
		case INTERVALOID:
			if (call->types[0] == INTERVALOID)
				return can_add_intervals(DatumGetIntervalP(a),
										 DatumGetIntervalP(b), sign);
			return can_subtract_timestamps(DatumGetTimestamp(a),
										   DatumGetTimestamp(b));
		default:
			return can_move_time(call, sign);
	}
}

/* A cast, date_trunc() or AT TIME ZONE.  The time is the last argument. */
bool
sj_can_convert_time(const SjTimeCall *call)
{
	Datum last = call->args[call->nargs - 1];
	int overflow = 0;
	Timestamp time;
	int64 cycles;

	if (call->types[0] == DATEOID)
	{
		if (call->result_type == TIMESTAMPOID)
			date2timestamp_opt_overflow(DatumGetDateADT(last), &overflow);
		else
			date2timestamptz_opt_overflow(DatumGetDateADT(last), &overflow);
		return overflow == 0;
	}

	time = DatumGetTimestamp(last);
	cycles = cycles_inwards(days_in(0, 0, (double) time));
	if (cycles == 0 || TIMESTAMP_NOT_FINITE(time))
		return true;
	if (!IS_VALID_TIMESTAMP(time))
		return false;

	last = TimestampGetDatum(time + cycles * CYCLE_USECS);
	time = DatumGetTimestamp(
		call->nargs == 1
			? OidFunctionCall1(call->function, last)
			: OidFunctionCall2(call->function, call->args[0], last));
	return move_timestamp(&time, -cycles * CYCLE_USECS);
}

/* The planner has seen to it that no fraction is carried into another part. */
bool
sj_can_scale_interval(const SjTimeCall *call)
{
	int at = call->types[0] == INTERVALOID ? 0 : 1;
	const Interval *span = DatumGetIntervalP(call->args[at]);
	double factor = DatumGetFloat8(call->args[1 - at]);
	double months = span->month * factor;
	double days = span->day * factor;
	double usecs = rint((double) span->time * factor);

	if (isnan(factor))
		return false;
	if (INTERVAL_NOT_FINITE(span) || isinf(factor))
		return SJ_INTERVALS_CAN_BE_INFINITE && factor != 0;
	return FLOAT8_FITS_IN_INT32(months) && FLOAT8_FITS_IN_INT32(days) &&
		   FLOAT8_FITS_IN_INT64(usecs) &&
		   is_finite_interval((int64) months, (int64) days, (int64) usecs);
}

/* The arguments are years, months, weeks, days, hours, minutes and seconds. */
bool
sj_can_make_interval(const SjTimeCall *call)
{
	double seconds = DatumGetFloat8(call->args[6]);
	double usecs;
	int64 parts[6];
	int64 time;

	if (!SJ_INTERVALS_CAN_BE_INFINITE)
		return isfinite(seconds);

	for (int i = 0; i < (int) lengthof(parts); i++)
		parts[i] = DatumGetInt32(call->args[i]);
	parts[0] *= MONTHS_PER_YEAR;
	parts[2] *= 7;
	usecs = rint(seconds * USECS_PER_SEC);
	time = parts[4] * USECS_PER_HOUR + parts[5] * USECS_PER_MINUTE;
	return is_finite_interval(parts[0], parts[2], 0) &&
		   FLOAT8_FITS_IN_INT64(usecs) &&
		   !pg_add_s64_overflow(time, (int64) usecs, &time) &&
		   is_finite_interval(parts[0] + parts[1], parts[2] + parts[3], time);
}

/* The steps of interval_in() report their errors by a result code. */
bool
sj_can_parse_interval(char *string)
{
	char buffer[256]; /* as long as interval_in()'s, so that the same fit */
	char *fields[MAXDATEFIELDS];
	int types[MAXDATEFIELDS];
	int count;
	int form = DTK_DELTA;
	SjIntervalParts parts = {0};
	Interval span;
	int error = ParseDateTime(string, buffer, sizeof(buffer), fields, types,
							  MAXDATEFIELDS, &count);

	if (error == 0)
		error = DecodeInterval(fields, types, count, INTERVAL_FULL_RANGE, &form,
							   SJ_INTERVAL_PARTS(parts));
	if (error == DTERR_BAD_FORMAT)
		error = DecodeISO8601Interval(string, &form, SJ_INTERVAL_PARTS(parts));
	if (error != 0)
		return false;
	if (form != DTK_DELTA)
		return SJ_INTERVALS_CAN_BE_INFINITE &&
			   (form == DTK_LATE || form == DTK_EARLY);
	return sj_interval_from_parts(parts, &span) == 0;
}
