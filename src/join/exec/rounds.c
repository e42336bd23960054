/*
 * rounds.c
 *		Joining the rows that the main join set aside.
 *
 * In NOT IN, two rows match on the keys that are NULL in neither.  So each pair
 * of patterns of NULLs is an ordinary anti join on those keys, and a left row
 * must survive a round against each right pattern; see null_aware.c.
 *
 * In "r.v <= x AND r.v + 5 > x", stock never adds 5 to the greatest integer, so
 * we may not raise that error either.  A right row on which an operand fails is
 * set aside.  If there is any, so are the left rows that no other right row
 * matches, and one round tests the two sets pairwise.  An error then comes only
 * for a left row that has no match, for which stock tries every right row too.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "join/exec/join.h"
#include "join/exec/null_aware.h"
#include "join/exec/rounds.h"
#include "join/exec/set_aside.h"

typedef enum SjStage
{
	SJ_STAGE_MAIN_JOIN,
	SJ_STAGE_ROUNDS,
	SJ_STAGE_DONE
} SjStage;

typedef struct SjRounds
{
	SjStage stage;
	int left_pattern;
	SjStore *survivors; /* of that pattern, so far; NULL before any round */
	SjReader output;
} SjRounds;

void
sj_rounds_init(SjNode *node)
{
	Assert((node->null_aware_keys > 0) != sj_prechecks_operands(node));
	node->rounds = palloc0(sizeof(SjRounds));
	sj_rounds_reset(node, false, false);
}

static void
set_survivors(SjRounds *rounds, SjStore *store)
{
	sj_store_close(rounds->survivors);
	rounds->survivors = store;
}

/* For a rescan, which may keep the rows of the side whose table it keeps. */
void
sj_rounds_reset(SjNode *node, bool keep_left, bool keep_right)
{
	SjRounds *rounds = node->rounds;

	rounds->stage = SJ_STAGE_MAIN_JOIN;
	sj_reader_close(&rounds->output);
	set_survivors(rounds, NULL);

	/* With prechecks, the left rows are the last scan's unmatched ones. */
	if (!keep_left || sj_prechecks_operands(node))
		sj_set_aside_reset(node, SJ_LEFT);
	if (!keep_right)
		sj_set_aside_reset(node, SJ_RIGHT);
}

static SjStore *
new_survivors(SjNode *node)
{
	SjStoreShape shape = node->budget.set_aside;

	shape.npartitions = 1;
	return sj_store_create(node->memory, shape, &node->usage);
}

/* The left rows of the current pattern that no round has matched. */
static SjStoredRows
survivors_of(SjNode *node)
{
	SjRounds *rounds = node->rounds;

	if (rounds->survivors == NULL)
		return sj_rows_set_aside(node, SJ_LEFT, rounds->left_pattern);
	sj_store_flush(rounds->survivors);
	return (SjStoredRows){&rounds->survivors, 1, 0, 1};
}

/* Anti join the survivors so far with the right rows of one pattern. */
static void
run_round(SjNode *node, int right_pattern)
{
	SjStoredRows left = survivors_of(node);
	SjStoredRows right = sj_rows_set_aside(node, SJ_RIGHT, right_pattern);
	SjStore *output;
	uint64 unknown;

	if (sj_stored_total(left).rows == 0 || sj_stored_total(right).rows == 0)
		return;

	unknown = sj_null_aware_unknown_keys(node, SJ_LEFT, left,
										 node->rounds->left_pattern) |
			  sj_null_aware_unknown_keys(node, SJ_RIGHT, right, right_pattern);
	output = new_survivors(node);

	/* With no key left and nothing else to test, every row matches. */
	if (node->nkeys > 1 || node->residual != NULL)
	{
		sj_join_begin_round(node, left, right, unknown, node->strategy);
		while (sj_join_next(node))
			sj_store_put_unhashed(output, 0, &node->sides[SJ_LEFT].tuple);
	}
	set_survivors(node->rounds, output);
}

/* Run the rounds of the current left pattern, and open what survives. */
static void
run_rounds(SjNode *node)
{
	SjRounds *rounds = node->rounds;

	/* The main join was that of pattern zero with pattern zero. */
	int last = rounds->left_pattern == 0 ? 1 : 0;

	/* The more NULLs, the more left rows a pattern is likely to rule out. */
	for (int pattern = node->budget.set_aside.npartitions - 1;
		 pattern >= last && sj_stored_total(survivors_of(node)).rows > 0;
		 pattern--)
		run_round(node, pattern);

	sj_reader_open(&rounds->output, survivors_of(node));
}

/*
 * The main join of NOT IN.  Its rows are final if no right row has a NULL;
 * otherwise they are the survivors of left pattern zero.  Returns true with a
 * final row, or false with the next stage set.
 */
static bool
next_without_nulls(SjNode *node)
{
	SjRounds *rounds = node->rounds;

	/* An anti join returns nothing before it has read the right side. */
	while (sj_join_next(node))
	{
		if (rounds->survivors == NULL)
		{
			if (!sj_right_rows_are_set_aside(node, 1))
				return true;
			if (node->nkeys == 1 && node->residual == NULL)
			{
				rounds->stage = SJ_STAGE_DONE;
				return false;
			}
			set_survivors(rounds, new_survivors(node));
		}
		sj_store_put_unhashed(rounds->survivors, 0,
							  &node->sides[SJ_LEFT].tuple);
	}

	rounds->stage = SJ_STAGE_ROUNDS;
	rounds->left_pattern = 0;
	run_rounds(node);
	return false;
}

static bool
next_null_aware(SjNode *node)
{
	SjRounds *rounds = node->rounds;
	uint32 hash;

	if (rounds->stage == SJ_STAGE_MAIN_JOIN && next_without_nulls(node))
		return true;

	while (rounds->stage == SJ_STAGE_ROUNDS)
	{
		if (sj_reader_next(&rounds->output, &node->sides[SJ_LEFT].tuple, &hash))
			return true;

		set_survivors(rounds, NULL);
		if (++rounds->left_pattern < node->budget.set_aside.npartitions)
			run_rounds(node);
		else
			rounds->stage = SJ_STAGE_DONE;
	}
	return false;
}

static bool
next_with_prechecks(SjNode *node)
{
	SjStoredRows left;

	if (sj_join_next(node))
		return true;
	if (node->rounds->stage != SJ_STAGE_MAIN_JOIN)
		return false;

	node->rounds->stage = SJ_STAGE_ROUNDS;
	left = sj_rows_set_aside(node, SJ_LEFT, 0);
	if (sj_stored_total(left).rows == 0)
		return false;

	sj_join_begin_round(node, left, sj_rows_set_aside(node, SJ_RIGHT, 0), 0,
						SJ_RESIDUAL_PAIRWISE);
	return sj_join_next(node);
}

/* Like sj_join_next(), for the main join and all that follows it. */
bool
sj_rounds_next(SjNode *node)
{
	return node->null_aware_keys > 0 ? next_null_aware(node)
									 : next_with_prechecks(node);
}
