/*
 * batches.c
 *		Spilling the rows that a pass cannot decide, and coming back to them.
 *
 * A pass spills both sides into partitions by hash.  Each pair of partitions
 * is a batch: the input of a later pass, which may spill in its turn.
 *
 * Left rows that all have one hash cannot be split that way.  If the right
 * side can be summarised, their batch builds that instead.  Otherwise they are
 * loaded a chunk at a time, and the right partition is read for each chunk.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "exec/batches.h"
#include "exec/join.h"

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
	if (node->join.spills[side] == NULL)
		node->join.spills[side] =
			sj_store_create(node->memory, node->budget.spill, &node->usage);
	return node->join.spills[side];
}

/* Leave a side's current row to a later pass. */
void
sj_spill(SjNode *node, SjSideId side, uint32 hash)
{
	sj_store_put(spill_store(node, side), sj_partition_of(node, hash),
				 &node->sides[side].tuple, hash);
}

static void
spill_packed(SjNode *node, SjSideId side, const SjRow *row)
{
	CHECK_FOR_INTERRUPTS();
	sj_tuple_unpack(&node->sides[side].tuple, row);
	sj_spill(node, side, row->hash);
}

/* Leave all that has been loaded to later passes, and empty the table. */
void
sj_spill_table(SjNode *node)
{
	SjJoin *join = &node->join;

	for (SjEntry *entry = join->table.first; entry != NULL; entry = entry->next)
	{
		for (SjLeftRow *row = entry->rows; row != NULL; row = row->next)
			spill_packed(node, SJ_LEFT, sj_left_row(row));
		for (int i = 0; join->build == SJ_RIGHT && i < node->summary.nwitnesses;
			 i++)
		{
			if (entry->witnesses[i] != NULL)
				spill_packed(node, SJ_RIGHT, entry->witnesses[i]);
		}
	}

	sj_note_memory(node);
	sj_join_begin_pass(node, join->build, join->depth);
	join->full = true;
}

static SjBatchSet *
push_level(SjNode *node)
{
	SjBatchSet *level =
		MemoryContextAllocZero(node->memory, sizeof(SjBatchSet));

	level->parent = node->join.levels;
	level->depth = node->join.depth + 1;
	node->join.levels = level;
	return level;
}

static void
pop_level(SjJoin *join)
{
	SjBatchSet *level = join->levels;

	join->levels = level->parent;
	for (int side = 0; side < SJ_NUM_SIDES; side++)
		sj_store_close(level->own[side]);
	pfree(level);
}

/* Batches that all participants wrote, and take in turn by counting up. */
void
sj_add_shared_batches(SjNode *node, SjStore **left, SjStore **right,
					  int nstores, pg_atomic_uint32 *next)
{
	SjBatchSet *level = push_level(node);

	level->stores[SJ_LEFT] = left;
	level->stores[SJ_RIGHT] = right;
	level->nstores = nstores;
	level->shared_next = next;
}

static void
add_spilled_batches(SjNode *node)
{
	SjBatchSet *level = push_level(node);

	level->nstores = 1;
	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		level->own[side] = spill_store(node, side);
		level->stores[side] = &level->own[side];
		node->join.spills[side] = NULL;
		sj_store_flush(level->own[side]);
	}
}

/* Unlike the planner, a later pass knows the sizes of its inputs. */
SjSideId
sj_cheaper_to_build(const SjNode *node, SjPartition left, SjPartition right)
{
	if (right.rows == 0)
		return SJ_RIGHT;
	if (node->summary.nrules > 0 &&
		(!left.mixed_hashes || right.bytes <= left.bytes))
		return SJ_RIGHT;
	return SJ_LEFT;
}

/* Returns false if the batch can produce no row. */
static bool
begin_batch(SjNode *node, SjBatchSet *level, int partition)
{
	SjPartition left =
		sj_stores_total(level->stores[SJ_LEFT], level->nstores, partition, 1);
	SjPartition right =
		sj_stores_total(level->stores[SJ_RIGHT], level->nstores, partition, 1);
	SjJoin *join = &node->join;

	if (left.rows == 0 || (right.rows == 0 && !node->anti))
		return false;

	sj_join_begin_pass(node, sj_cheaper_to_build(node, left, right),
					   level->depth);
	join->in_chunks = join->build == SJ_LEFT && !left.mixed_hashes;
	for (int side = 0; side < SJ_NUM_SIDES; side++)
		sj_join_read_from(node, side, level->stores[side], level->nstores,
						  partition, 1);
	return true;
}

static bool
begin_next_pass(SjNode *node)
{
	SjJoin *join = &node->join;

	if (join->in_chunks && join->full)
	{
		sj_join_begin_pass(node, SJ_LEFT, join->depth);
		join->in_chunks = true;
		sj_reader_rewind(&join->inputs[SJ_RIGHT].reader);
		return true;
	}

	if (join->spills[join->build] != NULL)
		add_spilled_batches(node);

	while (join->levels != NULL)
	{
		SjBatchSet *level = join->levels;
		uint32 partition = level->shared_next != NULL
							   ? pg_atomic_fetch_add_u32(level->shared_next, 1)
							   : level->next++;

		if (partition >= (uint32) node->budget.spill.npartitions)
			pop_level(join);
		else if (begin_batch(node, level, (int) partition))
			return true;
	}
	return false;
}

/* End the current pass and set up the next, if there is one. */
bool
sj_next_batch(SjNode *node)
{
	if (!begin_next_pass(node))
		return false;

	node->stats.extra_batches++;
	return true;
}

void
sj_drop_batches(SjNode *node)
{
	SjJoin *join = &node->join;

	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		sj_store_close(join->spills[side]);
		join->spills[side] = NULL;
	}
	while (join->levels != NULL)
		pop_level(join);
}
