/*
 * null_aware.c
 *		Setting aside the rows of NOT IN that have NULLs in their keys.
 *
 * In NOT IN a NULL matches everything.  A row's pattern says which of its
 * NULL-aware keys are NULL.  The main join handles pattern zero on both sides,
 * and hashes all keys.  Other rows are set aside as they are read, for the
 * rounds that follow; see rounds.c.  Left rows with NULLs have to meet the
 * right rows without, so then those are set aside too.
 *
 * With one key and no other condition on the right rows, NOT IN's usual case,
 * the rounds have no keys, and a single right row of each pattern is enough.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "join/exec/null_aware.h"

#define SHARED_BIT (SJ_PATTERN_BITS - 1)

void
sj_null_aware_init(SjNode *node)
{
	SjNullAware *nulls = palloc0(sizeof(SjNullAware));

	nulls->nkeys = list_length(sj_exprs(node, SJ_EXPRS_NULL_AWARE_KEYS));
	nulls->keys = node->keys + node->nkeys - nulls->nkeys;
	nulls->npatterns = node->budget.set_aside.npartitions;
	nulls->one_row_per_pattern = node->nkeys == 1 && node->search == NULL &&
								 sj_summary_takes_any_row(&node->summary);
	Assert(node->anti && nulls->keys[0].nulls == SJ_NULL_MATCHES_ALL);
	Assert(nulls->npatterns == 1 << Min(nulls->nkeys, SJ_PATTERN_BITS));

	node->null_aware = nulls;
	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
		sj_null_aware_reset(node, side);
}

/* Forget one side's rows. */
void
sj_null_aware_reset(SjNode *node, SjSideId side)
{
	SjNullAware *nulls = node->null_aware;
	SjStore *empty =
		sj_store_create(node->memory, node->budget.set_aside, &node->usage);

	if (side == SJ_LEFT)
	{
		sj_store_close(nulls->left);
		nulls->left = empty;
		nulls->left_has_nulls = false;
		return;
	}

	if (nulls->rights == &nulls->right)
		sj_store_close(nulls->right);
	nulls->right = empty;
	nulls->rights = &nulls->right;
	nulls->nrights = 1;
}

/* Set right rows aside in shared stores; the caller flushes and closes them. */
void
sj_null_aware_share(SjNode *node, SjStore **rights, int nrights, int own)
{
	SjNullAware *nulls = node->null_aware;

	Assert(nulls->rights == &nulls->right);
	sj_store_close(nulls->right);
	nulls->right = rights[own];
	nulls->rights = rights;
	nulls->nrights = nrights;
}

void
sj_null_aware_assume_left_nulls(SjNode *node)
{
	node->null_aware->left_has_nulls = true;
}

/* Must right rows without NULLs be set aside, whether they match or not? */
bool
sj_null_aware_needs_right_rows(const SjNode *node)
{
	const SjNullAware *nulls = node->null_aware;

	if (!node->join.inputs[SJ_RIGHT].from_child)
		return false;
	if (nulls->one_row_per_pattern && sj_store_rows(nulls->right, 0) > 0)
		return false;

	/* When the right side is built, the left is yet to be seen. */
	return nulls->left_has_nulls || node->join.pass.build == SJ_RIGHT;
}

static inline int
pattern_of(const SjNullAware *nulls, SjSideId side, const SjTuple *tuple)
{
	int pattern = 0;

	for (int i = 0; i < nulls->nkeys; i++)
		pattern |= tuple->nulls[nulls->keys[i].columns[side]]
				   << Min(i, SHARED_BIT);
	return pattern;
}

/* Has the current left row a NULL in a key where that matches nothing? */
static bool
cannot_match(const SjNode *node)
{
	for (int i = 0; i < node->nkeys; i++)
	{
		if (node->keys[i].nulls == SJ_NULL_MATCHES_NOTHING &&
			node->sides[SJ_LEFT].tuple.nulls[node->keys[i].columns[SJ_LEFT]])
			return true;
	}
	return false;
}

/* Read the child's next row of pattern zero, setting others aside. */
SjNullAwareRead
sj_null_aware_read(SjNode *node, SjSideId side)
{
	SjNullAware *nulls = node->null_aware;
	const SjTuple *tuple = &node->sides[side].tuple;

	while (sj_side_read(node, side))
	{
		int pattern = pattern_of(nulls, side, tuple);

		if (side == SJ_LEFT && pattern != 0 && cannot_match(node))
			pattern = 0;
		else if (side == SJ_LEFT && pattern != 0)
		{
			sj_store_put_unhashed(nulls->left, pattern, tuple);
			nulls->left_has_nulls = true;
		}
		else if (side == SJ_RIGHT &&
				 (pattern != 0 || sj_null_aware_needs_right_rows(node)))
		{
			sj_store_put_unhashed(nulls->right, pattern, tuple);

			/* A NULL matches whatever any other row could, so read no more. */
			if (nulls->one_row_per_pattern)
				return pattern != 0 ? SJ_READ_NO_ROW : SJ_READ_LAST_NEEDED_ROW;
		}

		if (pattern == 0)
			return SJ_READ_ROW;
		CHECK_FOR_INTERRUPTS();
	}
	return SJ_READ_NO_ROW;
}

/* The rows of one pattern.  Only for use once that side has been read. */
SjSource
sj_null_aware_rows(const SjNode *node, SjSideId side, int pattern)
{
	SjNullAware *nulls = node->null_aware;

	sj_store_flush(side == SJ_LEFT ? nulls->left : nulls->right);
	if (side == SJ_LEFT)
		return (SjSource){&nulls->left, 1, pattern, 1, true};
	return (SjSource){nulls->rights, nulls->nrights, pattern, 1, true};
}

/* Likewise. */
bool
sj_null_aware_right_has_nulls(const SjNode *node)
{
	const SjNullAware *nulls = node->null_aware;

	return sj_stores_total(nulls->rights, nulls->nrights, 1,
						   nulls->npatterns - 1)
			   .rows > 0;
}

/*
 * A bit for each NULL-aware key that is NULL in any of these rows of a pattern.
 * For the keys that share a bit of the pattern, only the rows can tell.
 */
uint64
sj_null_aware_unknown_keys(SjNode *node, SjSideId side, SjSource rows,
						   int pattern)
{
	const SjNullAware *nulls = node->null_aware;
	SjTuple *tuple = &node->sides[side].tuple;
	SjReader reader = {0};
	uint64 unknown = 0;
	uint32 hash;

	if (nulls->nkeys <= SJ_PATTERN_BITS || !(pattern & 1 << SHARED_BIT))
		return pattern;

	sj_reader_open(&reader, rows.stores, rows.nstores, rows.first_partition,
				   rows.npartitions);
	while (sj_reader_next(&reader, tuple, &hash))
	{
		for (int i = 0; i < nulls->nkeys; i++)
			unknown |= (uint64) tuple->nulls[nulls->keys[i].columns[side]] << i;
	}
	sj_reader_close(&reader);
	return unknown;
}
