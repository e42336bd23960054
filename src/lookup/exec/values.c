/*
 * values.c
 *		Probing for several values in one run of a lookup.
 *
 * They are an array's elements, or the keys in the table of the hash join
 * above.  The rows of all of them are fetched before the first is returned, to
 * put them in the child's order.  Stock may stop at the first row, so that work
 * is rationed: a run that would exceed its ration runs the child instead.
 */
#include "postgres.h"

#include "executor/hashjoin.h"
#include "miscadmin.h"
#include "utils/array.h"

#include "lookup/exec/values.h"

#define ROWS_PER_FILE_PROBE 10

/* Take the work of so many probes from the ration, if it has that much. */
static bool
pay_for_probes(const SjLookup *lookup, double count, double *ration)
{
	double work =
		count * (sj_lookup_has_spilled(lookup) ? ROWS_PER_FILE_PROBE : 1);

	if (work > *ration)
		return false;
	*ration -= work;
	return true;
}

static bool
want_hashed_keys(SjLookup *lookup, double *ration)
{
	HashJoinState *join = castNode(HashJoinState, lookup->join);
	HashJoinTable table = join->hj_HashTable;
	ExprContext *context = sj_lookup_context(lookup);

	if (table == NULL || table->nbatch > 1 ||
		!pay_for_probes(lookup, table->totalTuples, ration))
		return false;

	for (int i = 0, left = (int) table->totalTuples;
		 left > 0 && i < table->nbuckets; i++)
	{
		for (HashJoinTuple row = table->buckets.unshared[i]; row != NULL;
			 row = row->next.unshared, left--)
		{
			CHECK_FOR_INTERRUPTS();
			ResetExprContext(context);
			context->ecxt_innertuple = ExecStoreMinimalTuple(
				HJTUPLE_MINTUPLE(row), join->hj_HashTupleSlot, false);
			if (!sj_kept_want_key(lookup->kept))
				return false;
		}
	}
	return true;
}

static bool
want_elements(SjLookup *lookup, double *ration)
{
	ExprContext *context = sj_lookup_context(lookup);
	NullableDatum value;
	ArrayIterator elements;
	ArrayType *array;
	MemoryContext old;
	bool wanted;

	ResetExprContext(context);
	value = sj_kept_outer_array(lookup->kept);
	if (value.isnull)
		return true;

	old = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	array = DatumGetArrayTypeP(value.value);
	wanted = pay_for_probes(
		lookup, ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)), ration);
	elements = array_create_iterator(array, 0, NULL);
	while (wanted && array_iterate(elements, &value.value, &value.isnull))
	{
		CHECK_FOR_INTERRUPTS();
		wanted =
			value.isnull || sj_kept_want_element(lookup->kept, value.value);
	}
	MemoryContextSwitchTo(old);
	return wanted;
}

/* Start a probe for all of the run's values.  False if that would not pay. */
bool
sj_probe_values(SjLookup *lookup)
{
	double left = sj_payback_ration(&lookup->payback);

	return sj_kept_start_merge(lookup->kept) &&
		   (lookup->spec.key_is_list ? want_elements(lookup, &left)
									 : want_hashed_keys(lookup, &left)) &&
		   sj_map_merge_fetch(&lookup->merge, lookup->keeper.map, &left);
}
