/*
 * jit.c
 *		Compiles no more of a plan than it will pay for when our nodes act.
 *
 * The server chooses JIT by a cost that counts all the reruns which we remove.
 * So its thresholds are applied to the least work that the plan can do instead.
 * They are raised for a large plan, since compiling takes time for each node.
 *
 * That estimate is too low on purpose: compiling in vain can take fifty times a
 * statement's time, and not compiling costs it about a quarter.  A statement
 * that then runs long is judged by that time when the session runs it again.
 * Either way, stock's level is the most that it gets.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "executor/executor.h"
#include "jit/jit.h"
#include "optimizer/cost.h"

#include "common/compat.h"
#include "planner/carrier.h"
#include "planner/jit.h"
#include "planner/work.h"
#include "plantree/walk.h"
#include "runtime/clock.h"

/* The time of a unit of work, which costs as much as a row with one qual. */
#define ROW_TIME 50.0

/* The thresholds hold as they are set for a plan of so many nodes. */
#define PLAIN_NODES 6.0

#define HISTORY_SIZE 256

/* The members of the list that a plan carries, all integers. */
enum
{
	STOCK_FLAGS,
	NODES,
	STATEMENT /* a hash of its query id, or else of its text */
};

/* The last run of a statement.  Another with the same place displaces it. */
typedef struct LastRun
{
	int statement;
	double time;
} LastRun;

const CustomScanMethods sj_jit_methods = {"SemiJoinJitLevel",
										  sj_create_carrier};

static LastRun history[HISTORY_SIZE];
static ExecutorRun_hook_type next_executor_run;

/* A threshold of zero is always reached. */
static int
flags_for(double work, int nodes, int stock_flags)
{
	double cost = Max(work, 1) * Max(cpu_tuple_cost + cpu_operator_cost, 1e-9) /
				  Max(nodes / PLAIN_NODES, 1);

	if (cost <= jit_above_cost)
		return PGJIT_NONE;
	return stock_flags & ~(cost > jit_optimize_above_cost ? 0 : PGJIT_OPT3) &
		   ~(cost > jit_inline_above_cost ? 0 : PGJIT_INLINE);
}

/* Call once a plan has all of its nodes. */
void
sj_choose_jit(PlannedStmt *stmt, int stock_flags, uint64 query_id,
			  const char *query_string)
{
	int nodes;

	stmt->jitFlags = stock_flags;
	if (stock_flags == PGJIT_NONE)
		return;

	nodes = list_length(sj_plan_nodes(stmt));
	stmt->jitFlags = flags_for(sj_plan_work(stmt).least, nodes, stock_flags);
	if (query_id == 0 && query_string != NULL)
		query_id = hash_bytes_extended((const unsigned char *) query_string,
									   (int) strlen(query_string),
									   stmt->stmt_location);
	if (stmt->jitFlags != stock_flags && query_id != 0)
		sj_add_carrier(stmt, &sj_jit_methods,
					   list_make3_int(stock_flags, nodes,
									  (int) (query_id ^ query_id >> 32)));
}

static LastRun *
last_run_of(List *data)
{
	int statement = list_nth_int(data, STATEMENT);
	LastRun *last = &history[(uint32) statement % HISTORY_SIZE];

	if (last->statement != statement)
		*last = (LastRun){statement};
	return last;
}

/* Call before the executor starts.  A cached plan must stay as it is. */
void
sj_restore_jit(QueryDesc *query, int eflags)
{
	List *data = sj_carried_data(query->plannedstmt, &sj_jit_methods);
	LastRun *last;
	int flags;

	if (data == NIL)
		return;
	last = last_run_of(data);
	flags = query->plannedstmt->jitFlags |
			flags_for(last->time / ROW_TIME, list_nth_int(data, NODES),
					  list_nth_int(data, STOCK_FLAGS));
	if ((eflags & EXEC_FLAG_EXPLAIN_ONLY) == 0)
		last->time = 0;
	if (flags == query->plannedstmt->jitFlags)
		return;

	query->plannedstmt = memcpy(palloc(sizeof(PlannedStmt)), query->plannedstmt,
								sizeof(PlannedStmt));
	query->plannedstmt->jitFlags = flags;
}

static void
time_run(QueryDesc *query, ScanDirection direction,
		 uint64 count SJ_EXECUTE_ONCE_PARAMETER)
{
	List *data = sj_carried_data(query->plannedstmt, &sj_jit_methods);
	double began = data != NIL ? sj_now() : 0;

	next_executor_run(query, direction, count SJ_EXECUTE_ONCE_ARGUMENT);
	if (data != NIL)
		last_run_of(data)->time += sj_now() - began;
}

void
sj_watch_run_times(void)
{
	next_executor_run =
		ExecutorRun_hook ? ExecutorRun_hook : standard_ExecutorRun;
	ExecutorRun_hook = time_run;
}
