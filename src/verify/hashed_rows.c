/*
 * hashed_rows.c
 *		Self-check: the rows that one of core's hash joins has in memory.
 */
#include "postgres.h"

#include "executor/hashjoin.h"
#include "executor/tuptable.h"

#include "verify/hashed_rows.h"

#ifdef USE_ASSERT_CHECKING

/* Returns slots that point into the table.  A shared table is not read. */
List *
sj_hashed_rows(const HashJoinState *join, int most)
{
	HashJoinTable table = join->hj_HashTable;
	TupleDesc descriptor;
	List *rows = NIL;

	if (table == NULL || table->parallel_state != NULL)
		return NIL;

	descriptor =
		CreateTupleDescCopy(join->hj_HashTupleSlot->tts_tupleDescriptor);
	for (int i = 0; i < table->nbuckets && list_length(rows) < most; i++)
	{
		for (HashJoinTuple row = table->buckets.unshared[i];
			 row != NULL && list_length(rows) < most; row = row->next.unshared)
			rows = lappend(rows, ExecStoreMinimalTuple(
									 HJTUPLE_MINTUPLE(row),
									 MakeSingleTupleTableSlot(
										 descriptor, &TTSOpsMinimalTuple),
									 false));
	}
	return rows;
}

#endif
