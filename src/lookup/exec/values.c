/*
 * values.c
 *		The several values that one run of a lookup may look for.
 *
 * They are an array's elements, or the keys in the table of the hash join
 * above.  The rows of all of them are fetched before the first is returned, to
 * put them in stock's order.  Stock may stop at the first, so that work is
 * rationed: a run that would exceed it reads its input instead.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "executor/hashjoin.h"
#include "miscadmin.h"
#include "utils/array.h"

#include "lookup/exec/values.h"

static bool
want_hashed_keys(const SjValueSearch *search, double each, double *allowed)
{
	HashJoinState *join = search->join;
	HashJoinTable table = join->hj_HashTable;
	ExprContext *context = search->context;

	if (table == NULL || table->nbatch > 1 ||
		table->totalTuples * each > *allowed)
		return false;
	*allowed -= table->totalTuples * each;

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
			if (!sj_kept_want_key(search->kept))
				return false;
		}
	}
	return true;
}

static bool
want_elements(const SjValueSearch *search, double each, double *allowed)
{
	ExprContext *context = search->context;
	NullableDatum value;
	ArrayIterator elements;
	ArrayType *array;
	MemoryContext old;
	double work;
	bool wanted;

	ResetExprContext(context);
	value = sj_kept_list(search->kept);
	if (value.isnull)
		return true;

	old = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	array = DatumGetArrayTypeP(value.value);
	work = each * ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	wanted = work <= *allowed;
	*allowed -= wanted ? work : 0;

	elements = array_create_iterator(array, 0, NULL);
	while (wanted && array_iterate(elements, &value.value, &value.isnull))
	{
		CHECK_FOR_INTERRUPTS();
		wanted =
			value.isnull || sj_kept_want_element(search->kept, value.value);
	}
	MemoryContextSwitchTo(old);
	return wanted;
}

/* Start a probe for all of the run's values.  False if that would not pay. */
bool
sj_gather_values(const SjValueSearch *search, SjGather *gather,
				 SjPayback *payback)
{
	double each = sj_payback_work_of_probe(search->spilled);
	double ration = sj_payback_ration(payback);
	double allowed = ration;
	bool done;

	sj_gather_reset(gather);
	done = (search->join != NULL ? want_hashed_keys(search, each, &allowed)
								 : want_elements(search, each, &allowed)) &&
		   sj_gather_fetch(gather, search->map, &allowed);
	payback->gathered += ration - allowed;
	return done;
}
