/*
 * parallel.c
 *		Running one join in several processes.
 *
 * In the first phase each participant puts its share of the build side in a
 * shared store; a right side is summarised first.  What follows depends on
 * whether all of that fits in one participant's table.
 *
 * If it fits, each loads it all into a table of its own and streams its share
 * of the other side.  Lookups then touch no shared memory, however hot a key
 * is.  Built left, a row belongs to whoever first sets its shared flag: a semi
 * join emits it then, and an anti join waits for all to finish matching and
 * emits the rows that are still to be had.
 *
 * If not, the second phase puts the other side in shared stores as well, and
 * then each participant joins whole batches on its own.
 *
 * No participant waits after it has emitted a row: it could be waiting for a
 * worker that is blocked on its queue to the leader.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/barrier.h"
#include "storage/spin.h"
#include "utils/wait_event.h"

#include "exec/batches.h"
#include "exec/join.h"
#include "exec/lookup.h"
#include "exec/null_aware.h"
#include "exec/parallel.h"
#include "exec/pushdown.h"

enum
{
	PHASE_BUILD,
	PHASE_PROBE,
	PHASE_EMIT
};

/* A participant has a store for each side, and one more for NOT IN. */
#define NULL_ROWS SJ_NUM_SIDES
#define NUM_STORES (SJ_NUM_SIDES + 1)

/* The directories of all stores follow. */
typedef struct SjShared
{
	Barrier barrier;
	pg_atomic_flag build_taken;
	pg_atomic_uint32 left_has_nulls;
	pg_atomic_uint32 next_batch;
	dsa_pointer_atomic flags;

	SjBudget budget;
	int size; /* the leader and all workers that may start */
	dsm_handle segment;
	SharedFileSet files;

	slock_t mutex;
	SjStats worker_stats;

	/* Read for every right row, so kept away from what else is written. */
	char before[PG_CACHE_LINE_SIZE];
	pg_atomic_uint64 nmatched;
	char after[PG_CACHE_LINE_SIZE];
} SjShared;

typedef struct SjTeam
{
	SjShared *shared;
	dsa_area *area;
	int own; /* this participant's number */
	SjStore **stores[NUM_STORES];
	pg_atomic_flag *flags; /* per left row */
	bool elected;
} SjTeam;

static Size
directory_size(const SjBudget *budget)
{
	return sj_directory_size(
		Max(budget->spill.npartitions, budget->null_rows.npartitions));
}

Size
sj_team_estimate(CustomScanState *css, ParallelContext *pcxt)
{
	return add_size(MAXALIGN(sizeof(SjShared)),
					mul_size(directory_size(&((SjNode *) css)->budget),
							 mul_size(NUM_STORES, pcxt->nworkers + 1)));
}

static void
open_stores(SjNode *node)
{
	SjTeam *team = node->team;
	SjShared *shared = team->shared;
	SjSideId build = node->flags & SJ_FLAG_BUILD_LEFT ? SJ_LEFT : SJ_RIGHT;
	SjStoreShape shapes[NUM_STORES] = {node->budget.spill, node->budget.spill,
									   node->budget.null_rows};

	shapes[build] = node->budget.shared_build;
	for (int i = 0; i < NUM_STORES * shared->size; i++)
	{
		SjStore *store =
			sj_store_create(node->memory, shapes[i % NUM_STORES], &node->usage);
		char *directory = (char *) shared + MAXALIGN(sizeof(SjShared)) +
						  i * directory_size(&node->budget);

		sj_store_share(store, (SjDirectory *) directory, team->area,
					   &shared->files, i);
		team->stores[i % NUM_STORES][i / NUM_STORES] = store;
	}
}

/* Close this participant's view of the shared stores. */
void
sj_team_reset(SjNode *node)
{
	SjTeam *team = node->team;

	for (int i = 0; i < NUM_STORES * team->shared->size; i++)
	{
		SjStore **store = &team->stores[i % NUM_STORES][i / NUM_STORES];

		sj_store_close(*store);
		*store = NULL;
	}
	team->flags = NULL;
	team->elected = false;
}

static void
join_team(SjNode *node, SjShared *shared)
{
	EState *estate = node->css.ss.ps.state;
	SjTeam *team = MemoryContextAllocZero(estate->es_query_cxt, sizeof(SjTeam));

	team->shared = shared;
	team->area = estate->es_query_dsa;
	team->own = ParallelWorkerNumber + 1;
	for (int i = 0; i < NUM_STORES; i++)
		team->stores[i] = MemoryContextAllocZero(
			estate->es_query_cxt, shared->size * sizeof(SjStore *));
	node->team = team;
	node->budget = shared->budget;
}

static void
init_progress(SjShared *shared)
{
	BarrierInit(&shared->barrier, 0);
	pg_atomic_init_flag(&shared->build_taken);
	pg_atomic_init_u32(&shared->left_has_nulls, 0);
	pg_atomic_init_u32(&shared->next_batch, 0);
	pg_atomic_init_u64(&shared->nmatched, 0);
	dsa_pointer_atomic_init(&shared->flags, InvalidDsaPointer);
}

void
sj_team_create(CustomScanState *css, ParallelContext *pcxt, void *coordinate)
{
	SjNode *node = (SjNode *) css;
	SjShared *shared = coordinate;

	/* Without a segment no worker can start, and the leader runs alone. */
	if (pcxt->seg == NULL)
		return;

	memset(shared, 0, css->pscan_len);
	init_progress(shared);
	shared->budget = node->budget;
	shared->size = pcxt->nworkers + 1;
	shared->segment = dsm_segment_handle(pcxt->seg);
	SharedFileSetInit(&shared->files, pcxt->seg);
	SpinLockInit(&shared->mutex);
	join_team(node, shared);
}

/* Before a rescan, when the workers have gone. */
void
sj_team_recreate(CustomScanState *css, ParallelContext *pcxt, void *coordinate)
{
	SjNode *node = (SjNode *) css;
	SjTeam *team = node->team;
	dsa_pointer flags;

	if (team == NULL)
		return;

	sj_node_reset(node);
	open_stores(node);
	for (int i = 0; i < NUM_STORES * team->shared->size; i++)
		sj_store_erase(team->stores[i % NUM_STORES][i / NUM_STORES]);
	sj_team_reset(node);
	SharedFileSetDeleteAll(&team->shared->files);

	flags = dsa_pointer_atomic_read(&team->shared->flags);
	if (DsaPointerIsValid(flags))
		dsa_free(team->area, flags);
	init_progress(team->shared);
}

void
sj_team_attach(CustomScanState *css, shm_toc *toc, void *coordinate)
{
	SjShared *shared = coordinate;

	SharedFileSetAttach(&shared->files, dsm_find_mapping(shared->segment));
	join_team((SjNode *) css, shared);
}

static void
move_stats(SjStats *to, SjStats *from)
{
	to->keys_built += from->keys_built;
	to->extra_batches += from->extra_batches;
	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		to->rows_read[side] += from->rows_read[side];
		to->rows_skipped[side] += from->rows_skipped[side];
	}
	to->peak_memory = Max(to->peak_memory, from->peak_memory);
	to->peak_disk += from->peak_disk;
	to->stopped_early |= from->stopped_early;
	*from = (SjStats){0};
}

/* A worker hands in its counters, and the leader collects them. */
void
sj_team_report(SjNode *node)
{
	SjShared *shared = node->team->shared;

	SpinLockAcquire(&shared->mutex);
	if (IsParallelWorker())
	{
		node->stats.peak_disk = node->usage.peak_disk;
		node->usage.peak_disk = 0;
		move_stats(&shared->worker_stats, &node->stats);
	}
	else
		move_stats(&node->stats, &shared->worker_stats);
	SpinLockRelease(&shared->mutex);
}

/*
 * Shared memory is about to go.  This also runs after every FETCH, but a
 * cursor has no team.
 */
void
sj_team_shutdown(CustomScanState *css)
{
	SjNode *node = (SjNode *) css;

	if (node->team == NULL)
		return;

	sj_team_report(node);
	sj_node_reset(node);
	node->team = NULL;
}

/* Make what this participant wrote readable, and wait for the others. */
static bool
finish_phase(SjNode *node)
{
	SjTeam *team = node->team;

	sj_note_memory(node);
	for (int i = 0; i < NUM_STORES; i++)
		sj_store_flush(team->stores[i][team->own]);
	return BarrierArriveAndWait(&team->shared->barrier, PG_WAIT_EXTENSION);
}

/*
 * A participant with no share of the other side need not help.  Any that has
 * one got it during this phase, and reads the build side to its end.
 */
static void
share_build_side(SjNode *node)
{
	SjTeam *team = node->team;
	SjJoin *join = &node->join;

	if (sj_join_is_needless(node))
		return;
	if (!(node->flags & SJ_FLAG_PARTIAL_BUILD) &&
		!pg_atomic_test_set_flag(&team->shared->build_taken))
		return;

	join->spills[join->build] = team->stores[join->build][team->own];
	join->full = join->build == SJ_LEFT;
	sj_join_load(node);
	sj_spill_table(node);
	join->spills[join->build] = NULL;

	if (node->null_aware != NULL && sj_null_aware_left_has_nulls(node))
		pg_atomic_write_u32(&team->shared->left_has_nulls, 1);
}

static void
share_probe_side(SjNode *node)
{
	SjTeam *team = node->team;
	SjSideId side = sj_other_side(node->join.build);
	uint32 hash;

	if (side == SJ_RIGHT)
		sj_pushdown_build(node, team->stores[SJ_LEFT], team->shared->size);

	while (sj_read_row(node, side, &hash))
	{
		if (side == SJ_LEFT || sj_pushdown_passes(node))
			sj_store_put(team->stores[side][team->own],
						 sj_partition_of(node, hash), &node->sides[side].tuple,
						 hash);
		if (side == SJ_RIGHT && node->residual == NULL)
			sj_pushdown_retire(node);
	}
}

/* Several participants may make the flags at once; the first to finish wins. */
static pg_atomic_flag *
get_flags(SjTeam *team, uint64 count)
{
	dsa_pointer flags = dsa_pointer_atomic_read(&team->shared->flags);

	if (!DsaPointerIsValid(flags))
	{
		dsa_pointer own = dsa_allocate_extended(
			team->area, (count + 1) * sizeof(pg_atomic_flag), DSA_ALLOC_HUGE);
		pg_atomic_flag *array = dsa_get_address(team->area, own);

		for (uint64 i = 0; i < count; i++)
			pg_atomic_init_flag(&array[i]);
		if (dsa_pointer_atomic_compare_exchange(&team->shared->flags, &flags,
												own))
			return array;
		dsa_free(team->area, own);
	}
	pg_read_barrier();
	return dsa_get_address(team->area, flags);
}

static SjJoinState
start_with_own_table(SjNode *node, uint64 nrows)
{
	SjTeam *team = node->team;
	SjJoin *join = &node->join;
	bool waits = join->build == SJ_LEFT && node->anti;
	bool too_late = BarrierPhase(&team->shared->barrier) == PHASE_EMIT;

	if (!waits || too_late)
		BarrierDetach(&team->shared->barrier);
	if (too_late)
		return SJ_DONE;

	sj_join_read_from(node, join->build, team->stores[join->build],
					  team->shared->size, 0, node->budget.spill.npartitions);

	/* The rows come by partition, so spilling them must scatter them afresh. */
	join->depth = 1;
	if (join->build == SJ_LEFT)
	{
		join->replicated = true;
		team->flags = get_flags(team, nrows);
	}
	return SJ_BUILD;
}

static SjJoinState
start_with_shared_batches(SjNode *node)
{
	SjTeam *team = node->team;
	SjShared *shared = team->shared;

	if (BarrierPhase(&shared->barrier) == PHASE_PROBE)
	{
		share_probe_side(node);
		finish_phase(node);
	}
	BarrierDetach(&shared->barrier);

	sj_add_shared_batches(node, team->stores[SJ_LEFT], team->stores[SJ_RIGHT],
						  shared->size, &shared->next_batch);
	return SJ_NEXT_BATCH;
}

/* Join in at whatever phase the others have reached. */
SjJoinState
sj_team_start(SjNode *node)
{
	SjTeam *team = node->team;
	SjShared *shared = team->shared;
	SjJoin *join = &node->join;
	SjPartition total;

	open_stores(node);
	if (node->null_aware != NULL)
		sj_null_aware_share(node, team->stores[NULL_ROWS], shared->size,
							team->own);

	if (BarrierAttach(&shared->barrier) == PHASE_BUILD)
	{
		share_build_side(node);
		team->elected = finish_phase(node);
		sj_join_begin_pass(node, join->build, 0);
	}
	if (pg_atomic_read_u32(&shared->left_has_nulls) != 0)
		sj_null_aware_assume_left_nulls(node);

	total = sj_stores_total(team->stores[join->build], shared->size, 0,
							node->budget.spill.npartitions);
	if (sj_table_bound(&join->table, (double) total.rows,
					   (double) total.bytes) <= (double) node->budget.table)
		return start_with_own_table(node, total.rows);
	return start_with_shared_batches(node);
}

/* Keys that every participant loads are counted once. */
bool
sj_team_counts_keys(const SjNode *node)
{
	const SjJoin *join = &node->join;

	return node->team->elected ||
		   !join->inputs[sj_other_side(join->build)].from_child;
}

/* Is this participant the first to ask for the row? */
bool
sj_team_claim(SjNode *node, const SjLeftRow *row)
{
	pg_atomic_flag *flag = &node->team->flags[row->number];

	return pg_atomic_unlocked_test_flag(flag) && pg_atomic_test_set_flag(flag);
}

void
sj_team_add_matches(SjNode *node, uint64 count)
{
	pg_atomic_fetch_add_u64(&node->team->shared->nmatched, (int64) count);
}

uint64
sj_team_matches(const SjNode *node)
{
	return pg_atomic_read_u64(&node->team->shared->nmatched);
}

/* An anti join knows its rows only when every participant has got here. */
void
sj_team_finish_matching(SjNode *node)
{
	finish_phase(node);
	BarrierDetach(&node->team->shared->barrier);
}
