/*
 * budget.c
 *		Dividing the join's memory among its parts.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "join/exec/budget.h"

/* Each partition has a buffer of one block while a pass spills. */
#define MIN_PARTITIONS 8
#define MAX_PARTITIONS 64
#define MIN_BLOCK_SIZE ((Size) 256)
#define MAX_BLOCK_SIZE ((Size) 32 * 1024)

/* Down to this, smaller writes cost less than partitioning a second time. */
#define FAIR_BLOCK_SIZE ((Size) 2 * 1024)

/* For the SjDirectory of each waiting batch, and AllocSet's overhead. */
#define MIN_RESERVE ((Size) 16 * 1024)

/* Rounded down to a power of two, as the allocator rounds up to one. */
static Size
block_size_for(Size buffers, int npartitions)
{
	Size size = Min(Max(buffers / npartitions, MIN_BLOCK_SIZE), MAX_BLOCK_SIZE);

	return pg_prevpower2_32((uint32) size);
}

/*
 * Everything but the table gets a fixed share, whatever the estimates say, so
 * that a join can start to spill at any moment without passing the limit.
 */
SjMemoryShares
sj_divide_memory(const SjNode *node)
{
	Size limit = get_hash_memory_limit();
	Size eighth = limit / 8;
	SjMemoryShares budget = {.filters = eighth};
	SjStoreShape *spill = &budget.spill;
	Size taken = budget.filters + MIN_RESERVE + limit / 32;

	spill->npartitions = (int) pg_prevpower2_32((uint32) Min(
		Max(eighth / FAIR_BLOCK_SIZE, MIN_PARTITIONS), MAX_PARTITIONS));
	spill->block_size = block_size_for(eighth, spill->npartitions);
	taken += (spill->npartitions + SJ_NUM_SIDES) * spill->block_size;

	if (node->css.ss.ps.plan->parallel_aware)
	{
		budget.shared_build = *spill;
		budget.shared_build.memory = eighth;
		taken += eighth;
	}

	/*
	 * Four such stores can be open: one for each side, and the input and output
	 * of a round.  Each takes half of its share for buffers and half for rows.
	 */
	if (node->null_aware_keys > 0 || sj_prechecks_operands(node))
	{
		budget.set_aside.npartitions =
			1 << Min(node->null_aware_keys, SJ_PATTERN_BITS);
		budget.set_aside.block_size =
			block_size_for(eighth / 8, budget.set_aside.npartitions);
		budget.set_aside.memory = eighth / 8;
		taken += eighth;
	}

	budget.table = limit - taken;
	return budget;
}
