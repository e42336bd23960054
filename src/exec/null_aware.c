/*
 * null_aware.c
 *		The anti join that NOT IN needs, where a NULL matches everything.
 *
 * A row's pattern says which of its NULL-aware keys are NULL.  Two rows match
 * on the keys that are NULL in neither, so each pair of patterns is an
 * ordinary anti join on those keys, and a left row must survive all the right
 * patterns.
 *
 * The main join handles pattern zero on both sides.  Other rows are set aside
 * as they are read, and joined afterwards, one round per pair of patterns.
 * Left rows with NULLs have to meet the right rows without, so then those are
 * set aside too.
 *
 * With one key and no other condition, NOT IN's usual case, the rounds have no
 * keys, and a single right row of each pattern stands for all.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "exec/batches.h"
#include "exec/join.h"
#include "exec/null_aware.h"
#include "exec/pushdown.h"

typedef enum SjStage
{
	SJ_STAGE_MAIN_JOIN,
	SJ_STAGE_ROUNDS,
	SJ_STAGE_DONE
} SjStage;

typedef struct SjNullAware
{
	const SjKey *keys; /* the node's NULL-aware keys */
	int nkeys;
	bool one_row_is_enough;

	SjStage stage;
	bool left_has_nulls; /* in any participant's rows */
	SjStore *left;		 /* partitioned by pattern, like the right */
	SjStore *right;
	SjStore **rights; /* every participant's */
	int nrights;

	/* The rounds: */
	int left_pattern;
	SjStore *survivors; /* of that pattern, so far */
	SjReader output;
} SjNullAware;

static SjStore *
new_store(SjNode *node)
{
	return sj_store_create(node->memory, node->budget.null_rows, &node->usage);
}

void
sj_null_aware_init(SjNode *node, int nkeys)
{
	SjNullAware *nulls = palloc0(sizeof(SjNullAware));

	nulls->keys = node->keys + node->nkeys - nkeys;
	nulls->nkeys = nkeys;
	nulls->one_row_is_enough = node->nkeys == 1 && node->residual == NULL;
	node->null_aware = nulls;
	sj_null_aware_reset(node, false);
}

void
sj_null_aware_reset(SjNode *node, bool keep_right)
{
	SjNullAware *nulls = node->null_aware;

	nulls->stage = SJ_STAGE_MAIN_JOIN;
	nulls->left_has_nulls = false;
	sj_reader_close(&nulls->output);
	sj_store_close(nulls->survivors);
	nulls->survivors = NULL;
	sj_store_close(nulls->left);
	nulls->left = new_store(node);
	if (keep_right)
		return;

	if (nulls->rights == &nulls->right)
		sj_store_close(nulls->right);
	nulls->right = new_store(node);
	nulls->rights = &nulls->right;
	nulls->nrights = 1;
}

/* Set right rows aside in shared stores; the caller flushes and closes them. */
void
sj_null_aware_share(SjNode *node, SjStore **rights, int nrights, int own)
{
	SjNullAware *nulls = node->null_aware;

	sj_store_close(nulls->right);
	nulls->right = rights[own];
	nulls->rights = rights;
	nulls->nrights = nrights;
}

bool
sj_null_aware_left_has_nulls(const SjNode *node)
{
	return node->null_aware->left_has_nulls;
}

void
sj_null_aware_assume_left_nulls(SjNode *node)
{
	node->null_aware->left_has_nulls = true;
}

static inline uint64
rows_of(const SjStore *store, int pattern)
{
	return store->directory->partitions[pattern].rows;
}

/* Must right rows without NULLs be set aside, whether they match or not? */
bool
sj_null_aware_needs_right_rows(const SjNode *node)
{
	const SjNullAware *nulls = node->null_aware;

	if (!node->join.inputs[SJ_RIGHT].from_child)
		return false;
	if (nulls->one_row_is_enough && rows_of(nulls->right, 0) > 0)
		return false;

	/* When the right side is built, the left is yet to be seen. */
	return nulls->left_has_nulls || node->join.build == SJ_RIGHT;
}

static inline int
pattern_of(const SjNullAware *nulls, SjSideId side, const SjTuple *tuple)
{
	int pattern = 0;

	for (int i = 0; i < nulls->nkeys; i++)
		pattern |= tuple->nulls[nulls->keys[i].columns[side]] << i;
	return pattern;
}

/*
 * The rounds rehash their input.  The hash stored here only tells them that
 * the keys may differ.
 */
static void
set_aside(SjNode *node, SjStore *store, SjSideId side, int pattern)
{
	sj_store_put(store, pattern, &node->sides[side].tuple,
				 (uint32) rows_of(store, pattern));
}

/* Read the child's next row of pattern zero, setting others aside. */
bool
sj_null_aware_read(SjNode *node, SjSideId side)
{
	SjNullAware *nulls = node->null_aware;

	while (sj_side_read(node, side))
	{
		int pattern = pattern_of(nulls, side, &node->sides[side].tuple);

		if (side == SJ_LEFT && pattern != 0)
		{
			set_aside(node, nulls->left, side, pattern);
			nulls->left_has_nulls = true;
		}
		else if (side == SJ_RIGHT &&
				 (pattern != 0 || sj_null_aware_needs_right_rows(node)))
		{
			set_aside(node, nulls->right, side, pattern);

			/* This NULL matches every left row, so read no further. */
			if (nulls->one_row_is_enough && pattern != 0)
				return false;
			if (nulls->one_row_is_enough)
				sj_pushdown_release(node);
		}

		if (pattern == 0)
			return true;
		CHECK_FOR_INTERRUPTS();
	}
	return false;
}

/* Only for use once the whole right side has been read. */
static bool
right_has_nulls(const SjNullAware *nulls)
{
	return sj_stores_total(nulls->rights, nulls->nrights, 1,
						   (1 << nulls->nkeys) - 1)
			   .rows > 0;
}

/* Anti join the survivors so far with the right rows of one pattern. */
static void
run_round(SjNode *node, int right_pattern, SjPartition right)
{
	SjNullAware *nulls = node->null_aware;
	SjJoin *join = &node->join;
	int pattern = nulls->left_pattern;
	int unknown = pattern | right_pattern;
	SjStore *input = nulls->survivors != NULL ? nulls->survivors : nulls->left;
	SjStore *output;

	if (rows_of(input, pattern) == 0)
		return;

	sj_join_reset(node);
	join->nkeys = node->nkeys - nulls->nkeys;
	for (int i = 0; i < nulls->nkeys; i++)
	{
		if (!(unknown & 1 << i))
			join->keys[join->nkeys++] =
				&node->keys[node->nkeys - nulls->nkeys + i];
	}

	sj_join_begin_pass(
		node,
		sj_cheaper_to_build(node, input->directory->partitions[pattern], right),
		0);
	sj_join_read_from(node, SJ_LEFT, &input, 1, pattern, 1);
	sj_join_read_from(node, SJ_RIGHT, nulls->rights, nulls->nrights,
					  right_pattern, 1);
	join->inputs[SJ_LEFT].rehash = join->inputs[SJ_RIGHT].rehash = true;
	join->state = SJ_BUILD;

	output = new_store(node);
	while (sj_join_next(node))
		set_aside(node, output, SJ_LEFT, pattern);
	sj_store_flush(output);

	sj_store_close(nulls->survivors);
	nulls->survivors = output;
}

/* Run the rounds of one left pattern, and get ready to emit the survivors. */
static void
run_rounds(SjNode *node, int left_pattern)
{
	SjNullAware *nulls = node->null_aware;

	nulls->left_pattern = left_pattern;
	sj_store_close(nulls->survivors);
	nulls->survivors = NULL;

	/* The more NULLs, the more left rows a pattern is likely to rule out. */
	for (int pattern = (1 << nulls->nkeys) - 1; pattern >= 0; pattern--)
	{
		SjPartition right =
			sj_stores_total(nulls->rights, nulls->nrights, pattern, 1);

		if (right.rows > 0 && (pattern != 0 || left_pattern != 0))
			run_round(node, pattern, right);
	}

	sj_reader_open(&nulls->output,
				   nulls->survivors != NULL ? &nulls->survivors : &nulls->left,
				   1, left_pattern, 1);
}

/* Returns true with a row that passes, or false with the next stage set. */
static bool
next_of_main_join(SjNode *node)
{
	SjNullAware *nulls = node->null_aware;

	/* An anti join returns nothing before it has read the right side. */
	while (sj_join_next(node))
	{
		if (!right_has_nulls(nulls))
			return true;
		if (nulls->one_row_is_enough)
		{
			nulls->stage = SJ_STAGE_DONE;
			return false;
		}
		set_aside(node, nulls->left, SJ_LEFT, 0);
	}

	sj_store_flush(nulls->left);
	sj_store_flush(nulls->right);
	nulls->stage = SJ_STAGE_ROUNDS;
	run_rounds(node, 0);
	return false;
}

/* Make the next left row that passes the join the current one. */
bool
sj_null_aware_next(SjNode *node)
{
	SjNullAware *nulls = node->null_aware;

	if (nulls->stage == SJ_STAGE_MAIN_JOIN && next_of_main_join(node))
		return true;

	while (nulls->stage == SJ_STAGE_ROUNDS)
	{
		uint32 hash;

		if (sj_reader_next(&nulls->output, &node->sides[SJ_LEFT].tuple, &hash))
			return true;

		if (nulls->left_pattern + 1 < 1 << nulls->nkeys)
			run_rounds(node, nulls->left_pattern + 1);
		else
			nulls->stage = SJ_STAGE_DONE;
	}
	return false;
}
