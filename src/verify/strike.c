/*
 * strike.c
 *		Self-check: would the join have dropped a row that its filter strikes?
 *
 * The struck value is compared with keys by the operator itself, not by a hash.
 * The keys come from the join's own table where it has them, so that a stale
 * filter shows, and otherwise from the first that went into the filter.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/hashjoin.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "join/exec/node.h"
#include "verify/common.h"
#include "verify/hashed_rows.h"
#include "verify/strike.h"

#ifdef USE_ASSERT_CHECKING

/*
 * Work is counted in comparisons.  A filter's first strikes are all tested.
 * After that each strike earns one unit, and a test is made whenever the credit
 * is positive, so that late rows and rescans have their share.
 */
#define FIRST_WORK 20000
#define WORK_PER_TEST 16
#define BUCKETS_PER_WORK 64
#define MAX_KEYS 2000

static List *
add_key(List *keys, Datum key)
{
	return lappend(keys, DatumGetPointer(key));
}

/* The filter may strike a key whose left rows have all matched. */
static List *
keys_of_our_join(const SjNode *node, const SjKey *key)
{
	const SjTuple *left = &node->sides[SJ_LEFT].tuple;
	int column = key->columns[SJ_LEFT];
	List *keys = NIL;
	int n = 0;

	for (SjEntry *entry = node->team == NULL ? node->join.table.first : NULL;
		 entry != NULL && n++ < MAX_KEYS; entry = entry->next)
	{
		if (entry->rows != NULL && entry->key->hash != SJ_NO_KEY &&
			!sj_row_nulls(left, entry->key)[column])
			keys = add_key(keys, sj_row_value(left, entry->key, column));
	}
	return keys;
}

static List *
find_keys(SjFilter *filter)
{
	SjKeySample *sample = &filter->sample;
	List *keys = NIL;
	ListCell *lc;

	if (sample->join != NULL && IsA(sample->join, CustomScanState))
		return keys_of_our_join((SjNode *) sample->join, filter->key);

	if (sample->column > 0)
	{
		HashJoinState *join = castNode(HashJoinState, sample->join);

		sample->work += join->hj_HashTable->nbuckets / BUCKETS_PER_WORK;
		foreach (lc, sj_hashed_rows(join, MAX_KEYS))
		{
			bool isnull;
			Datum key = slot_getattr(lfirst(lc), sample->column, &isnull);

			if (!isnull)
				keys = add_key(keys, key);
		}
	}
	for (int i = 0; i < sample->nkeys && list_length(keys) < sample->nkeys; i++)
		keys = add_key(keys, sample->keys[i]);
	return keys;
}

/* Core's join may use the operator in several clauses, so try them all. */
static List *
find_collations(const SjFilter *filter)
{
	const PlanState *join = filter->sample.join;
	List *collations = NIL;
	ListCell *lc;

	if (join == NULL || IsA(join, CustomScanState) || IsA(join, NestLoopState))
		return list_make1_oid(filter->key->collation);

	foreach (lc, IsA(join, HashJoinState)
					 ? ((HashJoin *) join->plan)->hashclauses
					 : ((MergeJoin *) join->plan)->mergeclauses)
	{
		if (lfirst_node(OpExpr, lc)->opno == filter->key->opno)
			collations = list_append_unique_oid(
				collations, ((OpExpr *) lfirst(lc))->inputcollid);
	}
	if (collations == NIL)
		sj_verify_fail("its operator is not the join's", "key filter");
	return collations;
}

static bool
matches_a_key(SjFilter *filter, Datum value)
{
	List *collations = find_collations(filter);
	Datum operands[SJ_NUM_SIDES] = {value, value};
	FmgrInfo function;
	ListCell *key;
	ListCell *collation;

	if (filter->key->kind == SJ_KIND_OTHER)
		fmgr_info_copy(&function, &filter->key->equal_across,
					   CurrentMemoryContext);
	else
		fmgr_info(get_opcode(filter->key->opno), &function);
	if (!sj_verify_may_call(function.fn_oid))
		return false;

	foreach (key, find_keys(filter))
	{
		bool equal = true;

		CHECK_FOR_INTERRUPTS();
		filter->sample.work++;
		operands[filter->built_from] = PointerGetDatum(lfirst(key));
		foreach (collation, collations)
			equal &= DatumGetBool(
				FunctionCall2Coll(&function, lfirst_oid(collation),
								  operands[SJ_LEFT], operands[SJ_RIGHT]));
		if (equal)
			return true;
	}
	return false;
}

/* An integer column may be wider than the join's, through another equality. */
static void
test_strike(const SjTarget *target, Datum value, bool isnull)
{
	SjFilter *filter = target->filter;
	const SjKey *key = filter->key;
	BufferUsage buffers = pgBufferUsage;
	MemoryContext old;

	filter->sample.work += WORK_PER_TEST;
	if (isnull)
	{
		if (key->nulls != SJ_NULL_MATCHES_NOTHING)
			sj_verify_fail("it struck a NULL that can match", "key filter");
		return;
	}
	if (key->kind == SJ_KIND_INTEGER)
	{
		int64 number = sj_integer(value, target->width);

		value = Int64GetDatum(number);
		if (sj_integer(value, key->widths[sj_other_side(filter->built_from)]) !=
			number)
			return;
	}

	old = MemoryContextSwitchTo(AllocSetContextCreate(CurrentMemoryContext,
													  "pg_semijoin self-check",
													  ALLOCSET_DEFAULT_SIZES));
	if (matches_a_key(filter, value))
		sj_verify_fail("it struck a row that matches a key", "key filter");
	MemoryContextDelete(MemoryContextSwitchTo(old));
	pgBufferUsage = buffers;
}

static bool
can_afford_test(SjKeySample *sample)
{
	return sample->work < FIRST_WORK + ++sample->strikes;
}

void
sj_verify_strike(const SjTarget *target, Datum value, bool isnull)
{
	if (can_afford_test(&target->filter->sample))
		test_strike(target, value, isnull);
}

/* As sj_sieve().  The server, and not the sieve, finds a struck row's key. */
int
sj_verified_sieve(const SjTarget *target, const SjPageRows *rows)
{
	Relation table = target->table;
	OffsetNumber before[MaxHeapTuplesPerPage];
	int kept;

	memcpy(before, rows->offsets, rows->n * sizeof(OffsetNumber));
	kept = sj_sieve(target, rows);
	for (int i = 0, next = 0; i < rows->n; i++)
	{
		ItemId item = PageGetItemId(rows->page, before[i]);
		HeapTupleData tuple = {
			.t_len = ItemIdGetLength(item),
			.t_data = (HeapTupleHeader) PageGetItem(rows->page, item)};
		bool isnull;
		Datum value;

		if (next < kept && rows->offsets[next] == before[i])
			next++;
		else if (can_afford_test(&target->filter->sample))
		{
			value = heap_getattr(&tuple, target->column,
								 RelationGetDescr(table), &isnull);
			test_strike(target, value, isnull);
		}
	}
	return kept;
}

#endif
