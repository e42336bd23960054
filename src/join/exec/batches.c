/*
 * batches.c
 *		Spilling the rows that a pass cannot decide, and coming back to them.
 *
 * A pass spills both sides into partitions by hash.  Each pair of partitions
 * is a batch: the input of a later pass, which may spill in its turn.
 *
 * Rows that all have one hash cannot be split that way.  If the right side has
 * witnesses, their batch builds those.  If it is sorted, it is split by value;
 * see split.c.  Otherwise the left rows are loaded a chunk at a time, and the
 * right partition is read for each chunk.
 */
#include "postgres.h"

#include "join/exec/batches.h"

/* The batches that one pass left behind. */
typedef struct SjBatchSet
{
	struct SjBatchSet *parent;
	int depth;
	SjStore **stores[SJ_NUM_SIDES];
	int nstores;
	SjStore *own[SJ_NUM_SIDES]; /* NULL if the stores are shared */
	uint32 next;
	pg_atomic_uint32 *shared_next;
} SjBatchSet;

static SjStore *
spill_store(SjNode *node, SjSideId side)
{
	SjStore **store = &node->batches.spills[side];

	if (*store == NULL)
		*store =
			sj_store_create(node->memory, node->budget.spill, &node->usage);
	return *store;
}

void
sj_spill_to(SjNode *node, SjSideId side, int partition, uint32 hash)
{
	Assert(partition >= 0 && partition < node->budget.spill.npartitions);
	sj_store_put(spill_store(node, side), partition, &node->sides[side].tuple,
				 hash);
}

/* Put the current right row off; see postpone_if_overdue() in join.c. */
void
sj_postpone(SjNode *node, uint32 hash)
{
	SjStore **store = &node->batches.postponed;

	if (*store == NULL)
	{
		/* The table is complete, so the room that it has left is free. */
		const SjTable *table = &node->join.table;
		Size room = table->budget - Min(table->used, table->budget);
		SjStoreShape shape = {.npartitions = 1,
							  .block_size = node->budget.spill.block_size,
							  .memory = room / 2,
							  .from_both_ends = true};

		*store = sj_store_create(node->memory, shape, &node->usage);
	}
	sj_store_put(*store, 0, &node->sides[SJ_RIGHT].tuple, hash);
}

static void
drop_postponed(SjBatches *batches)
{
	sj_store_close(batches->postponed);
	batches->postponed = NULL;
}

/* Spill a side to a store of the caller's, until called again with NULL. */
void
sj_redirect_spills(SjNode *node, SjSideId side, SjStore *store)
{
	Assert((store == NULL) != (node->batches.spills[side] == NULL));
	node->batches.spills[side] = store;
}

static SjBatchSet *
push_set(SjNode *node)
{
	SjBatchSet *set = MemoryContextAllocZero(node->memory, sizeof(SjBatchSet));

	set->parent = node->batches.waiting;
	set->depth = node->join.pass.depth + 1;
	node->batches.waiting = set;
	return set;
}

static void
pop_set(SjBatches *batches)
{
	SjBatchSet *set = batches->waiting;

	batches->waiting = set->parent;
	for (int side = 0; side < SJ_NUM_SIDES; side++)
		sj_store_close(set->own[side]);
	pfree(set);
}

/* Batches that all participants wrote, and take in turn by counting up. */
void
sj_add_shared_batches(SjNode *node, SjStore **left, SjStore **right,
					  int nstores, pg_atomic_uint32 *next)
{
	SjBatchSet *set = push_set(node);

	set->stores[SJ_LEFT] = left;
	set->stores[SJ_RIGHT] = right;
	set->nstores = nstores;
	set->shared_next = next;
}

static void
add_spilled_batches(SjNode *node)
{
	SjBatchSet *set = push_set(node);

	set->nstores = 1;
	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		set->own[side] = spill_store(node, side);
		set->stores[side] = &set->own[side];
		node->batches.spills[side] = NULL;
		sj_store_flush(set->own[side]);
	}
}

/* Left rows must leave room for what is kept of the right rows. */
Size
sj_room_for_left_rows(const SjNode *node)
{
	Size budget = node->join.table.budget;

	if (node->join.strategy == SJ_RESIDUAL_SORTED)
		return budget / 2;
	return node->join.strategy == SJ_RESIDUAL_WITNESSES ? budget / 4 * 3
														: budget;
}

/* What right rows take once sorted, apart from their entries. */
static double
sorted_size(const SjNode *node, SjPartition rows)
{
	return (double) rows.bytes +
		   (double) rows.rows * (double) sj_right_row_overhead(node->search);
}

/* Would the table take these rows of a side even if all their keys differ? */
bool
sj_surely_fits(const SjNode *node, SjSideId side, SjPartition rows)
{
	const SjJoin *join = &node->join;
	bool sorted = join->strategy == SJ_RESIDUAL_SORTED;
	double bytes = sorted && side == SJ_RIGHT ? sorted_size(node, rows)
											  : (double) rows.bytes;
	Size room = sorted && side == SJ_LEFT ? sj_room_for_left_rows(node)
										  : join->table.budget;

	return sj_table_bound(&join->table, (double) rows.rows, bytes) <=
		   (double) room;
}

/* Build the smaller side, where the residual's strategy allows either. */
static SjSideId
cheaper_to_build(const SjNode *node, SjPartition left, SjPartition right)
{
	SjResidualStrategy strategy = node->join.strategy;

	if (right.rows == 0)
		return SJ_RIGHT;
	if (strategy == SJ_RESIDUAL_PAIRWISE)
		return SJ_LEFT;
	if (strategy == SJ_RESIDUAL_SORTED)
		return 2 * left.rows < right.rows && sj_surely_fits(node, SJ_LEFT, left)
				   ? SJ_LEFT
				   : SJ_RIGHT;
	return !left.mixed_hashes || right.bytes <= left.bytes ? SJ_RIGHT : SJ_LEFT;
}

/* Unlike the planner, a later pass knows the sizes of its inputs. */
SjPass
sj_plan_pass(const SjNode *node, SjStoredRows left, SjStoredRows right,
			 int depth)
{
	SjPartition totals[] = {sj_stored_total(left), sj_stored_total(right)};
	SjSideId build = cheaper_to_build(node, totals[SJ_LEFT], totals[SJ_RIGHT]);
	SjPass pass = {.build = build, .sources = {left, right}, .depth = depth};

	pass.one_hash = !totals[build].mixed_hashes;
	pass.too_large =
		build == SJ_RIGHT && node->join.strategy == SJ_RESIDUAL_SORTED &&
		sorted_size(node, totals[build]) > (double) node->join.table.budget;
	return pass;
}

/*
 * Turn what the current pass has spilled into batches, and find the next pass
 * if there is one.  A batch with no right rows matters only if unmatched left
 * rows are wanted.
 */
bool
sj_next_batch(SjNode *node, bool wants_unmatched, SjPass *pass)
{
	SjBatchSet *set;

	drop_postponed(&node->batches);
	if (node->batches.spills[node->join.pass.build] != NULL)
		add_spilled_batches(node);
	Assert(node->batches.spills[SJ_LEFT] == NULL &&
		   node->batches.spills[SJ_RIGHT] == NULL);

	while ((set = node->batches.waiting) != NULL)
	{
		int partition =
			(int) (set->shared_next != NULL
					   ? pg_atomic_fetch_add_u32(set->shared_next, 1)
					   : set->next++);
		SjStoredRows left = {set->stores[SJ_LEFT], set->nstores, partition, 1};
		SjStoredRows right = {set->stores[SJ_RIGHT], set->nstores, partition,
							  1};

		if (partition >= node->budget.spill.npartitions)
			pop_set(&node->batches);
		else if (sj_stored_total(left).rows > 0 &&
				 (wants_unmatched || sj_stored_total(right).rows > 0))
		{
			*pass = sj_plan_pass(node, left, right, set->depth);
			return true;
		}
	}
	return false;
}

void
sj_drop_batches(SjNode *node)
{
	drop_postponed(&node->batches);
	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		sj_store_close(node->batches.spills[side]);
		node->batches.spills[side] = NULL;
	}
	while (node->batches.waiting != NULL)
		pop_set(&node->batches);
}
