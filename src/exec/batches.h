/*
 * batches.h
 *		Spilling the rows that a pass cannot decide, and coming back to them.
 */
#ifndef SJ_EXEC_BATCHES_H
#define SJ_EXEC_BATCHES_H

#include "exec/node.h"

extern void sj_spill(SjNode *node, SjSideId side, uint32 hash);
extern void sj_spill_table(SjNode *node);
extern void sj_add_shared_batches(SjNode *node, SjStore **left, SjStore **right,
								  int nstores, pg_atomic_uint32 *next);
extern SjSideId sj_cheaper_to_build(const SjNode *node, SjPartition left,
									SjPartition right);
extern bool sj_next_batch(SjNode *node);
extern void sj_drop_batches(SjNode *node);

/* Each depth scatters the hashes afresh, and differently from the table. */
static inline int
sj_partition_of(const SjNode *node, uint32 hash)
{
	return (int) (sj_mix((uint64) (node->join.depth + 1) << 32 | hash) &
				  (node->budget.spill.npartitions - 1));
}

/* Might this pass have spilled a build row that matches this hash? */
static inline bool
sj_has_spilled(const SjNode *node, uint32 hash)
{
	const SjStore *spill = node->join.spills[node->join.build];

	return spill != NULL && hash != SJ_NO_KEY &&
		   spill->directory->partitions[sj_partition_of(node, hash)].rows > 0;
}

#endif /* SJ_EXEC_BATCHES_H */
