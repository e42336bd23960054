/*
 * team.h
 *		The shared memory of a parallel join, and each participant's view of it.
 */
#ifndef SJ_JOIN_EXEC_TEAM_H
#define SJ_JOIN_EXEC_TEAM_H

#include "access/parallel.h"
#include "storage/barrier.h"
#include "storage/spin.h"

#include "join/exec/node.h"

/* The phases of the barrier; see parallel.c. */
typedef enum SjPhase
{
	SJ_PHASE_BUILD,
	SJ_PHASE_PROBE,
	SJ_PHASE_EMIT
} SjPhase;

/* A participant has a store for each side, and one for right rows set aside. */
#define SJ_SET_ASIDE SJ_NUM_SIDES
#define SJ_NUM_STORES (SJ_NUM_SIDES + 1)

/* The directories of all stores follow. */
typedef struct SjTeamShared
{
	Barrier barrier;
	pg_atomic_flag build_taken;
	pg_atomic_uint32 left_has_key;
	pg_atomic_uint32 left_has_nulls;
	pg_atomic_uint32 next_batch;
	dsa_pointer_atomic flags;

	SjMemoryShares budget;
	int size; /* the leader and all workers that may start */
	dsm_handle segment;
	SharedFileSet files;

	slock_t mutex;
	SjJoinCounters worker_stats;

	/* Read for every right row, so kept away from what else is written. */
	char before[PG_CACHE_LINE_SIZE];
	pg_atomic_uint64 nmatched;
	char after[PG_CACHE_LINE_SIZE];
} SjTeamShared;

typedef struct SjTeam
{
	SjTeamShared *shared;
	dsa_area *area;
	int own; /* this participant's number */
	SjStore **stores[SJ_NUM_STORES];
	pg_atomic_flag *flags; /* per left row */
	bool has_entered;
	bool attached; /* to the barrier */
	bool elected;  /* by the barrier, to count "Keys Built" for all */
} SjTeam;

extern Size sj_team_estimate(CustomScanState *css, ParallelContext *pcxt);
extern void sj_team_create(CustomScanState *css, ParallelContext *pcxt,
						   void *coordinate);
extern void sj_team_attach(CustomScanState *css, shm_toc *toc,
						   void *coordinate);
extern void sj_team_close_stores(SjNode *node);
extern void sj_team_recreate(SjNode *node);
extern void sj_team_report(SjNode *node);
extern void sj_team_leave(SjNode *node);

extern SjPhase sj_team_enter(SjNode *node);
extern SjPhase sj_team_phase(const SjNode *node);
extern void sj_team_finish_phase(SjNode *node, SjPhase phase);
extern void sj_team_detach(SjNode *node);

extern void sj_team_share_flags(SjNode *node, uint64 nrows);
extern void sj_team_finish_matching(SjNode *node);

/* Keys that every participant loads are counted once. */
static inline bool
sj_team_counts_keys(const SjNode *node)
{
	const SjJoin *join = &node->join;

	return node->team->elected ||
		   !join->inputs[sj_other_side(join->pass.build)].from_child;
}

/* Is this participant the first to ask for a left row that all of them hold? */
static inline bool
sj_team_take_row(SjNode *node, const SjLeftRow *row)
{
	pg_atomic_flag *flag = &node->team->flags[row->number];

	return pg_atomic_unlocked_test_flag(flag) && pg_atomic_test_set_flag(flag);
}

static inline void
sj_team_add_matches(SjNode *node, uint64 count)
{
	pg_atomic_fetch_add_u64(&node->team->shared->nmatched, (int64) count);
}

static inline uint64
sj_team_matches(const SjNode *node)
{
	return pg_atomic_read_u64(&node->team->shared->nmatched);
}

/* Whoever has returned a row must never wait; see parallel.c. */
static inline bool
sj_team_may_emit(const SjNode *node)
{
	return node->team == NULL || !node->team->attached;
}

#endif /* SJ_JOIN_EXEC_TEAM_H */
