/*
 * unproven.c
 *		Setting aside the right rows on which an operand fails.
 *
 * In "r.v <= x AND r.v + 5 > x", stock never adds 5 to the greatest integer,
 * so we may not raise that error either.  Such a row stays out of the summary.
 * If there is any, the left rows that nothing else has matched are set aside
 * too, and a last round tests them pairwise; see rounds.c.  An error then comes
 * only from a pair that stock could not have avoided by an earlier match.
 */
#include "postgres.h"

#include "join/exec/unproven.h"

typedef struct SjUnproven
{
	SjStore *own[SJ_NUM_SIDES];
	SjStore **rights; /* every participant's */
	int nrights;
} SjUnproven;

void
sj_unproven_init(SjNode *node)
{
	Assert(node->null_aware == NULL);
	node->unproven = palloc0(sizeof(SjUnproven));
	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
		sj_unproven_reset(node, side);
}

/* Forget one side's rows. */
void
sj_unproven_reset(SjNode *node, SjSideId side)
{
	SjUnproven *unproven = node->unproven;

	if (side == SJ_LEFT || unproven->rights == &unproven->own[SJ_RIGHT])
		sj_store_close(unproven->own[side]);
	unproven->own[side] =
		sj_store_create(node->memory, node->budget.set_aside, &node->usage);

	if (side == SJ_RIGHT)
	{
		unproven->rights = &unproven->own[SJ_RIGHT];
		unproven->nrights = 1;
	}
}

/* Set right rows aside in shared stores; the caller flushes and closes them. */
void
sj_unproven_share(SjNode *node, SjStore **rights, int nrights, int own)
{
	SjUnproven *unproven = node->unproven;

	Assert(unproven->rights == &unproven->own[SJ_RIGHT]);
	sj_store_close(unproven->own[SJ_RIGHT]);
	unproven->own[SJ_RIGHT] = rights[own];
	unproven->rights = rights;
	unproven->nrights = nrights;
}

/* Leave a side's current row to the last round. */
void
sj_unproven_put(SjNode *node, SjSideId side, uint32 hash)
{
	sj_store_put(node->unproven->own[side], 0, &node->sides[side].tuple, hash);
	node->stats.rows_unproven += side == SJ_RIGHT;
}

/* Is such a round to come?  Only for use once the right side has been read. */
bool
sj_unproven_rows_wait(const SjNode *node)
{
	const SjUnproven *unproven = node->unproven;

	return unproven != NULL && node->join.strategy != SJ_RESIDUAL_PAIRWISE &&
		   sj_stores_total(unproven->rights, unproven->nrights, 0, 1).rows > 0;
}

/* One side's rows for that round. */
SjSource
sj_unproven_rows(const SjNode *node, SjSideId side)
{
	SjUnproven *unproven = node->unproven;

	sj_store_flush(unproven->own[side]);
	if (side == SJ_LEFT)
		return (SjSource){&unproven->own[SJ_LEFT], 1, 0, 1, false};
	return (SjSource){unproven->rights, unproven->nrights, 0, 1, false};
}
