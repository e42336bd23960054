/*
 * node.c
 *		The Keys node.  No other file changes its state.
 *
 * The node has the qual and the target list of the scan below it, which just
 * returns the table's rows.  Whether a row comes from that scan or is found
 * through an index, it meets the whole qual before anything else sees it.
 *
 * Each run, which begins at the start or at a rescan, goes through these:
 *
 *	WATCHING -+-> FETCHING	a route is within the budget
 *			  +-> SEEKING	so is one whose keys are in the scan's own order
 *			  +-> SCANNING	no route will be
 *			  +-> YIELDED	another participant of a parallel scan is fetching
 *
 * WATCHING reads the scan, counts its rows, and now and then tries the routes.
 * There are no keys until the qual has made its SubPlan build a hash table. The
 * budget is a share of the scan's work: of what remains, if the scan is sure to
 * be read to its end, and otherwise of what it has done so far.  So the node
 * may change over after it has returned rows, and keeps their TIDs until then.
 *
 * FETCHING returns the rows that the route found, less those returned already,
 * in the scan's order.  SCANNING reads the scan to its end.  So does SEEKING,
 * but where the qual rejects rows it lets the scan jump to the next key.
 * YIELDED returns no row: in a parallel scan nobody returns one until some
 * participant has tried the routes, and if one serves, that participant returns
 * them all.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/condition_variable.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "common/stats.h"
#include "common/work_units.h"
#include "keyscan/exec/explain.h"
#include "keyscan/exec/state.h"
#include "runtime/fetch.h"

/*
 * Work is counted in rows of a Seq Scan that tests a hashed SubPlan.  The
 * benchmark key_counts checks these values.
 */
#define FETCH_WORK ((double) SJ_FETCHED_ROW / SJ_SUBPLAN_ROW)
#define WORKERS_START_WORK ((double) SJ_WORKER_START / SJ_SUBPLAN_ROW)
#define FREE_WORK 1000	 /* about 0.05 ms, which any statement may spend */
#define LEAST_BUDGET 100 /* less would not pay for setting up the probes */
#define UNLIMITED_WORK 1e18

/* The share of the scan's work that a route may cost. */
#define ROUTE_SHARE 0.5

/* The scan's work grows by this factor between two tries. */
#define RETRY_FACTOR 3

/* How the participants of a parallel scan are to get its rows. */
typedef enum SharedChoice
{
	UNDECIDED,
	DECIDING,
	BY_KEYS,
	BY_SCAN
} SharedChoice;

typedef struct SjKeysShared
{
	pg_atomic_uint32 choice;
	ConditionVariable decided;
} SjKeysShared;

static void
set_phase(SjKeysState *state, SjKeysPhase phase)
{
	state->phase = phase;
	state->base.counts_rows = phase == SJ_KEYS_WATCHING;
}

/* ---- Leaving WATCHING ---- */

/* Under an index scan, a row costs more to read, and is fetched twice. */
static SjRouteBudget
current_budget(const SjKeysState *state)
{
	const SjKeysSpec *spec = &state->spec;
	double row = spec->row_work + (spec->order != NIL ? 1 : 0);
	double whole = row * spec->table_rows;
	double done = row * (double) state->rows_read;
	double free = state->runs == 1 ? Min(FREE_WORK, whole / 10) : 0;
	SjRouteBudget budget = {.fetch = FETCH_WORK * (spec->order != NIL ? 2 : 1) +
									 row};

	/* Several processes would share the scan, but one does all the fetching. */
	if (state->shared != NULL)
	{
		whole /= 2;
		done += WORKERS_START_WORK;
	}

	if (spec->forced)
		budget.total = UNLIMITED_WORK;
	else if (spec->reads_all)
		budget.total = ROUTE_SHARE * (whole - row * (double) state->rows_read);
	else
		budget.total = Min(ROUTE_SHARE * done + free, ROUTE_SHARE * whole);
	return budget;
}

static SjKeyOutcome
start_fetching(SjKeysState *state, const SjRouteResult *found)
{
	int64 counted = state->spec.hides_rows ? 0 : found->rows.count;

	sj_sort_tids(&state->returned);
	if (!sj_fetch_start(state->fetch, found->rows, &state->returned))
		return SJ_KEYS_NEVER;

	sj_verify_run(&state->check, &state->base.css.ss.ps, true, true,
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

static SjKeyOutcome
start_seeking(SjKeysState *state, const SjRouteResult *found)
{
	sj_seeker_set_keys(state->seeker, found->sought);
	state->runs_by_keys++;
	state->keys_sent += found->keys;
	return SJ_KEYS_OK;
}

/*
 * Fetched rows meet the index conditions.  The scan has computed their values
 * as it began, and they still hold if that was in this FETCH, the last.
 */
static SjKeyOutcome
prepare_fetching(SjKeysState *state)
{
	if (!state->may_fetch)
		return SJ_KEYS_NEVER;
	if (state->index_values == NIL)
		return SJ_KEYS_OK;
	if (state->rows_read == 0)
		return SJ_KEYS_NOT_YET;
	if (sj_fetch.may_pause || state->first_fetch != sj_fetch.number)
		return SJ_KEYS_NEVER;
	sj_values_compute_all(state->values, state->index_values);
	return SJ_KEYS_OK;
}

/* Returns the most hopeful outcome.  *next is set if a route serves. */
static SjKeyOutcome
try_routes(SjKeysState *state, SjKeysPhase *next)
{
	SjRouteBudget budget = current_budget(state);
	SjKeyOutcome best = SJ_KEYS_NEVER;
	ListCell *lc;

	if (state->routes != NIL && budget.total < LEAST_BUDGET)
		return SJ_KEYS_TOO_MANY;

	foreach (lc, state->routes)
	{
		MemoryContext memory = AllocSetContextCreate(
			state->memory, "pg_semijoin keys", ALLOCSET_DEFAULT_SIZES);
		MemoryContext old = MemoryContextSwitchTo(memory);
		bool seeks = sj_route_seeks(lfirst(lc));
		SjKeyOutcome outcome = seeks ? SJ_KEYS_OK : prepare_fetching(state);
		SjRouteResult found;

		if (outcome == SJ_KEYS_OK)
			outcome = sj_follow_route(lfirst(lc), budget, &found);
		if (outcome == SJ_KEYS_OK)
			outcome = seeks ? start_seeking(state, &found)
							: start_fetching(state, &found);
		MemoryContextSwitchTo(old);
		if (outcome == SJ_KEYS_OK)
		{
			*next = seeks ? SJ_KEYS_SEEKING : SJ_KEYS_FETCHING;
			return outcome;
		}

		MemoryContextDelete(memory);
		best = Min(best, outcome);
	}
	return best;
}

static void
choose_alone(SjKeysState *state)
{
	SjKeysPhase next = SJ_KEYS_SCANNING;
	SjKeyOutcome outcome = try_routes(state, &next);
	bool budget_grows = !state->spec.reads_all && !state->spec.forced;

	if (outcome == SJ_KEYS_NOT_YET)
		state->next_try = RETRY_FACTOR * state->rows_read + 1;
	else if (outcome == SJ_KEYS_TOO_MANY && budget_grows)
		state->next_try = Max(RETRY_FACTOR * state->rows_read, LEAST_BUDGET);
	else
		set_phase(state, next);
}

/*
 * Returns UNDECIDED if it is this participant's turn to decide.  Waiting for
 * another is safe, since that one returns no row until it has decided.
 */
static SharedChoice
await_choice(SjKeysShared *shared)
{
	uint32 choice = UNDECIDED;

	while (
		!pg_atomic_compare_exchange_u32(&shared->choice, &choice, DECIDING) &&
		choice == DECIDING)
	{
		ConditionVariableSleep(&shared->decided, PG_WAIT_EXTENSION);
		choice = UNDECIDED;
	}
	ConditionVariableCancelSleep();
	return choice;
}

/* One that has no keys yet leaves the choice open, unless it has a row. */
static void
choose_together(SjKeysState *state, bool has_row)
{
	SharedChoice choice = await_choice(state->shared);
	SjKeysPhase next = SJ_KEYS_SCANNING;
	SjKeyOutcome outcome;

	if (choice != UNDECIDED)
	{
		set_phase(state,
				  choice == BY_KEYS ? SJ_KEYS_YIELDED : SJ_KEYS_SCANNING);
		return;
	}

	outcome = try_routes(state, &next);
	if (outcome == SJ_KEYS_NOT_YET && !has_row)
		state->next_try = RETRY_FACTOR * state->rows_read + 1;
	else
	{
		choice = outcome == SJ_KEYS_OK ? BY_KEYS : BY_SCAN;
		set_phase(state, next);
	}
	pg_atomic_exchange_u32(&state->shared->choice, choice);
	ConditionVariableBroadcast(&state->shared->decided);
}

/* ---- Returning rows ---- */

/* An Index Only Scan leaves the TID out of its slot. */
static inline ItemPointer
scanned_tid(PlanState *scan, TupleTableSlot *row)
{
	return IsA(scan, IndexOnlyScanState)
			   ? &((IndexOnlyScanState *) scan)->ioss_ScanDesc->xs_heaptid
			   : &row->tts_tid;
}

/* This runs for each row of the table, so it resets only what was used. */
static inline bool
passes_qual(PlanState *self, TupleTableSlot *row)
{
	ExprContext *context = self->ps_ExprContext;
	MemoryContext memory = context->ecxt_per_tuple_memory;

	if (!memory->isReset || memory->firstchild != NULL)
		MemoryContextReset(memory);
	context->ecxt_scantuple = row;
	return ExecQual(self->qual, context);
}

/*
 * Project a row that has passed the qual.  WHERE CURRENT OF looks for its TID
 * in this node's scan slot, which has no other use.
 */
static inline TupleTableSlot *
return_row(ScanState *self, TupleTableSlot *row, ItemPointer tid)
{
	if (TTS_EMPTY(self->ss_ScanTupleSlot))
		ExecStoreAllNullTuple(self->ss_ScanTupleSlot);
	self->ss_ScanTupleSlot->tts_tid = *tid;

	/* A route that was tried meanwhile may have evaluated other rows. */
	self->ps.ps_ExprContext->ecxt_scantuple = row;
	return self->ps.ps_ProjInfo != NULL ? ExecProject(self->ps.ps_ProjInfo)
										: row;
}

/*
 * A scanned row has passed the qual while the node was watching.  Returns false
 * if it is to come by way of the keys instead.
 */
static bool
claim_row(SjKeysState *state, ItemPointer tid)
{
	MemoryContext old;

	if (state->shared != NULL)
	{
		choose_together(state, true);
		return state->phase == SJ_KEYS_SCANNING;
	}

	old = MemoryContextSwitchTo(state->memory);
	state->may_fetch =
		state->may_fetch &&
		(state->spec.may_resume ||
		 (state->spec.resumes_in_fetch && !sj_fetch.may_pause)) &&
		ItemPointerIsValid(tid) && sj_add_tid(&state->returned, tid);
	MemoryContextSwitchTo(old);
	if (!state->may_fetch && state->seeker == NULL)
		set_phase(state, SJ_KEYS_SCANNING);
	return true;
}

/* Returns NULL at the end of the scan, or on leaving WATCHING without a row. */
static TupleTableSlot *
next_watched_row(SjKeysState *state)
{
	ScanState *self = &state->base.css.ss;
	PlanState *scan = outerPlanState(self);
	TupleTableSlot *row;

	for (;;)
	{
		if (state->rows_read >= state->next_try && state->shared != NULL)
			choose_together(state, false);
		else if (state->rows_read >= state->next_try)
			choose_alone(state);
		if (state->phase != SJ_KEYS_WATCHING ||
			(row = sj_read_scan_tuple(&state->reader)) == NULL)
			return NULL;

		if (state->rows_read++ == 0)
			state->first_fetch = sj_fetch.number;
		if (!passes_qual(&self->ps, row))
			InstrCountFiltered1(self, 1);
		else if (claim_row(state, scanned_tid(scan, row)))
			return return_row(self, row, scanned_tid(scan, row));
		else
			return NULL;
	}
}

static TupleTableSlot *
next_scanned_row(SjKeysState *state)
{
	ScanState *self = &state->base.css.ss;
	PlanState *scan = outerPlanState(self);
	TupleTableSlot *row;

	while ((row = sj_read_scan_tuple(&state->reader)) != NULL)
	{
		if (passes_qual(&self->ps, row))
			return return_row(self, row, scanned_tid(scan, row));
		InstrCountFiltered1(self, 1);
	}
	return NULL;
}

/* How many rows it meets between the keys would tell where hidden ones lie. */
static TupleTableSlot *
read_between_keys(SjKeysState *state)
{
	PlanState *scan = outerPlanState(state);
	TupleTableSlot *row;

	if (!state->spec.hides_rows)
		return sj_read_scan_tuple(&state->reader);
	row = scan->ExecProcNodeReal(scan);
	if (TupIsNull(row))
		return NULL;
	return scan->ps_ProjInfo == NULL ? row
									 : scan->ps_ExprContext->ecxt_scantuple;
}

static TupleTableSlot *
next_sought_row(SjKeysState *state)
{
	ScanState *self = &state->base.css.ss;
	TupleTableSlot *row;

	while ((row = read_between_keys(state)) != NULL)
	{
		if (passes_qual(&self->ps, row))
		{
			sj_seek_found_row(state->seeker);
			return return_row(self, row,
							  scanned_tid(outerPlanState(self), row));
		}
		InstrCountFiltered1(self, state->spec.hides_rows ? 0 : 1);
		if (sj_seek_is_due(state->seeker))
			sj_seek_next_key(state->seeker, row);
	}
	return NULL;
}

/* To count the rows removed here would tell which keys hidden rows have. */
static TupleTableSlot *
next_fetched_row(SjKeysState *state)
{
	ScanState *self = &state->base.css.ss;
	TupleTableSlot *row;

	while ((row = sj_fetch_next(state->fetch)) != NULL)
	{
		if (passes_qual(&self->ps, row))
			return return_row(self, row, &row->tts_tid);
	}
	return NULL;
}

/* The loops above check for interrupts as they get each row. */
static TupleTableSlot *
exec_keys(CustomScanState *css)
{
	SjKeysState *state = (SjKeysState *) css;
	TupleTableSlot *row = NULL;
	SjKeysPhase phase;

	do
	{
		switch (phase = state->phase)
		{
			case SJ_KEYS_WATCHING:
				row = next_watched_row(state);
				break;
			case SJ_KEYS_FETCHING:
				row = sj_verify_row(&state->check, next_fetched_row(state));
				break;
			case SJ_KEYS_SEEKING:
				row = next_sought_row(state);
				break;
			case SJ_KEYS_SCANNING:
				row = next_scanned_row(state);
				break;
			case SJ_KEYS_YIELDED:
				break;
		}
	} while (row == NULL && state->phase != phase);

	if (row == NULL)
		ExecClearTuple(css->ss.ss_ScanTupleSlot);
	return row;
}

/* ---- Starting, rescanning and ending ---- */

/*
 * A nested loop rescans its inner side before it first reads it, which is no
 * new run.  A node without routes watches too, since another participant of a
 * parallel scan may have one.
 */
static void
start_run(SjKeysState *state)
{
	if (state->runs == 0 || state->rows_read > 0 ||
		state->phase == SJ_KEYS_FETCHING || state->phase == SJ_KEYS_SEEKING)
		state->runs++;
	if (state->fetch != NULL)
		sj_fetch_stop(state->fetch);

	ExecClearTuple(state->base.css.ss.ss_ScanTupleSlot);
	MemoryContextReset(state->memory);
	state->returned = (SjTidList){0};
	state->rows_read = state->next_try = 0;
	state->may_fetch = true;
	set_phase(state, SJ_KEYS_WATCHING);
}

/*
 * Under EvalPlanQual the scan returns a row version that the snapshot may not
 * see.  A scrollable cursor goes back to earlier rows.
 */
static bool
may_use_keys(const ScanState *self, int eflags)
{
	const EState *estate = self->ps.state;

	return estate->es_epq_active == NULL &&
		   IsMVCCSnapshot(estate->es_snapshot) &&
		   !(eflags & (EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_BACKWARD)) &&
		   self->ss_currentRelation->rd_tableam == GetHeapamTableAmRoutine();
}

static void
prepare_routes(SjKeysState *state)
{
	ScanState *self = &state->base.css.ss;
	List *conditions = sj_recheck_qual(outerPlan(self->ps.plan));
	ListCell *lc;

	foreach (lc, state->spec.routes)
	{
		SjRouteState *route = sj_prepare_route(self, state->values, lfirst(lc));

		if (route == NULL)
			continue;
		state->routes = lappend(state->routes, route);
		if (!sj_route_seeks(route) && state->fetch == NULL)
			state->fetch =
				sj_fetch_create(self, state->values, state->spec.order);
		else if (sj_route_seeks(route) && state->seeker == NULL)
			state->seeker = sj_seeker_create(
				(ScanState *) outerPlanState(self), state->spec.seek_column,
				state->spec.seek_key_type, state->spec.forced);
	}

	state->index_values = sj_with_value_params(conditions, state->spec.values);
	if (equal(state->index_values, conditions))
		state->index_values = NIL;
}

/*
 * Core compiles a custom scan's expressions for virtual slots, but we evaluate
 * them on the scan's slots, which are deformed only as far as needed.  So the
 * qual is in custom_exprs, and the projection is compiled a second time.
 */
static void
compile_expressions(PlanState *self, SjValues *values)
{
	self->scanops = outerPlanState(self)->scanops;
	if (self->ps_ProjInfo == NULL)
		self->resultops = self->scanops;
	else
	{
		self->subPlan = NIL;
		ExecAssignProjectionInfo(self, self->scandesc);
	}
	self->qual = sj_values_compile_qual(
		values, ((CustomScan *) self->plan)->custom_exprs);
}

static void
begin_keys(CustomScanState *css, EState *estate, int eflags)
{
	SjKeysState *state = (SjKeysState *) css;
	CustomScan *plan = (CustomScan *) css->ss.ps.plan;

	outerPlanState(css) = ExecInitNode(outerPlan(plan), estate, eflags);
	state->reader = sj_scan_reader(outerPlanState(css));
	state->spec = sj_decode_keys(plan);
	state->values = sj_values_create(&css->ss.ps, state->spec.values);
	compile_expressions(&css->ss.ps, state->values);
	css->ss.ss_ScanTupleSlot->tts_tableOid =
		RelationGetRelid(css->ss.ss_currentRelation);

	if (may_use_keys(&css->ss, eflags))
		prepare_routes(state);
	state->memory =
		AllocSetContextCreate(CurrentMemoryContext, "pg_semijoin returned rows",
							  ALLOCSET_SMALL_SIZES);
	start_run(state);
}

/* An index scan computes its keys now, as it would without this node. */
static void
rescan_keys(CustomScanState *css)
{
	SjKeysState *state = (SjKeysState *) css;

	if (state->seeker != NULL)
		sj_seeker_reset(state->seeker);
	ExecReScan(outerPlanState(css));
	start_run(state);
}

static void
end_keys(CustomScanState *css)
{
	SjKeysState *state = (SjKeysState *) css;

	if (state->fetch != NULL)
		sj_fetch_stop(state->fetch);
	if (state->seeker != NULL)
		sj_seeker_reset(state->seeker);
	sj_stats_add(css->ss.ps.state, SJ_KEYS_TO_INDEX, SJ_STAT_ROWS_SKIPPED,
				 state->rows_spared);
	ExecEndNode(outerPlanState(css));
}

static void
mark_position(CustomScanState *css)
{
	SjKeysState *state = (SjKeysState *) css;

	state->scan_has_mark = state->phase != SJ_KEYS_FETCHING;
	if (!state->scan_has_mark)
	{
		sj_fetch_mark(state->fetch);
		return;
	}
	if (state->seeker != NULL)
		sj_seeker_mark(state->seeker);
	ExecMarkPos(outerPlanState(css));
}

/*
 * Rows are about to be returned a second time, so the list of those returned no
 * longer tells where the scan stands.  If it has the mark, it goes on for good.
 */
static void
restore_position(CustomScanState *css)
{
	SjKeysState *state = (SjKeysState *) css;

	sj_verify_run(&state->check, &css->ss.ps, false, true, 0);
	if (!state->scan_has_mark)
	{
		sj_fetch_restore(state->fetch);
		return;
	}
	state->may_fetch = false;
	if (state->phase == SJ_KEYS_FETCHING)
		set_phase(state, SJ_KEYS_SCANNING);
	if (state->seeker != NULL)
		sj_seeker_restore(state->seeker);
	ExecRestrPos(outerPlanState(css));
}

static Size
estimate_shared(CustomScanState *css, ParallelContext *context)
{
	return sizeof(SjKeysShared);
}

static void
init_shared(CustomScanState *css, ParallelContext *context, void *memory)
{
	SjKeysShared *shared = memory;

	pg_atomic_init_u32(&shared->choice, UNDECIDED);
	ConditionVariableInit(&shared->decided);
	((SjKeysState *) css)->shared = shared;
}

static void
attach_shared(CustomScanState *css, shm_toc *toc, void *memory)
{
	((SjKeysState *) css)->shared = memory;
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
		.InitializeWorkerCustomScan = attach_shared,
		.ExplainCustomScan = sj_explain_keys};
	CustomScanState *css =
		(CustomScanState *) newNode(sizeof(SjKeysState), T_CustomScanState);

	css->methods = &methods;
	return (Node *) css;
}

const CustomScanMethods sj_keys_methods = {SJ_KEYS_NAME, create_keys};
