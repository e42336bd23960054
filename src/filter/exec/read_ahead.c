/*
 * read_ahead.c
 *		Reading a join's few outer rows before its many inner ones.
 *
 * Their keys can then spare most of the inner rows.  The outer rows wait here,
 * and the join gets them in their order.  A merge join may also have its few
 * inner rows read before its outer side sorts.
 *
 * Unless no outer row can fail, nothing is read ahead until it is certain that
 * stock would read it too.  The planner has then seen to it that some node
 * above wants all of the join's rows.  That leaves the hash joins that end
 * early if their table is empty: this one, and those on the way up.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/hashjoin.h"

#include "filter/exec/read_ahead.h"
#include "filter/exec/statement.h"
#include "runtime/fetch.h"

struct SjAhead
{
	JoinState *join;
	const SjFilterSpec *spec;
	List *joins_above;
	SjFilterMemory *memory;
	MemoryContext context;
	TupleTableSlot *slot;

	List *rows; /* MinimalTuple */
	Size size;
	int position; /* of the next one to return */
	bool ended;	  /* the input has no row after those */
	bool begun;	  /* rows have been read ahead */
};

/* The collector then returns slots of its own as well as its child's. */
SjAhead *
sj_ahead_create(PlanState *collector, const SjFilterSpec *spec)
{
	SjAhead *ahead = palloc0(sizeof(SjAhead));

	ahead->spec = spec;
	ahead->memory = &sj_filter_statement(collector->state)->memory;
	ahead->context = AllocSetContextCreate(
		CurrentMemoryContext, "pg_semijoin outer rows", ALLOCSET_DEFAULT_SIZES);
	ahead->slot = ExecInitExtraTupleSlot(
		collector->state, ExecGetResultType(collector), &TTSOpsMinimalTuple);
	collector->resultopsfixed = false;
	return ahead;
}

/* Until this is called, no row is read ahead. */
void
sj_ahead_start(SjAhead *ahead, JoinState *join, List *joins_above)
{
	ahead->join = join;
	ahead->joins_above = joins_above;
}

/*
 * Is it now certain that stock would read all the outer rows?  A join above
 * that has its table and still reads its outer side will read that to the end.
 * Harmless rows need no certainty, but under SERIALIZABLE they take locks.
 */
bool
sj_ahead_is_due(const SjAhead *ahead)
{
	const HashJoinState *join = (HashJoinState *) ahead->join;
	ListCell *lc;

	if (join == NULL)
		return false;
	if (ahead->spec->collecting == SJ_COLLECT_AHEAD)
		return !(ahead->spec->calls_stable && sj_fetch.may_pause) &&
			   !IsolationIsSerializable();
	foreach (lc, ahead->joins_above)
	{
		if (lfirst_node(HashJoinState, lc)->hj_HashTable == NULL)
			return false;
	}
	return !IsA(join, HashJoinState) ||
		   (join->hj_HashTable != NULL &&
			(join->hj_HashTable->totalTuples > 0 ||
			 !sj_drops_unmatched_outer_rows(join->js.jointype)));
}

/* Are the keys of further rows of no use?  A hash join may have built. */
bool
sj_ahead_is_over(const SjAhead *ahead)
{
	const HashJoinState *join = (HashJoinState *) ahead->join;

	return ahead->begun || join == NULL ||
		   (IsA(join, HashJoinState) && join->hj_HashTable != NULL);
}

/* Keep a row, or note the end.  Returns false if no more may be kept. */
bool
sj_ahead_keep(SjAhead *ahead, TupleTableSlot *slot)
{
	MemoryContext old;
	Size size;

	ahead->begun = true;
	if (TupIsNull(slot))
	{
		ahead->ended = true;
		return false;
	}

	old = MemoryContextSwitchTo(ahead->context);
	ahead->rows = lappend(ahead->rows, ExecCopySlotMinimalTuple(slot));
	MemoryContextSwitchTo(old);

	size = Min(GetMemoryChunkSpace(llast(ahead->rows)) + 2 * sizeof(ListCell),
			   ahead->memory->available);
	ahead->size += size;
	ahead->memory->available -= size;

	/* Take at most half of the memory that was free. */
	return ahead->size < ahead->memory->available &&
		   list_length(ahead->rows) < MaxAllocSize / sizeof(ListCell) / 4 &&
		   list_length(ahead->rows) <= ahead->spec->rows_ahead;
}

static void
release_rows(SjAhead *ahead)
{
	ExecClearTuple(ahead->slot);
	MemoryContextReset(ahead->context);
	ahead->memory->available += ahead->size;
	ahead->rows = NIL;
	ahead->size = 0;
	ahead->position = 0;
}

/* Returns false if the next row has to come from the input. */
bool
sj_ahead_next(SjAhead *ahead, TupleTableSlot **slot)
{
	if (ahead->position < list_length(ahead->rows))
	{
		*slot = ExecStoreMinimalTuple(list_nth(ahead->rows, ahead->position++),
									  ahead->slot, false);
		return true;
	}
	if (ahead->rows != NIL)
		release_rows(ahead);
	*slot = NULL;
	return ahead->ended;
}

/*
 * Pass on a row before any is read ahead.  The join holds it while it reads its
 * inner side, and reading ahead would then overwrite its slot, so it is copied.
 */
TupleTableSlot *
sj_ahead_pass(SjAhead *ahead, TupleTableSlot *slot)
{
	return TupIsNull(slot) ? slot : ExecCopySlot(ahead->slot, slot);
}

void
sj_ahead_reset(SjAhead *ahead)
{
	release_rows(ahead);
	ahead->ended = ahead->begun = false;
}
