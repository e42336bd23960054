/*
 * probe.c
 *		Follows a route from keys to the addresses of rows, within a budget.
 *
 * Reading an address from an index costs a small part of fetching its row.  So
 * the whole cost is known, and can be refused, when little of it is spent.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/xact.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "common/compat.h"
#include "keyscan/exec/partitions.h"
#include "keyscan/exec/probe.h"

#define PROBE_WORK 25
#define PRUNE_WORK 5

/* So many probes are taken to be typical of the rest. */
#define SAMPLE_KEYS 16

typedef struct ArmState
{
	const SjKeyArm *arm;
	ExprState *source;
	ExprState **exprs; /* by term */

	/* Of the last try. */
	SjKeyList *keys;
	NullableDatum *values; /* by term */
} ArmState;

struct SjKeyProbe
{
	ScanState *scan;
	CommandId command; /* that was current when the executor started */
	int count;
	ArmState *arms;
};

/* Returns false once memory is full. */
bool
sj_add_address(SjRowAddresses *rows, const ItemPointerData *item)
{
	if (rows->count == rows->capacity)
	{
		Size bytes = Max(2 * rows->capacity, 64) * sizeof(ItemPointerData);

		if (bytes > (Size) work_mem * 1024)
			return false;
		rows->items = rows->items == NULL ? palloc(bytes)
										  : repalloc_huge(rows->items, bytes);
		rows->capacity = (int64) (bytes / sizeof(ItemPointerData));
	}
	rows->items[rows->count++] = *item;
	return true;
}

static int
compare_addresses(const void *a, const void *b)
{
	return ItemPointerCompare((ItemPointer) a, (ItemPointer) b);
}

void
sj_sort_addresses(SjRowAddresses *rows)
{
	if (rows->count < 2)
		return;
	qsort(rows->items, rows->count, sizeof(ItemPointerData), compare_addresses);
	rows->count = (int64) qunique(rows->items, rows->count,
								  sizeof(ItemPointerData), compare_addresses);
}

bool
sj_has_address(const SjRowAddresses *rows, const ItemPointerData *item)
{
	return rows->count > 0 &&
		   bsearch(item, rows->items, rows->count, sizeof(ItemPointerData),
				   compare_addresses) != NULL;
}

static bool
may_prune(const SjKeyArm *arm)
{
	return arm->terms != NIL &&
		   ((SjKeyTerm *) llast(arm->terms))->index_column == 0;
}

/* Leaves the keys NULL if the arm can find no row. */
static SjKeyOutcome
read_arm(ScanState *scan, ArmState *read, SjProbeBudget budget,
		 SjProbeResult *result)
{
	const SjKeyArm *arm = read->arm;
	double max_keys = budget.total / (may_prune(arm) ? PRUNE_WORK : PROBE_WORK);
	SjKeyOutcome outcome = SJ_KEYS_OK;

	read->keys = NULL;
	for (int i = 0; i < list_length(arm->terms); i++)
	{
		if (read->exprs[i] != NULL)
			outcome =
				sj_compute_value(&scan->ps, read->exprs[i], &read->values[i]);
		if (outcome != SJ_KEYS_OK || read->values[i].isnull)
			return outcome;
	}

	outcome = sj_read_keys(&scan->ps, &arm->source, read->source, max_keys,
						   &read->keys);
	if (outcome != SJ_KEYS_OK)
		return outcome;

	result->keys += read->keys->count;
	if (read->keys->count == 0 ||
		(may_prune(arm) &&
		 sj_partition_is_excluded(scan->ss_currentRelation, arm->terms,
								  read->values, read->keys)))
	{
		read->keys = NULL;
		return SJ_KEYS_OK;
	}
	return OidIsValid(arm->index) ? SJ_KEYS_OK : SJ_KEYS_NEVER;
}

static int
make_scan_keys(const ArmState *read, Relation index, ScanKey keys)
{
	int count = 0;
	ListCell *lc;

	foreach (lc, read->arm->terms)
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
								   read->values[count].value);
		}
		count++;
	}
	return count;
}

/* Returns false unless all that the keys find is within so many more rows. */
static bool
probe_keys(IndexScanDesc probe, ScanKey scan_keys, const ArmState *read,
		   double max_rows, SjRowAddresses *rows)
{
	int64 before = rows->count;

	for (int64 n = 0; n < read->keys->count; n++)
	{
		double share =
			n < SAMPLE_KEYS ? 1 : (double) (n + 1) / (double) read->keys->count;
		ItemPointer item;

		for (int i = 0; i < probe->numberOfKeys; i++)
		{
			int field = ((SjKeyTerm *) list_nth(read->arm->terms, i))->field;

			if (field >= 0)
				scan_keys[i].sk_argument = sj_nth_key(read->keys, n)[field];
		}

		CHECK_FOR_INTERRUPTS();
		index_rescan(probe, scan_keys, probe->numberOfKeys, NULL, 0);
		while ((item = index_getnext_tid(probe, ForwardScanDirection)) != NULL)
		{
			CHECK_FOR_INTERRUPTS();
			if ((double) (rows->count - before) >= max_rows * share ||
				!sj_add_address(rows, item))
				return false;
		}
	}
	return true;
}

static bool
probe_index(ScanState *scan, const ArmState *read, double max_rows,
			SjRowAddresses *rows)
{
	Relation index = index_open(read->arm->index, NoLock);
	ScanKey keys = palloc(list_length(read->arm->terms) * sizeof(ScanKeyData));
	IndexScanDesc probe = sj_index_beginscan(scan->ss_currentRelation, index,
											 scan->ps.state->es_snapshot,
											 make_scan_keys(read, index, keys));
	bool within = probe_keys(probe, keys, read, max_rows, rows);

	index_endscan(probe);
	index_close(index, NoLock);
	return within;
}

static void
prepare_arm(ArmState *state, PlanState *scan, const SjKeyArm *arm)
{
	ListCell *lc;

	state->arm = arm;
	state->source = sj_prepare_value(scan, arm->source.expr);
	state->exprs = palloc(list_length(arm->terms) * sizeof(ExprState *));
	state->values = palloc0(list_length(arm->terms) * sizeof(NullableDatum));
	foreach (lc, arm->terms)
		state->exprs[foreach_current_index(lc)] =
			sj_prepare_value(scan, ((SjKeyTerm *) lfirst(lc))->value);
}

/*
 * The scan would not wait for a REINDEX.  Nor does it need the index to exist,
 * and a SQL function may run a plan that it made before a DROP INDEX.
 */
static bool
lock_index(Oid index)
{
	return ConditionalLockRelationOid(index, AccessShareLock) &&
		   SearchSysCacheExists1(INDEXRELID, ObjectIdGetDatum(index)) &&
		   get_index_isvalid(index);
}

/* Call while the executor starts.  Returns NULL if an index is not at hand. */
SjKeyProbe *
sj_prepare_route(ScanState *scan, List *arms)
{
	SjKeyProbe *probe = palloc(sizeof(SjKeyProbe));

	*probe = (SjKeyProbe){scan, GetCurrentCommandId(false), list_length(arms),
						  palloc0(list_length(arms) * sizeof(ArmState))};
	for (int i = 0; i < probe->count; i++)
	{
		const SjKeyArm *arm = list_nth(arms, i);

		CHECK_FOR_INTERRUPTS();
		if (OidIsValid(arm->index) && !lock_index(arm->index))
			return NULL;
		prepare_arm(&probe->arms[i], &scan->ps, arm);
	}
	return probe;
}

/*
 * Our locks keep other sessions from changing an index or a bound.  To hold
 * them open would make our own DROP INDEX fail between two FETCHes.  So they
 * are used only while this transaction has written nothing since we started.
 */
SjKeyOutcome
sj_follow_route(const SjKeyProbe *probe, SjProbeBudget budget,
				SjProbeResult *result)
{
	ScanState *scan = probe->scan;
	ArmState *arms = probe->arms;
	int count = probe->count;

	if (GetCurrentCommandId(false) != probe->command)
		return SJ_KEYS_NEVER;

	*result = (SjProbeResult){.skipped = true};
	for (int i = 0; i < count; i++)
	{
		SjKeyOutcome outcome = read_arm(scan, &arms[i], budget, result);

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
		if (!probe_index(scan, &arms[i],
						 budget.total / budget.fetch -
							 (double) result->rows.count,
						 &result->rows))
			return SJ_KEYS_TOO_MANY;
	}

	sj_sort_addresses(&result->rows);
	return SJ_KEYS_OK;
}
