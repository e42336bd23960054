/*
 * parallel.c
 *		Running one join in several processes.
 *
 * One barrier steps through three phases.  A participant may come late or not
 * at all, so it asks which phase it has joined, and does only what is left.
 *
 * BUILD: each puts its share of the build side in a shared store; of a right
 * side that has witnesses, only those.  All wait, and then see the same total.
 * So all agree on whether that fits in one participant's table.
 *
 * PROBE, if it fits: each loads it all into a table of its own and streams its
 * share of the other side.  Probes then touch no shared memory, however hot a
 * key is.  Built left, a row belongs to whoever first sets its shared flag.
 *
 *	built right			detaches at once, and emits as it goes
 *	built left, semi	likewise, emitting the rows whose flags it sets
 *	built left, anti	waits for all to finish matching, then detaches
 *
 * PROBE, if not: each puts its share of the other side in shared stores as
 * well, waits for the others, and detaches.
 *
 * EMIT: an anti join built left emits the rows whose flags are unset, or
 * each participant joins whole batches on its own.  No one waits any more.
 *
 * The rule that prevents deadlock: a participant detaches before it emits its
 * first row.  A worker that emits can block on its queue to the leader, so the
 * leader must never be waiting for it at the barrier.
 *
 * Where all have detached, the barrier stays in PROBE for good.  Whoever comes
 * then loads a table too, and finds the other side's partial scan at its end.
 */
#include "postgres.h"

#include "join/exec/batches.h"
#include "join/exec/input.h"
#include "join/exec/join.h"
#include "join/exec/parallel.h"
#include "join/exec/team.h"

/*
 * The BUILD phase.  A participant that gets no row of the other side's partial
 * scan skips it.  Whoever does get one is still in this phase, and so will read
 * the build side to its end.
 */
static void
share_build_side(SjNode *node, SjSideId build)
{
	SjTeam *team = node->team;

	Assert(sj_team_phase(node) == SJ_PHASE_BUILD);
	if (sj_join_is_needless(node, build))
		return;
	if (!(node->flags & SJ_FLAG_PARTIAL_BUILD) &&
		!pg_atomic_test_set_flag(&team->shared->build_taken))
		return;

	sj_join_pool(node, build, team->stores[build][team->own]);
	if (node->sides[SJ_LEFT].has_key)
		pg_atomic_write_u32(&team->shared->left_has_key, 1);
	if (node->set_aside.left_has_nulls)
		pg_atomic_write_u32(&team->shared->left_has_nulls, 1);
}

static void
share_probe_side(SjNode *node, SjSideId side)
{
	SjTeam *team = node->team;
	uint32 hash;

	Assert(sj_team_phase(node) == SJ_PHASE_PROBE);
	if (side == SJ_RIGHT &&
		pg_atomic_read_u32(&team->shared->left_has_key) == 0 &&
		pg_atomic_read_u32(&team->shared->left_has_nulls) == 0)
		return;
	if (side == SJ_RIGHT)
		sj_pushdown_build(node, team->stores[SJ_LEFT], team->shared->size);

	while (sj_read_row(node, side, &hash))
	{
		if (side == SJ_LEFT || sj_pushdown_passes(node))
			sj_store_put(team->stores[side][team->own],
						 sj_partition_of(node, hash), &node->sides[side].tuple,
						 hash);
		if (side == SJ_RIGHT && node->strategy == SJ_RESIDUAL_NONE)
			sj_pushdown_retire(node);
	}
}

static void
begin_with_own_table(SjNode *node, SjSideId build, SjStoredRows rows)
{
	/* The rows come by partition, so spilling them must scatter them afresh. */
	SjPass pass = {.build = build, .depth = 1, .replicated = build == SJ_LEFT};

	/* The others have matched all right rows, and hold all left rows. */
	if (sj_team_phase(node) == SJ_PHASE_EMIT)
	{
		Assert(pass.replicated && node->anti);
		sj_team_detach(node);
		sj_join_skip(node);
		return;
	}

	if (pass.replicated)
		sj_team_share_flags(node, sj_stored_total(rows).rows);
	if (!pass.replicated || !node->anti)
		sj_team_detach(node);
	pass.sources[build] = rows;
	sj_join_begin(node, pass);
}

static void
begin_with_shared_batches(SjNode *node, SjSideId build)
{
	SjTeam *team = node->team;

	if (sj_team_phase(node) == SJ_PHASE_PROBE)
	{
		share_probe_side(node, sj_other_side(build));
		sj_team_finish_phase(node, SJ_PHASE_PROBE);
	}
	sj_team_detach(node);

	sj_add_shared_batches(node, team->stores[SJ_LEFT], team->stores[SJ_RIGHT],
						  team->shared->size, &team->shared->next_batch);
	sj_join_begin_batches(node);
}

/*
 * Right rows on which an operand fails must meet the left rows that no
 * participant has matched.  With all left rows in every table, a semi join
 * would have to wait for the others to learn which those are, and may not wait
 * once it has emitted a row.
 */
static bool
can_use_own_table(const SjNode *node, SjSideId build, SjStoredRows rows)
{
	if (build == SJ_LEFT && !node->anti && sj_prechecks_operands(node))
		return false;
	return sj_surely_fits(node, build, sj_stored_total(rows));
}

/* Join in at whatever phase the others have reached, and begin the join. */
void
sj_parallel_begin(SjNode *node)
{
	SjTeam *team = node->team;
	int size = team->shared->size;
	SjSideId build = sj_planned_build(node);
	SjStoredRows rows = {team->stores[build], size, 0,
						 node->budget.spill.npartitions};
	SjPhase phase = sj_team_enter(node);

	if (node->rounds != NULL)
		sj_set_aside_share(node, team->stores[SJ_SET_ASIDE], size, team->own);

	sj_join_pool(node, build, NULL);
	if (phase == SJ_PHASE_BUILD)
	{
		share_build_side(node, build);
		sj_team_finish_phase(node, SJ_PHASE_BUILD);
	}
	if (pg_atomic_read_u32(&team->shared->left_has_nulls) != 0)
		node->set_aside.left_has_nulls = true;

	if (can_use_own_table(node, build, rows))
		begin_with_own_table(node, build, rows);
	else
		begin_with_shared_batches(node, build);
}
