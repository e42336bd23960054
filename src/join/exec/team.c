/*
 * team.c
 *		The shared memory of a parallel join, and each participant's view of it.
 *
 * parallel.c has the phases.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/wait_event.h"

#include "join/exec/team.h"

static Size
directory_size(const SjMemoryShares *budget)
{
	return sj_directory_size(
		Max(budget->spill.npartitions, budget->set_aside.npartitions));
}

Size
sj_team_estimate(CustomScanState *css, ParallelContext *pcxt)
{
	return add_size(MAXALIGN(sizeof(SjTeamShared)),
					mul_size(directory_size(&((SjNode *) css)->budget),
							 mul_size(SJ_NUM_STORES, pcxt->nworkers + 1)));
}

static void
open_stores(SjNode *node)
{
	SjTeam *team = node->team;
	SjTeamShared *shared = team->shared;
	SjSideId build = sj_planned_build(node);
	SjStoreShape shapes[SJ_NUM_STORES] = {
		node->budget.spill, node->budget.spill, node->budget.set_aside};

	shapes[build] = node->budget.shared_build;
	for (int i = 0; i < SJ_NUM_STORES * shared->size; i++)
	{
		SjStore *store = sj_store_create(
			node->memory, shapes[i % SJ_NUM_STORES], &node->usage);
		char *directory = (char *) shared + MAXALIGN(sizeof(SjTeamShared)) +
						  i * directory_size(&node->budget);

		sj_store_share(store, (SjDirectory *) directory, team->area,
					   &shared->files, i);
		team->stores[i % SJ_NUM_STORES][i / SJ_NUM_STORES] = store;
	}
}

/* Close this participant's view of the shared stores. */
void
sj_team_close_stores(SjNode *node)
{
	SjTeam *team = node->team;

	for (int i = 0; i < SJ_NUM_STORES * team->shared->size; i++)
	{
		SjStore **store = &team->stores[i % SJ_NUM_STORES][i / SJ_NUM_STORES];

		sj_store_close(*store);
		*store = NULL;
	}
	team->flags = NULL;
	team->elected = team->attached = team->has_entered = false;
}

static void
join_team(SjNode *node, SjTeamShared *shared)
{
	EState *estate = node->css.ss.ps.state;
	SjTeam *team = MemoryContextAllocZero(estate->es_query_cxt, sizeof(SjTeam));

	team->shared = shared;
	team->area = estate->es_query_dsa;
	team->own = ParallelWorkerNumber + 1;
	for (int i = 0; i < SJ_NUM_STORES; i++)
		team->stores[i] = MemoryContextAllocZero(
			estate->es_query_cxt, shared->size * sizeof(SjStore *));
	node->team = team;
	node->budget = shared->budget;
}

static void
init_progress(SjTeamShared *shared)
{
	BarrierInit(&shared->barrier, 0);
	pg_atomic_init_flag(&shared->build_taken);
	pg_atomic_init_u32(&shared->left_has_key, 0);
	pg_atomic_init_u32(&shared->left_has_nulls, 0);
	pg_atomic_init_u32(&shared->next_batch, 0);
	pg_atomic_init_u64(&shared->nmatched, 0);
	dsa_pointer_atomic_init(&shared->flags, InvalidDsaPointer);
}

void
sj_team_create(CustomScanState *css, ParallelContext *pcxt, void *coordinate)
{
	SjNode *node = (SjNode *) css;
	SjTeamShared *shared = coordinate;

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

/* Before a rescan, when the workers have gone and the stores are closed. */
void
sj_team_recreate(SjNode *node)
{
	SjTeam *team = node->team;
	dsa_pointer flags;

	open_stores(node);
	for (int i = 0; i < SJ_NUM_STORES * team->shared->size; i++)
		sj_store_erase(team->stores[i % SJ_NUM_STORES][i / SJ_NUM_STORES]);
	sj_team_close_stores(node);
	SharedFileSetDeleteAll(&team->shared->files);

	flags = dsa_pointer_atomic_read(&team->shared->flags);
	if (DsaPointerIsValid(flags))
		dsa_free(team->area, flags);
	init_progress(team->shared);
}

void
sj_team_attach(CustomScanState *css, shm_toc *toc, void *coordinate)
{
	SjTeamShared *shared = coordinate;

	SharedFileSetAttach(&shared->files, dsm_find_mapping(shared->segment));
	join_team((SjNode *) css, shared);
}

static void
move_stats(SjJoinCounters *to, SjJoinCounters *from)
{
	to->keys_built += from->keys_built;
	to->extra_batches += from->extra_batches;
	for (int side = 0; side < SJ_NUM_SIDES; side++)
		to->rows_read[side] += from->rows_read[side];
	to->rows_skipped += from->rows_skipped;
	to->failing_rows += from->failing_rows;
	to->tables_reused += from->tables_reused;
	to->peak_memory = Max(to->peak_memory, from->peak_memory);
	to->peak_disk += from->peak_disk;
	to->stopped_early |= from->stopped_early;
	*from = (SjJoinCounters){0};
}

/* A worker hands in its counters, and the leader collects them. */
void
sj_team_report(SjNode *node)
{
	SjTeamShared *shared = node->team->shared;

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

/* The DSM segment is about to be detached. */
void
sj_team_leave(SjNode *node)
{
	Assert(node->team->stores[SJ_LEFT][0] == NULL);
	node->team = NULL;
}

/* Attach to the barrier, and return the phase that the others are in. */
SjPhase
sj_team_enter(SjNode *node)
{
	SjTeam *team = node->team;

	Assert(!team->attached && !team->has_entered);
	open_stores(node);
	team->attached = team->has_entered = true;
	return (SjPhase) BarrierAttach(&team->shared->barrier);
}

/* The phase cannot change while this participant is attached and working. */
SjPhase
sj_team_phase(const SjNode *node)
{
	Assert(node->team->attached);
	return (SjPhase) BarrierPhase(&node->team->shared->barrier);
}

/* From now on this participant neither waits nor is waited for. */
void
sj_team_detach(SjNode *node)
{
	Assert(node->team->attached);
	BarrierDetach(&node->team->shared->barrier);
	node->team->attached = false;
}

/* Make what this participant wrote readable, and wait for the others. */
void
sj_team_finish_phase(SjNode *node, SjPhase phase)
{
	SjTeam *team = node->team;
	bool elected;

	Assert(sj_team_phase(node) == phase && phase != SJ_PHASE_EMIT);
	sj_note_memory(node);
	for (int i = 0; i < SJ_NUM_STORES; i++)
		sj_store_flush(team->stores[i][team->own]);

	elected = BarrierArriveAndWait(&team->shared->barrier, PG_WAIT_EXTENSION);
	team->elected |= elected && phase == SJ_PHASE_BUILD;
	Assert(sj_team_phase(node) == phase + 1);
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

/* Give each of so many left rows a flag, for sj_team_take_row(). */
void
sj_team_share_flags(SjNode *node, uint64 nrows)
{
	Assert(sj_team_phase(node) == SJ_PHASE_PROBE);
	node->team->flags = get_flags(node->team, nrows);
}

/* An anti join knows its rows only when every participant has got here. */
void
sj_team_finish_matching(SjNode *node)
{
	Assert(node->anti && node->join.pass.replicated);
	sj_team_finish_phase(node, SJ_PHASE_PROBE);
	sj_team_detach(node);
}
