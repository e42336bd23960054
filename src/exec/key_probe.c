/*
 * key_probe.c
 *		Follows a route from keys to the addresses of rows, within a budget.
 *
 * Reading an address from an index costs a small part of fetching its row.  So
 * the whole cost is known, and can be refused, when little of it is spent.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "exec/key_partitions.h"
#include "exec/key_probe.h"

#define PROBE_WORK 25
#define PRUNE_WORK 5

/* So many probes are taken to be typical of the rest. */
#define SAMPLE_KEYS 16

/* An arm whose keys and values have been read. */
typedef struct ReadArm
{
	const SjKeyArm *arm;
	SjKeyList *keys;
	NullableDatum *values; /* by term */
} ReadArm;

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
read_arm(ScanState *scan, ReadArm *read, bool computed, SjProbeBudget budget,
		 SjProbeResult *result)
{
	const SjKeyArm *arm = read->arm;
	double max_keys = budget.total / (may_prune(arm) ? PRUNE_WORK : PROBE_WORK);
	SjKeyOutcome outcome = SJ_KEYS_OK;
	ListCell *lc;

	read->values = palloc0(list_length(arm->terms) * sizeof(NullableDatum));
	foreach (lc, arm->terms)
	{
		Expr *expr = ((SjKeyTerm *) lfirst(lc))->value;
		NullableDatum *value = &read->values[foreach_current_index(lc)];

		if (expr != NULL)
			outcome = sj_compute_value(&scan->ps, expr, computed, value);
		if (outcome != SJ_KEYS_OK || value->isnull)
			return outcome;
	}

	outcome = sj_read_keys(&scan->ps, &arm->source, computed, budget.query,
						   max_keys, &read->keys);
	if (outcome != SJ_KEYS_OK)
		return outcome;
	if ((double) read->keys->count > max_keys && read->keys->prunings == NIL)
		return SJ_KEYS_TOO_MANY;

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
make_scan_keys(const ReadArm *read, Relation index, ScanKey keys)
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
probe_keys(IndexScanDesc probe, ScanKey scan_keys, const ReadArm *read,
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
probe_index(ScanState *scan, const ReadArm *read, double max_rows,
			SjRowAddresses *rows)
{
	Relation index = index_open(read->arm->index, AccessShareLock);
	ScanKey keys = palloc(list_length(read->arm->terms) * sizeof(ScanKeyData));
	IndexScanDesc probe = sj_index_beginscan(scan->ss_currentRelation, index,
											 scan->ps.state->es_snapshot,
											 make_scan_keys(read, index, keys));
	bool within = probe_keys(probe, keys, read, max_rows, rows);

	index_endscan(probe);
	index_close(index, NoLock);
	return within;
}

SjKeyOutcome
sj_follow_route(ScanState *scan, const SjKeyRoute *route, bool computed,
				SjProbeBudget budget, SjProbeResult *result)
{
	int count = list_length(route->arms);
	ReadArm *arms = palloc0(count * sizeof(ReadArm));

	*result = (SjProbeResult){.skipped = true};
	for (int i = 0; i < count; i++)
	{
		SjKeyOutcome outcome;

		arms[i].arm = list_nth(route->arms, i);
		outcome = read_arm(scan, &arms[i], computed, budget, result);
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
