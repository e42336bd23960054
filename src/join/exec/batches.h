/*
 * batches.h
 *		Spilling the rows that a pass cannot decide, and coming back to them.
 */
#ifndef SJ_JOIN_EXEC_BATCHES_H
#define SJ_JOIN_EXEC_BATCHES_H

#include "join/exec/node.h"

extern void sj_spill_to(SjNode *node, SjSideId side, int partition,
						uint32 hash);
extern void sj_postpone(SjNode *node, uint32 hash);
extern void sj_redirect_spills(SjNode *node, SjSideId side, SjStore *store);
extern void sj_add_shared_batches(SjNode *node, SjStore **left, SjStore **right,
								  int nstores, pg_atomic_uint32 *next);
extern bool sj_next_batch(SjNode *node, bool wants_unmatched, SjPass *pass);
extern void sj_drop_batches(SjNode *node);

extern Size sj_room_for_left_rows(const SjNode *node);
extern bool sj_surely_fits(const SjNode *node, SjSideId side, SjPartition rows);
extern SjPass sj_plan_pass(const SjNode *node, SjStoredRows left,
						   SjStoredRows right, int depth);

/*
 * The spill partition for a hash.  It is independent of the table's buckets,
 * and of the partition at any other depth.
 */
static inline int
sj_partition_of(const SjNode *node, uint32 hash)
{
	return (int) (sj_mix((uint64) (node->join.pass.depth + 1) << 32 | hash) &
				  (node->budget.spill.npartitions - 1));
}

/* Leave a side's current row to a later pass. */
static inline void
sj_spill(SjNode *node, SjSideId side, uint32 hash)
{
	sj_spill_to(node, side, sj_partition_of(node, hash), hash);
}

/* Has this pass spilled a build row to this partition? */
static inline bool
sj_has_spilled_to(const SjNode *node, int partition)
{
	const SjStore *spill = node->batches.spills[node->join.pass.build];

	return spill != NULL && sj_store_rows(spill, partition) > 0;
}

/* Might it have spilled one that matches this hash? */
static inline bool
sj_has_spilled(const SjNode *node, uint32 hash)
{
	return node->join.loaded.full && hash != SJ_NO_KEY &&
		   sj_has_spilled_to(node, sj_partition_of(node, hash));
}

#endif /* SJ_JOIN_EXEC_BATCHES_H */
