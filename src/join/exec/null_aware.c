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
#include "join/exec/set_aside.h"

/* The last bit of a pattern stands for all further keys too. */
#define SHARED_BIT (1 << (SJ_PATTERN_BITS - 1))

/* Does any one right row of a pattern decide as much as all of them? */
static inline bool
one_row_per_pattern(const SjNode *node)
{
	return node->nkeys == 1 && node->search == NULL &&
		   sj_summary_takes_any_row(&node->summary);
}

/* Must right rows without NULLs be set aside, whether they match or not? */
bool
sj_null_aware_needs_right_rows(const SjNode *node)
{
	if (node->null_aware_keys == 0 || !node->join.inputs[SJ_RIGHT].from_child)
		return false;

	/* When the right side is built, the left is yet to be seen. */
	if (!node->set_aside.left_has_nulls && node->join.pass.build == SJ_LEFT)
		return false;
	return sj_store_rows(node->set_aside.own[SJ_RIGHT], 0) == 0 ||
		   !one_row_per_pattern(node);
}

/* A bit for each NULL-aware key that is NULL in a side's current row. */
static inline uint64
null_keys(const SjNode *node, SjSideId side)
{
	const SjKey *keys = node->keys + node->nkeys - node->null_aware_keys;
	const bool *nulls = node->sides[side].tuple.nulls;
	uint64 bits = 0;

	for (int i = 0; i < node->null_aware_keys; i++)
		bits |= (uint64) nulls[keys[i].columns[side]] << i;
	return bits;
}

static inline int
pattern_of(uint64 null_keys)
{
	return (int) (null_keys % SHARED_BIT) |
		   (null_keys >= SHARED_BIT ? SHARED_BIT : 0);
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
	while (sj_side_read(node, side))
	{
		int pattern = pattern_of(null_keys(node, side));

		if (side == SJ_LEFT && pattern != 0 && cannot_match(node))
			pattern = 0;
		else if (side == SJ_LEFT && pattern != 0)
		{
			sj_set_aside(node, SJ_LEFT, pattern);
			node->set_aside.left_has_nulls = true;
		}
		else if (side == SJ_RIGHT &&
				 (pattern != 0 || sj_null_aware_needs_right_rows(node)))
		{
			sj_set_aside(node, SJ_RIGHT, pattern);

			/* A NULL matches whatever any other row could, so read no more. */
			if (one_row_per_pattern(node))
				return pattern != 0 ? SJ_READ_NO_ROW : SJ_READ_LAST_NEEDED_ROW;
		}

		if (pattern == 0)
			return SJ_READ_ROW;
		CHECK_FOR_INTERRUPTS();
	}
	return SJ_READ_NO_ROW;
}

/*
 * A bit for each NULL-aware key that is NULL in any of these rows of a pattern.
 * For the keys that share a bit of the pattern, only the rows can tell.
 */
uint64
sj_null_aware_unknown_keys(SjNode *node, SjSideId side, SjStoredRows rows,
						   int pattern)
{
	SjReader reader = {0};
	uint64 unknown = 0;
	uint32 hash;

	if (node->null_aware_keys <= SJ_PATTERN_BITS || !(pattern & SHARED_BIT))
		return pattern;

	sj_reader_open(&reader, rows);
	while (sj_reader_next(&reader, &node->sides[side].tuple, &hash))
		unknown |= null_keys(node, side);
	sj_reader_close(&reader);
	return unknown;
}
