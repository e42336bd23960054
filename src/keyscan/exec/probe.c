/*
 * probe.c
 *		Follows a route from keys to the TIDs of rows, within a budget.
 *
 * Reading a TID from an index costs a small part of fetching its row.  So the
 * whole cost is known, and can be refused, when little of it has been spent.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "common/compat.h"
#include "common/work_units.h"
#include "filter/exec/partitions.h"
#include "keyscan/exec/probe.h"
#include "runtime/spare_index.h"

/* For each key, in the units of node.c. */
#define PROBE_WORK ((double) SJ_PROBE / SJ_SUBPLAN_ROW)
#define PRUNE_WORK 5 /* to compare it with the partition bounds */
#define SORT_WORK 4	 /* to sort it for a scan that seeks */

/* For each page of a table that has the keys, but no index to find them. */
#define PAGE_WORK 60

/* After so many keys, the rows that they have found predict the total. */
#define SAMPLE_KEYS 16

typedef struct ArmState
{
	const SjKeyArm *arm;
	ExprState *source; /* its array or condition, if any */
	ExprState **exprs; /* each term's value, if it has one */

	/* If the keys are a table's: */
	Relation table;
	TupleTableSlot *row;
	struct ArmState *finder; /* finds its rows, as if by one key of no field */

	/* From the last try: */
	SjKeyList *keys;	   /* NULL if the arm can find no row */
	NullableDatum *values; /* of those expressions */
} ArmState;

struct SjRouteState
{
	ScanState *node; /* the Keys node */
	SjValues *values;
	CommandId command; /* the current one when the executor started */
	int count;
	ArmState *arms;
};

static int
make_scan_keys(const ArmState *state, Relation index, ScanKey keys)
{
	int count = 0;
	ListCell *lc;

	foreach (lc, state->arm->terms)
	{
		SjKeyTerm *term = lfirst(lc);
		AttrNumber column = (AttrNumber) term->index_column;
		int strategy;
		Oid left;
		Oid right;

		if (column == 0)
			break;
		if (!OidIsValid(term->opno))
			ScanKeyEntryInitialize(&keys[count], SK_ISNULL | SK_SEARCHNULL,
								   column, InvalidStrategy, InvalidOid,
								   InvalidOid, InvalidOid, 0);
		else
		{
			get_op_opfamily_properties(term->opno,
									   index->rd_opfamily[column - 1], false,
									   &strategy, &left, &right);
			ScanKeyEntryInitialize(&keys[count], 0, column,
								   (StrategyNumber) strategy, right,
								   term->collation, get_opcode(term->opno),
								   state->values[count].value);
		}
		count++;
	}
	return count;
}

/* Returns false if the keys find, or look set to find, over max_rows rows. */
static bool
probe_keys(IndexScanDesc probe, ScanKey scan_keys, const ArmState *state,
		   double max_rows, SjTidList *rows)
{
	int64 before = rows->count;

	for (int64 n = 0; n < state->keys->count; n++)
	{
		double share = n < SAMPLE_KEYS
						   ? 1
						   : (double) (n + 1) / (double) state->keys->count;
		ItemPointer item;

		for (int i = 0; i < probe->numberOfKeys; i++)
		{
			int field = ((SjKeyTerm *) list_nth(state->arm->terms, i))->field;

			if (field >= 0)
				scan_keys[i].sk_argument = sj_nth_key(state->keys, n)[field];
		}

		CHECK_FOR_INTERRUPTS();
		index_rescan(probe, scan_keys, probe->numberOfKeys, NULL, 0);
		while ((item = index_getnext_tid(probe, ForwardScanDirection)) != NULL)
		{
			CHECK_FOR_INTERRUPTS();
			if ((double) (rows->count - before) >= max_rows * share ||
				!sj_add_tid(rows, item))
				return false;
		}
	}
	return true;
}

static bool
probe_index(Relation table, Snapshot snapshot, const ArmState *state,
			double max_rows, SjTidList *rows)
{
	Relation index = index_open(state->arm->index, NoLock);
	ScanKey keys = palloc(list_length(state->arm->terms) * sizeof(ScanKeyData));
	IndexScanDesc probe = sj_index_beginscan(
		table, index, snapshot, make_scan_keys(state, index, keys));
	bool within = probe_keys(probe, keys, state, max_rows, rows);

	index_endscan(probe);
	index_close(index, NoLock);
	return within;
}

/* A NULL among them matches nothing, which leaves the arm without keys. */
static SjKeyOutcome
compute_terms(const SjRouteState *route, ArmState *state, bool *has_null)
{
	for (int i = 0; i < list_length(state->arm->terms); i++)
	{
		SjKeyOutcome outcome =
			state->exprs[i] == NULL
				? SJ_KEYS_OK
				: sj_compute_value(&route->node->ps, route->values,
								   state->exprs[i], &state->values[i]);

		if (outcome != SJ_KEYS_OK)
			return outcome;
		*has_null |= state->values[i].isnull;
	}
	return SJ_KEYS_OK;
}

/* ---- Keys from a table; see keyscan/plan/subquery.c ---- */

static SjKeyOutcome
add_key_of_row(const SjRouteState *route, ArmState *state, double max_keys)
{
	ExprContext *context = route->node->ps.ps_ExprContext;
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	ResetExprContext(context);
	context->ecxt_scantuple = state->row;
	if (!sj_is_true(state->source, context))
		return SJ_KEYS_OK;

	foreach (lc, state->arm->source.columns)
		values[foreach_current_index(lc)] = slot_getattr(
			state->row, lfirst_int(lc), &nulls[foreach_current_index(lc)]);
	if (!sj_append_key(state->keys, values, nulls))
		return SJ_KEYS_NEVER;
	return (double) state->keys->count > max_keys ? SJ_KEYS_TOO_MANY
												  : SJ_KEYS_OK;
}

static SjKeyOutcome
scan_for_keys(const SjRouteState *route, ArmState *state, double budget,
			  double max_keys)
{
	SjKeyOutcome outcome = SJ_KEYS_OK;
	TableScanDesc scan;

	/* A predicate lock on the whole table would conflict with more writers. */
	if (IsolationIsSerializable())
		return SJ_KEYS_NEVER;
	if ((double) RelationGetNumberOfBlocks(state->table) * PAGE_WORK > budget)
		return SJ_KEYS_TOO_MANY;

	scan = table_beginscan(state->table, route->node->ps.state->es_snapshot, 0,
						   NULL);
	while (outcome == SJ_KEYS_OK &&
		   table_scan_getnextslot(scan, ForwardScanDirection, state->row))
		outcome = add_key_of_row(route, state, max_keys);
	table_endscan(scan);
	return outcome;
}

static SjKeyOutcome
probe_for_keys(const SjRouteState *route, ArmState *state, double max_keys)
{
	Snapshot snapshot = route->node->ps.state->es_snapshot;
	SjTidList rows = {0};
	bool has_null = false;
	SjKeyOutcome outcome = compute_terms(route, state->finder, &has_null);
	IndexFetchTableData *fetch;

	if (outcome != SJ_KEYS_OK || has_null)
		return outcome;
	state->finder->keys = sj_new_key_list(CreateTemplateTupleDesc(0));
	state->finder->keys->count = 1;
	if (!probe_index(state->table, snapshot, state->finder, max_keys, &rows))
		return SJ_KEYS_TOO_MANY;

	fetch = table_index_fetch_begin(state->table);
	for (int64 n = 0; n < rows.count && outcome == SJ_KEYS_OK; n++)
	{
		bool call_again = false;

		if (table_index_fetch_tuple(fetch, &rows.items[n], snapshot, state->row,
									&call_again, NULL))
			outcome = add_key_of_row(route, state, max_keys);
	}
	table_index_fetch_end(fetch);
	return outcome;
}

static SjKeyOutcome
read_table(const SjRouteState *route, ArmState *state, double budget,
		   double max_keys)
{
	List *columns = state->arm->source.columns;
	TupleDesc fields = CreateTemplateTupleDesc(list_length(columns));
	SjKeyOutcome outcome;
	ListCell *lc;

	if (!sj_values_are_known(route->values, state->source->expr))
		return SJ_KEYS_NOT_YET;

	foreach (lc, columns)
		TupleDescCopyEntry(fields, (AttrNumber) (foreach_current_index(lc) + 1),
						   RelationGetDescr(state->table),
						   (AttrNumber) lfirst_int(lc));
	state->keys = sj_new_key_list(fields);
	outcome = state->finder != NULL
				  ? probe_for_keys(route, state, max_keys)
				  : scan_for_keys(route, state, budget, max_keys);
	ExecClearTuple(state->row);
	return outcome;
}

/* ---- Routes ---- */

/* The values that one of the arm's terms compares its column with. */
static SjKeyValues
values_of_term(const ArmState *state, int position)
{
	int field = ((SjKeyTerm *) list_nth(state->arm->terms, position))->field;
	SjKeyValues values = {field >= 0 ? state->keys->count : 1};

	values.values = palloc(values.count * sizeof(Datum));
	for (int64 n = 0; n < values.count; n++)
		values.values[n] = field >= 0 ? sj_nth_key(state->keys, n)[field]
									  : state->values[position].value;
	return values;
}

static bool
excludes_partition(const ArmState *state)
{
	ListCell *lc;

	foreach (lc, state->arm->terms)
	{
		const SjKeyTerm *term = lfirst(lc);
		List *parents = NIL;
		SjKeyValues values;

		if (term->partitions == NIL)
			continue;
		values = values_of_term(state, foreach_current_index(lc));
		if (sj_partition_is_excluded(term->partitions, term->opno, &values,
									 &parents))
			return true;
	}
	return false;
}

/* The terms on a partition key come last. */
static double
least_work_per_key(const SjKeyArm *arm)
{
	if (arm->seeks)
		return SORT_WORK;
	return arm->terms != NIL &&
				   ((SjKeyTerm *) llast(arm->terms))->partitions != NIL
			   ? PRUNE_WORK
			   : PROBE_WORK;
}

/* Compute the values of an arm, and read its keys. */
static SjKeyOutcome
read_arm(const SjRouteState *route, ArmState *state, SjRouteBudget budget,
		 SjRouteResult *result)
{
	const SjKeyArm *arm = state->arm;
	double max_keys = budget.total / least_work_per_key(arm);
	bool has_null = false;
	SjKeyOutcome outcome = compute_terms(route, state, &has_null);

	state->keys = NULL;
	if (outcome != SJ_KEYS_OK || has_null)
		return outcome;

	outcome = arm->source.kind == SJ_KEYS_TABLE
				  ? read_table(route, state, budget.total, max_keys)
				  : sj_read_keys(&route->node->ps, route->values, &arm->source,
								 state->source, max_keys, &state->keys);
	if (outcome != SJ_KEYS_OK)
		return outcome;

	result->keys += state->keys->count;
	if (state->keys->count == 0 || excludes_partition(state))
	{
		state->keys = NULL;
		return SJ_KEYS_OK;
	}
	return OidIsValid(arm->index) ? SJ_KEYS_OK : SJ_KEYS_NEVER;
}

/* Returns false if an index cannot be used. */
static bool
prepare_arm(const SjRouteState *route, ArmState *state, const SjKeyArm *arm)
{
	const SjKeySource *source = &arm->source;
	EState *estate = route->node->ps.state;
	SjKeyArm *finder;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	state->arm = arm;
	state->source = sj_values_compile(route->values, source->expr);
	state->exprs = palloc(list_length(arm->terms) * sizeof(ExprState *));
	state->values = palloc0(list_length(arm->terms) * sizeof(NullableDatum));
	foreach (lc, arm->terms)
		state->exprs[foreach_current_index(lc)] =
			sj_values_compile(route->values, ((SjKeyTerm *) lfirst(lc))->value);
	if (OidIsValid(arm->index) && !sj_lock_spare_index(arm->index))
		return false;
	if (source->kind != SJ_KEYS_TABLE)
		return true;

	state->table = ExecOpenScanRelation(estate, source->relid, 0);
	state->row = table_slot_create(state->table, &estate->es_tupleTable);
	if (!OidIsValid(source->index))
		return true;
	finder = palloc(sizeof(SjKeyArm));
	*finder = (SjKeyArm){.terms = source->terms, .index = source->index};
	state->finder = palloc0(sizeof(ArmState));
	return prepare_arm(route, state->finder, finder);
}

/* Call while the executor starts.  Returns NULL if an index cannot be used. */
SjRouteState *
sj_prepare_route(ScanState *node, SjValues *values, List *arms)
{
	SjRouteState *route = palloc(sizeof(SjRouteState));

	*route = (SjRouteState){node, values, GetCurrentCommandId(false),
							list_length(arms),
							palloc0(list_length(arms) * sizeof(ArmState))};
	for (int i = 0; i < route->count; i++)
		if (!prepare_arm(route, &route->arms[i], list_nth(arms, i)))
			return NULL;
	return route;
}

bool
sj_route_seeks(const SjRouteState *route)
{
	return route->arms[0].arm->seeks;
}

static void
gather_keys(const SjRouteState *route, SjRouteResult *result)
{
	SjKeyValues *all = &result->sought;

	all->values = palloc(result->keys * sizeof(Datum));
	for (int i = 0; i < route->count; i++)
	{
		SjKeyValues values;

		if (route->arms[i].keys == NULL)
			continue;
		values = values_of_term(&route->arms[i], 0);
		memcpy(all->values + all->count, values.values,
			   values.count * sizeof(Datum));
		all->count += values.count;
	}
}

SjKeyOutcome
sj_follow_route(const SjRouteState *route, SjRouteBudget budget,
				SjRouteResult *result)
{
	ScanState *node = route->node;
	ArmState *arms = route->arms;
	bool seeks = sj_route_seeks(route);

	if (!sj_may_open_spare_index(route->command))
		return SJ_KEYS_NEVER;

	*result = (SjRouteResult){.skipped = !seeks};
	for (int i = 0; i < route->count; i++)
	{
		SjKeyOutcome outcome = read_arm(route, &arms[i], budget, result);

		CHECK_FOR_INTERRUPTS();
		if (outcome != SJ_KEYS_OK)
			return outcome;
		if (arms[i].keys != NULL)
			budget.total -=
				(seeks ? SORT_WORK : PROBE_WORK) * (double) arms[i].keys->count;
		if (budget.total < 0)
			return SJ_KEYS_TOO_MANY;
	}

	if (seeks)
		gather_keys(route, result);
	for (int i = 0; i < route->count && !seeks; i++)
	{
		if (arms[i].keys == NULL)
			continue;
		result->skipped = false;
		if (!probe_index(
				node->ss_currentRelation, node->ps.state->es_snapshot, &arms[i],
				budget.total / budget.fetch - (double) result->rows.count,
				&result->rows))
			return SJ_KEYS_TOO_MANY;
	}

	sj_sort_tids(&result->rows);
	return SJ_KEYS_OK;
}
