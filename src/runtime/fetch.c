/*
 * fetch.c
 *		Tells one call of ExecutorRun from the next.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "tcop/pquery.h"

#include "common/compat.h"
#include "runtime/fetch.h"

SjFetch sj_fetch;

static ExecutorRun_hook_type next_executor_run;

/* SELECT INTO also has a row count, but SPI ends that statement at once. */
static bool
may_be_resumed(const QueryDesc *query)
{
	return query->dest->mydest != DestSPI ||
		   (ActivePortal != NULL && ActivePortal->queryDesc == query);
}

static void
run_fetch(QueryDesc *query, ScanDirection direction,
		  uint64 count SJ_EXECUTE_ONCE_PARAMETER)
{
	static uint64 fetches = 0;
	SjFetch outer = sj_fetch;

	sj_fetch = (SjFetch){.number = ++fetches,
						 .may_stop = count != 0,
						 .may_pause = count != 0 && may_be_resumed(query)};
	PG_TRY();
	{
		next_executor_run(query, direction, count SJ_EXECUTE_ONCE_ARGUMENT);
	}
	PG_FINALLY();
	{
		sj_fetch = outer;
	}
	PG_END_TRY();
}

void
sj_watch_fetches(void)
{
	next_executor_run =
		ExecutorRun_hook ? ExecutorRun_hook : standard_ExecutorRun;
	ExecutorRun_hook = run_fetch;
}
