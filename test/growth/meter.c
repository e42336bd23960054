/*
 * meter.c
 *		Reports the steps and the peak memory of each statement, in a NOTICE.
 *
 * The server runs under the tool of steps.c.  Valgrind preloads this library,
 * so it stands in for malloc() and clock().  It is also the last of the
 * shared_preload_libraries, so its hooks enclose pg_semijoin's.
 */
#include "postgres.h"

#include <malloc.h>
#include <time.h>

#include "executor/executor.h"
#include "fmgr.h"
#include "optimizer/planner.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "steps.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's own allocator */
extern void *__libc_malloc(size_t size);
extern void *__libc_calloc(size_t count, size_t size);
extern void *__libc_realloc(void *memory, size_t size);
extern void __libc_free(void *memory);
/* NOLINTEND(bugprone-reserved-identifier) */

/* About what a server does while it plans. */
#define STEPS_PER_SECOND 4000000000

static planner_hook_type next_planner;
static ExecutorEnd_hook_type next_executor_end;

static double most_steps = 0; /* for a statement; zero turns the meter off */
static uint64 first_step;
static int64 bytes; /* in use, beyond those at the statement's start */
static int64 peak_bytes;

static uint64
steps(void)
{
	return VALGRIND_DO_CLIENT_REQUEST_EXPR(0, STEPS_COUNT, 0, 0, 0, 0, 0);
}

static void
end_process_at(uint64 step)
{
	VALGRIND_DO_CLIENT_REQUEST_STMT(STEPS_LIMIT, step, 0, 0, 0, 0);
}

/* The planning budget reads this, and must decide alike on any machine. */
PGDLLEXPORT clock_t
clock(void)
{
	return (clock_t) ((steps() - first_step) /
					  (STEPS_PER_SECOND / CLOCKS_PER_SEC));
}

static void *
count_bytes(void *memory)
{
	bytes += (int64) malloc_usable_size(memory);
	peak_bytes = Max(peak_bytes, bytes);
	return memory;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
PGDLLEXPORT void *
malloc(size_t size)
{
	return count_bytes(__libc_malloc(size));
}

PGDLLEXPORT void *
calloc(size_t count, size_t size)
{
	return count_bytes(__libc_calloc(count, size));
}

PGDLLEXPORT void *
realloc(void *memory, size_t size)
{
	bytes -= (int64) malloc_usable_size(memory);
	return count_bytes(__libc_realloc(memory, size));
}

PGDLLEXPORT void
free(void *memory)
{
	bytes -= (int64) malloc_usable_size(memory);
	__libc_free(memory);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The usual context doubles its blocks, which would blur the peak as much. */
static PlannedStmt *
meter_planner(Query *parse, const char *text, int options, ParamListInfo params)
{
	MemoryContext outer;
	PlannedStmt *stmt;

	if (most_steps == 0)
		return next_planner(parse, text, options, params);

	outer = MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "metered planning", 0, 65536, 65536));
	bytes = peak_bytes = 0;
	first_step = steps();
	end_process_at(first_step + (uint64) most_steps);
	stmt = next_planner(parse, text, options, params);
	MemoryContextSwitchTo(outer);
	return stmt;
}

static void
meter_executor_end(QueryDesc *query)
{
	next_executor_end(query);
	end_process_at(PG_UINT64_MAX);
	if (most_steps > 0)
		elog(NOTICE, UINT64_FORMAT " " INT64_FORMAT, steps() - first_step,
			 peak_bytes);
}

void
_PG_init(void)
{
	DefineCustomRealVariable(
		"growth.most_steps", "Ends the backend after so many steps.", NULL,
		&most_steps, 0, 0, 1e18, PGC_USERSET, 0, NULL, NULL, NULL);
	next_planner = planner_hook ? planner_hook : standard_planner;
	planner_hook = meter_planner;
	next_executor_end =
		ExecutorEnd_hook ? ExecutorEnd_hook : standard_ExecutorEnd;
	ExecutorEnd_hook = meter_executor_end;
}
