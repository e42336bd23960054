/*
 * set_aside.c
 *		Rows that the main join leaves to the rounds that follow it.
 *
 * Each side has one store.  NOT IN uses a partition for each pattern of NULLs
 * in the key, and a join with prechecked operands uses a single one; rounds.c
 * says why.  No node does both.
 *
 * In a parallel join a left row stays with the participant that read it, but
 * must meet the right rows of all.  So the right stores are then shared.
 */
#include "postgres.h"

#include "join/exec/set_aside.h"

/* Forget one side's rows. */
void
sj_set_aside_reset(SjNode *node, SjSideId side)
{
	SjSetAside *aside = &node->set_aside;

	/* team.c closes the shared stores. */
	if (side == SJ_LEFT || aside->rights == &aside->own[SJ_RIGHT])
		sj_store_close(aside->own[side]);
	aside->own[side] =
		sj_store_create(node->memory, node->budget.set_aside, &node->usage);

	if (side == SJ_LEFT)
		aside->left_has_nulls = false;
	else
	{
		aside->rights = &aside->own[SJ_RIGHT];
		aside->nrights = 1;
	}
}

/* Set right rows aside in shared stores; the caller flushes and closes them. */
void
sj_set_aside_share(SjNode *node, SjStore **rights, int nrights, int own)
{
	SjSetAside *aside = &node->set_aside;

	Assert(aside->rights == &aside->own[SJ_RIGHT]);
	sj_store_close(aside->own[SJ_RIGHT]);
	aside->own[SJ_RIGHT] = rights[own];
	aside->rights = rights;
	aside->nrights = nrights;
}

/* The rows of one partition.  Ask only once that side has been read. */
SjStoredRows
sj_rows_set_aside(SjNode *node, SjSideId side, int partition)
{
	SjSetAside *aside = &node->set_aside;

	sj_store_flush(aside->own[side]);
	if (side == SJ_LEFT)
		return (SjStoredRows){&aside->own[SJ_LEFT], 1, partition, 1};
	return (SjStoredRows){aside->rights, aside->nrights, partition, 1};
}

/* Is there a right row in this partition or a later one? */
bool
sj_right_rows_are_set_aside(const SjNode *node, int first_partition)
{
	SjStoredRows rows = {node->set_aside.rights, node->set_aside.nrights,
						 first_partition,
						 node->budget.set_aside.npartitions - first_partition};

	return sj_stored_total(rows).rows > 0;
}
