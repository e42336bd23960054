/*
 * probe.c
 *		Follows a route from keys to the TIDs of rows, within a budget.
 *
 * Reading a TID from an index costs a small part of fetching its row.  So the
 * whole cost is known, and can be refused, when little of it has been spent.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "common/compat.h"
#include "common/work_units.h"
#include "keyscan/exec/partitions.h"
#include "keyscan/exec/probe.h"
#include "runtime/spare_index.h"

/* For each key, in the units of node.c. */
#define PROBE_WORK ((double) SJ_PROBE / SJ_SUBPLAN_ROW)
#define PRUNE_WORK 5 /* to compare it with the partition bounds */

/* After so many keys, the rows that they have found predict the total. */
#define SAMPLE_KEYS 16

typedef struct ArmState
{
	const SjKeyArm *arm;
	ExprState *source; /* its array or condition, if any */
	ExprState **exprs; /* each term's value, if it has one */

	/* From the last try: */
	SjKeyList *keys;	   /* NULL if the arm can find no row */
	NullableDatum *values; /* of those expressions */
} ArmState;

struct SjRouteState
{
	ScanState *node;   /* the Keys node */
	CommandId command; /* the current one when the executor started */
	int count;
	ArmState *arms;
};

/* The terms on a partition key come last. */
static bool
may_prune(const SjKeyArm *arm)
{
	return arm->terms != NIL &&
		   ((SjKeyTerm *) llast(arm->terms))->index_column == 0;
}

/* Compute the values of an arm, and read its keys. */
static SjKeyOutcome
read_arm(ScanState *node, ArmState *state, SjRouteBudget budget,
		 SjRouteResult *result)
{
	const SjKeyArm *arm = state->arm;
	double max_keys = budget.total / (may_prune(arm) ? PRUNE_WORK : PROBE_WORK);
	SjKeyOutcome outcome = SJ_KEYS_OK;

	state->keys = NULL;
	for (int i = 0; i < list_length(arm->terms); i++)
	{
		if (state->exprs[i] != NULL)
			outcome =
				sj_compute_value(&node->ps, state->exprs[i], &state->values[i]);
		if (outcome != SJ_KEYS_OK || state->values[i].isnull)
			return outcome;
	}

	outcome = sj_read_keys(&node->ps, &arm->source, state->source, max_keys,
						   &state->keys);
	if (outcome != SJ_KEYS_OK)
		return outcome;

	result->keys += state->keys->count;
	if (state->keys->count == 0 ||
		(may_prune(arm) &&
		 sj_partition_is_excluded(node->ss_currentRelation, arm->terms,
								  state->values, state->keys)))
	{
		state->keys = NULL;
		return SJ_KEYS_OK;
	}
	return OidIsValid(arm->index) ? SJ_KEYS_OK : SJ_KEYS_NEVER;
}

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
probe_index(ScanState *node, const ArmState *state, double max_rows,
			SjTidList *rows)
{
	Relation index = index_open(state->arm->index, NoLock);
	ScanKey keys = palloc(list_length(state->arm->terms) * sizeof(ScanKeyData));
	IndexScanDesc probe = sj_index_beginscan(
		node->ss_currentRelation, index, node->ps.state->es_snapshot,
		make_scan_keys(state, index, keys));
	bool within = probe_keys(probe, keys, state, max_rows, rows);

	index_endscan(probe);
	index_close(index, NoLock);
	return within;
}

static void
prepare_arm(ArmState *state, PlanState *node, const SjKeyArm *arm)
{
	ListCell *lc;

	state->arm = arm;
	state->source = sj_prepare_value(node, arm->source.expr);
	state->exprs = palloc(list_length(arm->terms) * sizeof(ExprState *));
	state->values = palloc0(list_length(arm->terms) * sizeof(NullableDatum));
	foreach (lc, arm->terms)
		state->exprs[foreach_current_index(lc)] =
			sj_prepare_value(node, ((SjKeyTerm *) lfirst(lc))->value);
}

/* Call while the executor starts.  Returns NULL if an index cannot be used. */
SjRouteState *
sj_prepare_route(ScanState *node, List *arms)
{
	SjRouteState *route = palloc(sizeof(SjRouteState));

	*route = (SjRouteState){node, GetCurrentCommandId(false), list_length(arms),
							palloc0(list_length(arms) * sizeof(ArmState))};
	for (int i = 0; i < route->count; i++)
	{
		const SjKeyArm *arm = list_nth(arms, i);

		CHECK_FOR_INTERRUPTS();
		if (OidIsValid(arm->index) && !sj_lock_spare_index(arm->index))
			return NULL;
		prepare_arm(&route->arms[i], &node->ps, arm);
	}
	return route;
}

SjKeyOutcome
sj_follow_route(const SjRouteState *route, SjRouteBudget budget,
				SjRouteResult *result)
{
	ScanState *node = route->node;
	ArmState *arms = route->arms;
	int count = route->count;

	if (!sj_may_open_spare_index(route->command))
		return SJ_KEYS_NEVER;

	*result = (SjRouteResult){.skipped = true};
	for (int i = 0; i < count; i++)
	{
		SjKeyOutcome outcome = read_arm(node, &arms[i], budget, result);

		CHECK_FOR_INTERRUPTS();
		if (outcome != SJ_KEYS_OK)
			return outcome;
		if (arms[i].keys != NULL)
			budget.total -= PROBE_WORK * (double) arms[i].keys->count;
		if (budget.total < 0)
			return SJ_KEYS_TOO_MANY;
	}

	for (int i = 0; i < count; i++)
	{
		if (arms[i].keys == NULL)
			continue;
		result->skipped = false;
		if (!probe_index(node, &arms[i],
						 budget.total / budget.fetch -
							 (double) result->rows.count,
						 &result->rows))
			return SJ_KEYS_TOO_MANY;
	}

	sj_sort_tids(&result->rows);
	return SJ_KEYS_OK;
}
