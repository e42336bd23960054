/*
 * node.c
 *		The Keys node: runs its scan until keys prove to be the shorter way.
 *
 *		WATCHING --- a route is within the budget ---> FETCHING
 *			|
 *			+------- none ever will be --------------> SCANNING
 *
 * The budget is a share of the scan's work: of all of it if the scan is sure to
 * run to its end, and otherwise of what it has done so far.  So the node may
 * change over after it has returned rows.  It keeps their addresses until then.
 *
 * A scan does not come back while its filter rejects rows.  To get its turn,
 * the node stands in for that filter and now and then lets a rejected row pass,
 * with a projection that computes nothing.  That row goes no further.
 *
 * In a parallel scan no participant returns a row before the first of them has
 * tried the routes.  If one serves, that participant returns all the rows.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/condition_variable.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "common/compat.h"
#include "common/stats.h"
#include "keyscan/exec/fetch.h"
#include "keyscan/exec/node.h"
#include "verify/run.h"

/* In rows of a Seq Scan; see source.h. */
#define FETCH_WORK 5
#define WORKERS_START_WORK 40000
#define FREE_WORK 1000 /* about 0.05 ms, which any statement may spend */
#define LEAST_BUDGET 100

/* The share of the scan's work that keys may cost. */
#define ROUTE_SHARE 0.5

/* The scan's work grows by this factor between two tries. */
#define RETRY_FACTOR 3

typedef enum Phase
{
	WATCHING,
	FETCHING,
	SCANNING,
	FINISHED /* another participant returns the rows */
} Phase;

typedef enum Verdict
{
	UNDECIDED,
	DECIDING,
	BY_KEYS,
	BY_SCAN
} Verdict;

typedef struct Shared
{
	pg_atomic_uint32 verdict;
	ConditionVariable decided;
} Shared;

typedef struct KeysState
{
	CustomScanState css;
	SjKeysSpec spec;
	ScanState *scan;
	List *probes; /* SjKeyProbe; NIL if the node only runs its scan */
	SjKeyFetch *fetch;
	Shared *shared;

	ExprState watcher; /* stands in for the filter */
	ExprState *filter;
	ProjectionInfo *projection;
	ExprStateEvalFunc projection_function;
	bool paused; /* the scan's last row is one that the filter rejected */

	/* Of this run. */
	Phase phase;
	void *settled_scan; /* NULL unless SCANNING */
	MemoryContext memory;
	int64 rows_read;
	int64 next_try;
	SjRowAddresses returned;

	int64 runs;
	int64 runs_by_keys;
	int64 runs_skipped;
	int64 keys_sent;
	int64 rows_found;
	int64 rows_spared;
#ifdef USE_ASSERT_CHECKING
	SjRunCheck check;
#endif
} KeysState;

/* ---- Watching the scan ---- */

static Datum
project_nothing(ExprState *projection, ExprContext *context, bool *isnull)
{
	TupleTableSlot *slot = projection->resultslot;

	memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts);
	return 0;
}

static void
end_pause(KeysState *state)
{
	if (state->projection != NULL)
		state->projection->pi_state.evalfunc = state->projection_function;
	state->paused = false;
}

static Datum
watch_filter(ExprState *watcher, ExprContext *context, bool *isnull)
{
	KeysState *state = watcher->evalfunc_private;
	Datum passes = ExecEvalExpr(state->filter, context, isnull);

	if (++state->rows_read < state->next_try || DatumGetBool(passes))
		return passes;

	state->paused = true;
	if (state->projection != NULL)
	{
		state->projection_function = state->projection->pi_state.evalfunc;
		state->projection->pi_state.evalfunc = project_nothing;
	}
	return BoolGetDatum(true);
}

static void
set_phase(KeysState *state, Phase phase)
{
	state->phase = phase;
	state->settled_scan = phase == SCANNING ? state->scan : NULL;
	state->scan->ps.qual = phase == WATCHING ? &state->watcher : state->filter;
}

/* The address of a pointer that is set once the scan is to run to its end. */
void **
sj_keys_settled_scan(PlanState *node)
{
	return &((KeysState *) node)->settled_scan;
}

/* ---- Choosing ---- */

static SjProbeBudget
current_budget(const KeysState *state)
{
	const SjKeysSpec *spec = &state->spec;
	double row = spec->row_work + (spec->order != NIL ? 1 : 0);
	double whole = row * spec->table_rows;
	double done = row * (double) state->rows_read;
	double free = state->runs == 1 ? Min(FREE_WORK, whole / 10) : 0;
	SjProbeBudget budget = {.fetch = FETCH_WORK * (spec->order != NIL ? 2 : 1) +
									 row};

	if (state->shared != NULL)
	{
		whole /= 2;
		done += WORKERS_START_WORK;
	}

	if (spec->forced)
		budget.total = SJ_KEY_WORK_UNLIMITED;
	else if (spec->reads_all)
		budget.total = ROUTE_SHARE * (whole - row * (double) state->rows_read);
	else
		budget.total = Min(ROUTE_SHARE * done + free, ROUTE_SHARE * whole);
	return budget;
}

static SjKeyOutcome
start_fetching(KeysState *state, const SjProbeResult *found)
{
	int64 counted = state->spec.hides_rows ? 0 : found->rows.count;

	sj_sort_addresses(&state->returned);
	if (!sj_fetch_start(state->fetch, found->rows, &state->returned))
		return SJ_KEYS_NEVER;

	sj_verify_run(&state->check, &state->css.ss.ps, true, true,
				  state->returned.count);
	state->runs_by_keys++;
	state->runs_skipped += found->skipped ? 1 : 0;
	state->keys_sent += found->keys;
	state->rows_found += counted;
	if (state->spec.reads_all)
		state->rows_spared +=
			Max(state->spec.table_rows - state->rows_read - counted, 0);
	return SJ_KEYS_OK;
}

/* Returns the most hopeful outcome of any route. */
static SjKeyOutcome
try_routes(KeysState *state)
{
	SjProbeBudget budget = current_budget(state);
	SjKeyOutcome best = SJ_KEYS_NEVER;
	ListCell *lc;

	if (state->probes != NIL && budget.total < LEAST_BUDGET)
		return SJ_KEYS_TOO_MANY;

	foreach (lc, state->probes)
	{
		MemoryContext memory = AllocSetContextCreate(
			state->memory, "pg_semijoin keys", ALLOCSET_DEFAULT_SIZES);
		MemoryContext old = MemoryContextSwitchTo(memory);
		SjProbeResult found;
		SjKeyOutcome outcome = sj_follow_route(lfirst(lc), budget, &found);

		if (outcome == SJ_KEYS_OK)
			outcome = start_fetching(state, &found);
		MemoryContextSwitchTo(old);
		if (outcome == SJ_KEYS_OK)
			return outcome;

		MemoryContextDelete(memory);
		best = Min(best, outcome);
	}
	return best;
}

static void
choose_alone(KeysState *state)
{
	SjKeyOutcome outcome = try_routes(state);

	if (outcome == SJ_KEYS_OK)
		set_phase(state, FETCHING);
	else if (outcome == SJ_KEYS_NEVER ||
			 (outcome == SJ_KEYS_TOO_MANY &&
			  (state->spec.reads_all || state->spec.forced)))
		set_phase(state, SCANNING);
	else if (outcome == SJ_KEYS_TOO_MANY)
		state->next_try = Max(RETRY_FACTOR * state->rows_read, LEAST_BUDGET);
	else
		state->next_try = RETRY_FACTOR * state->rows_read + 1;
}

/*
 * Whoever decides does nothing else meanwhile, so waiting for it is safe.  One
 * that lacks a hash table as yet lets go again, unless it has a row to return.
 */
static void
choose_together(KeysState *state, bool has_row)
{
	Shared *shared = state->shared;
	uint32 verdict;

	for (;;)
	{
		verdict = UNDECIDED;
		if (pg_atomic_compare_exchange_u32(&shared->verdict, &verdict,
										   DECIDING) ||
			verdict != DECIDING)
			break;
		ConditionVariableSleep(&shared->decided, PG_WAIT_EXTENSION);
	}
	ConditionVariableCancelSleep();

	if (verdict != UNDECIDED)
	{
		set_phase(state, verdict == BY_KEYS ? FINISHED : SCANNING);
		return;
	}

	switch (try_routes(state))
	{
		case SJ_KEYS_OK:
			verdict = BY_KEYS;
			break;
		case SJ_KEYS_NOT_YET:
			verdict = has_row ? BY_SCAN : UNDECIDED;
			break;
		default:
			verdict = BY_SCAN;
	}
	pg_atomic_exchange_u32(&shared->verdict, verdict);
	ConditionVariableBroadcast(&shared->decided);

	state->next_try = RETRY_FACTOR * state->rows_read + 1;
	if (verdict != UNDECIDED)
		set_phase(state, verdict == BY_KEYS ? FETCHING : SCANNING);
}

/* ---- Running ---- */

/* An Index Only Scan leaves the address out of its slot. */
static TupleTableSlot *
read_scan(KeysState *state)
{
	TupleTableSlot *row = ExecProcNode(&state->scan->ps);

	if (IsA(state->scan, IndexOnlyScanState) && !TupIsNull(row))
	{
		TupleTableSlot *slot = state->scan->ss_ScanTupleSlot;

		slot->tts_tid =
			((IndexOnlyScanState *) state->scan)->ioss_ScanDesc->xs_heaptid;
		slot->tts_tableOid = RelationGetRelid(state->scan->ss_currentRelation);
	}
	return row;
}

static void
remember_row(KeysState *state)
{
	MemoryContext old = MemoryContextSwitchTo(state->memory);
	ItemPointer address = &state->scan->ss_ScanTupleSlot->tts_tid;

	if (!state->spec.may_resume || !ItemPointerIsValid(address) ||
		!sj_add_address(&state->returned, address))
		set_phase(state, SCANNING);
	MemoryContextSwitchTo(old);
}

/* Returns false if it has no answer, and the phase should be looked at anew. */
static bool
watch_scan(KeysState *state, TupleTableSlot **row)
{
	Instrumentation *counts = state->scan->ps.instrument;
	bool paused;

	if (state->rows_read >= state->next_try)
	{
		if (state->shared != NULL)
			choose_together(state, false);
		else
			choose_alone(state);
		if (state->phase != WATCHING)
			return false;
	}

	*row = read_scan(state);
	paused = state->paused;
	if (paused)
		end_pause(state);
	if (TupIsNull(*row))
		return true;

	if (paused)
	{
		if (counts != NULL)
		{
			counts->tuplecount--;
			counts->nfiltered1++;
		}
		return false;
	}

	if (state->shared == NULL)
	{
		remember_row(state);
		return true;
	}
	choose_together(state, true);
	return state->phase == SCANNING;
}

static TupleTableSlot *
exec_keys(CustomScanState *css)
{
	KeysState *state = (KeysState *) css;
	TupleTableSlot *row;

	for (;;)
	{
		switch (state->phase)
		{
			case WATCHING:
				if (watch_scan(state, &row))
					return row;
				break;
			case FETCHING:
				return sj_verify_row(&state->check,
									 sj_fetch_next(state->fetch));
			case SCANNING:
				return read_scan(state);
			case FINISHED:
				return NULL;
		}
	}
}

/*
 * A nested loop rescans its inner side before the first run, too.  A node that
 * has no routes starts like any other, since another participant may have one.
 */
static void
start_run(KeysState *state)
{
	if (state->runs == 0 || state->rows_read > 0 || state->phase == FETCHING)
		state->runs++;
	if (state->fetch != NULL)
		sj_fetch_stop(state->fetch);

	MemoryContextReset(state->memory);
	state->returned = (SjRowAddresses){0};
	state->rows_read = state->next_try = 0;
	set_phase(state, WATCHING);
}

/* A recheck, a scrollable cursor and a merge join go back to rows they saw. */
static bool
may_change_over(const ScanState *scan, int eflags)
{
	const EState *estate = scan->ps.state;

	return estate->es_epq_active == NULL &&
		   IsMVCCSnapshot(estate->es_snapshot) &&
		   !(eflags &
			 (EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)) &&
		   scan->ss_currentRelation->rd_tableam == GetHeapamTableAmRoutine();
}

static void
prepare_routes(KeysState *state)
{
	ListCell *lc;

	foreach (lc, state->spec.routes)
	{
		SjKeyProbe *probe = sj_prepare_route(state->scan, lfirst(lc));

		if (probe != NULL)
			state->probes = lappend(state->probes, probe);
	}
	state->fetch = sj_fetch_create(state->scan, state->spec.order);
}

static void
begin_keys(CustomScanState *css, EState *estate, int eflags)
{
	KeysState *state = (KeysState *) css;
	PlanState *self = &css->ss.ps;
	PlanState *scan = ExecInitNode(outerPlan(self->plan), estate, eflags);

	outerPlanState(self) = scan;
	self->resultops = ExecGetResultSlotOps(scan, &self->resultopsfixed);
	self->resultopsset = true;
	self->ps_ResultTupleDesc = ExecGetResultType(scan);

	/* WHERE CURRENT OF looks no deeper than this node. */
	state->scan = (ScanState *) scan;
	css->ss.ss_currentRelation = state->scan->ss_currentRelation;
	css->ss.ss_ScanTupleSlot = state->scan->ss_ScanTupleSlot;

	state->spec = sj_decode_keys((CustomScan *) self->plan);
	if (may_change_over(state->scan, eflags))
		prepare_routes(state);
	state->filter = scan->qual;
	state->projection = scan->ps_ProjInfo;
	state->watcher = (ExprState){.flags = EEO_FLAG_IS_QUAL,
								 .evalfunc = watch_filter,
								 .evalfunc_private = state};
	NodeSetTag(&state->watcher, T_ExprState);
	state->memory =
		AllocSetContextCreate(CurrentMemoryContext, "pg_semijoin returned rows",
							  ALLOCSET_SMALL_SIZES);
	start_run(state);
}

/*
 * The scan is told at once, so that its subqueries know if they are stale.  It
 * hears of every parameter that it would in our place, whatever its allParam.
 */
static void
rescan_keys(CustomScanState *css)
{
	PlanState *scan = outerPlanState(css);

	scan->chgParam = bms_add_members(scan->chgParam, css->ss.ps.chgParam);
	ExecReScan(scan);
	start_run((KeysState *) css);
}

static void
end_keys(CustomScanState *css)
{
	KeysState *state = (KeysState *) css;

	if (state->fetch != NULL)
		sj_fetch_stop(state->fetch);
	sj_stats_add(css->ss.ps.state, SJ_KEYS_TO_INDEX, SJ_STAT_ROWS_SKIPPED,
				 state->rows_spared);
	ExecEndNode(outerPlanState(css));
}

static void
mark_position(CustomScanState *css)
{
	ExecMarkPos(outerPlanState(css));
}

static void
restore_position(CustomScanState *css)
{
	ExecRestrPos(outerPlanState(css));
}

static Size
estimate_shared(CustomScanState *css, ParallelContext *context)
{
	return sizeof(Shared);
}

static void
init_shared(CustomScanState *css, ParallelContext *context, void *memory)
{
	Shared *shared = memory;

	pg_atomic_init_u32(&shared->verdict, UNDECIDED);
	ConditionVariableInit(&shared->decided);
	((KeysState *) css)->shared = shared;
}

static void
join_shared(CustomScanState *css, shm_toc *toc, void *memory)
{
	((KeysState *) css)->shared = memory;
}

/* ---- EXPLAIN ---- */

static const char *
describe_source(const SjKeySource *source)
{
	if (source->kind == SJ_KEYS_HASHED)
		return psprintf("SubPlan %d", source->plan_id);
	return source->kind == SJ_KEYS_ARRAY ? "an array" : "a value";
}

static void
describe_arm(StringInfo text, const SjKeyArm *arm)
{
	const char *index = get_rel_name(arm->index);

	if (arm->source.kind == SJ_KEYS_GATE)
		appendStringInfoString(text, "a condition on no column");
	else
		appendStringInfo(text, "%s to %s", describe_source(&arm->source),
						 index != NULL			  ? quote_identifier(index)
						 : OidIsValid(arm->index) ? "a dropped index"
												  : "the partition bounds");
}

static void
explain_keys(CustomScanState *css, List *ancestors, ExplainState *es)
{
	KeysState *state = (KeysState *) css;
	StringInfoData text;
	ListCell *route;
	ListCell *arm;

	initStringInfo(&text);
	foreach (route, state->spec.routes)
		foreach (arm, (List *) lfirst(route))
		{
			if (text.len > 0)
				appendStringInfoString(
					&text, foreach_current_index(arm) > 0 ? ", " : "; or ");
			describe_arm(&text, lfirst(arm));
		}
	ExplainPropertyText("Keys From", text.data, es);
	if (!es->analyze)
		return;

	ExplainPropertyInteger("Runs by Keys", NULL, state->runs_by_keys, es);
	if (state->runs_skipped > 0)
		ExplainPropertyInteger("Runs Skipped", NULL, state->runs_skipped, es);
	if (state->runs_by_keys > 0 && !state->spec.hides_rows)
	{
		ExplainPropertyInteger("Keys", NULL, state->keys_sent, es);
		ExplainPropertyInteger("Rows Found by Keys", NULL, state->rows_found,
							   es);
	}
}

static Node *
create_keys(CustomScan *plan)
{
	static const CustomExecMethods methods = {
		.CustomName = SJ_KEYS_NAME,
		.BeginCustomScan = begin_keys,
		.ExecCustomScan = exec_keys,
		.EndCustomScan = end_keys,
		.ReScanCustomScan = rescan_keys,
		.MarkPosCustomScan = mark_position,
		.RestrPosCustomScan = restore_position,
		.EstimateDSMCustomScan = estimate_shared,
		.InitializeDSMCustomScan = init_shared,
		.ReInitializeDSMCustomScan = init_shared,
		.InitializeWorkerCustomScan = join_shared,
		.ExplainCustomScan = explain_keys};
	KeysState *state =
		(KeysState *) newNode(sizeof(KeysState), T_CustomScanState);

	state->css.methods = &methods;
	return (Node *) state;
}

const CustomScanMethods sj_keys_methods = {SJ_KEYS_NAME, create_keys};
