/*
 * slow_clock.c
 *		A clock for test/clock/suite that does not depend on the machine.
 *
 * Load it after pg_semijoin.  A page takes slow_clock.page nanoseconds, a
 * reading of the clock 50, and slow(value, nanoseconds) as long as it is told
 * to.
 */
#include "postgres.h"

#include <limits.h>

#include "executor/instrument.h"
#include "fmgr.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);
PG_FUNCTION_INFO_V1(slow);
PG_FUNCTION_INFO_V1(slow_clock);

extern double (*sj_now)(void);

static int page_time = 5000;
static double spent = 0;

static double
read_clock(void)
{
	spent += 50;
	return spent + page_time * (double) (pgBufferUsage.shared_blks_hit +
										 pgBufferUsage.shared_blks_read);
}

Datum
slow(PG_FUNCTION_ARGS)
{
	spent += PG_GETARG_INT32(1);
	return PG_GETARG_DATUM(0);
}

Datum
slow_clock(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(read_clock());
}

void
_PG_init(void)
{
	DefineCustomIntVariable("slow_clock.page", "The time of a page.", NULL,
							&page_time, page_time, 0, INT_MAX, PGC_USERSET, 0,
							NULL, NULL, NULL);
	sj_now = read_clock;
}
