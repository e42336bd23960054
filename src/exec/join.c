/*
 * join.c
 *		The hash semi and anti join.
 *
 * A pass loads one side into the key table and streams the other:
 *
 *						TEST_ONE_KEY
 *							 |
 *	START -> BUILD -+-> STREAM_RIGHT -> TEST_WITNESSES -> EMIT_UNMATCHED -+
 *			   ^	+-> STREAM_LEFT --------------------------------------+
 *			   +------------------------ NEXT_BATCH <---------------------+
 *
 * Built left, an entry chains its left rows, and a row leaves the chain when
 * it matches.  Built right, an entry holds only witnesses.
 *
 * Once the table is full, the remaining build rows are spilled; see
 * batches.c.  A left row is then in exactly one place, and meets every right
 * row that could match it either in this pass or in a later one.
 *
 * NULLs: a right row with a NULL key is ignored, and a left row with one is
 * unmatched.  Rows with a NULL in a NULL-aware key never get this far; see
 * null_aware.c.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "exec/batches.h"
#include "exec/join.h"
#include "exec/lookup.h"
#include "exec/null_aware.h"
#include "exec/parallel.h"
#include "exec/pushdown.h"

/*
 * A key's witnesses are tested whenever it has seen this many right rows for
 * each of its left rows.  That adds little work, and lets the join stop early.
 */
#define RIGHT_ROWS_PER_TEST 4

/* The first row always fits, so that every pass gets somewhere. */
static bool
add_left_row(SjNode *node, uint32 hash)
{
	SjJoin *join = &node->join;
	SjTuple *left = &node->sides[SJ_LEFT].tuple;
	SjEntry *entry = sj_find_entry(node, SJ_LEFT, hash);
	Size size = sj_tuple_size(left);
	Size room = MAXALIGN(sizeof(SjLeftRow)) + size;
	bool must = join->replicated || join->nloaded == 0;
	SjLeftRow *row;

	if (entry != NULL)
		row = sj_table_alloc(&join->table, room, must);
	else if ((entry = sj_table_insert(&join->table, hash, room, must)) != NULL)
	{
		row = sj_entry_extra(&join->table, entry);
		entry->key = sj_left_row(row);
	}
	else
		row = NULL;
	if (row == NULL)
		return false;

	sj_tuple_pack(left, sj_left_row(row), size, hash);
	row->number = join->nloaded++;
	row->next = entry->rows;
	entry->rows = row;
	entry->nrows += entry->nrows < PG_UINT32_MAX;
	join->nmatchable += hash != SJ_NO_KEY;
	return true;
}

/* Likewise the first key's witnesses always fit. */
static bool
add_right_row(SjNode *node, uint32 hash)
{
	SjJoin *join = &node->join;
	SjTable *table = &join->table;
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	SjEntry *entry = sj_find_entry(node, SJ_RIGHT, hash);

	if (entry == NULL)
	{
		Size size = sj_tuple_size(right);

		if (join->full)
			return false;
		entry = sj_table_insert(table, hash, sj_witness_room(size),
								table->first == NULL);
		if (entry == NULL)
			return false;
		entry->key = entry->witnesses[0] =
			sj_witness_create(sj_entry_extra(table, entry), right, size, hash);
		if (node->summary.nrules == 1)
			return true;
	}

	if (sj_summary_add(&node->summary, table, entry, right, hash,
					   entry == table->first))
		return true;
	entry->overflowed = true;
	return false;
}

/* Read the build side into the table, and spill what does not fit. */
void
sj_join_load(SjNode *node)
{
	SjJoin *join = &node->join;
	bool may_evict = join->inputs[join->build].from_child;
	uint64 nkept = 0;
	uint64 nspilled = 0;
	uint32 hash;

	/* Left rows must leave room for the witnesses that come later. */
	if (join->build == SJ_LEFT && join->summarise)
		join->table.budget = node->budget.table / 4 * 3;

	while (sj_read_row(node, join->build, &hash))
	{
		if (join->build == SJ_RIGHT ? add_right_row(node, hash)
									: !join->full && add_left_row(node, hash))
		{
			nkept++;
			continue;
		}

		join->full = true;
		if (join->in_chunks)
		{
			sj_reader_unread(&join->inputs[SJ_LEFT].reader);
			break;
		}
		sj_spill(node, join->build, hash);

		/* Looking up every row costs more than a small share of hits saves. */
		if (may_evict && ++nspilled > 2 * nkept)
		{
			sj_spill_table(node);
			may_evict = false;
		}
	}
	join->table.budget = node->budget.table;
	sj_note_memory(node);
}

static SjJoinState
build(SjNode *node)
{
	SjJoin *join = &node->join;
	SjStore **spill = &join->spills[join->build];

	sj_join_load(node);
	if (*spill != NULL)
		sj_store_flush(*spill);
	if (node->team == NULL || sj_team_counts_keys(node))
		node->stats.keys_built += join->table.nkeys;

	if (join->build == SJ_RIGHT)
	{
		join->reusable = join->inputs[SJ_RIGHT].from_child && !join->full;
		return SJ_STREAM_LEFT;
	}

	if (join->inputs[SJ_RIGHT].from_child)
		sj_pushdown_build(node, spill, *spill != NULL);
	return SJ_STREAM_RIGHT;
}

/* Take the entry's left rows that match the current right row off its chain. */
static void
match_left_rows(SjNode *node, SjEntry *entry)
{
	SjJoin *join = &node->join;
	SjLeftRow **link = &entry->rows;
	SjLeftRow *row;
	uint64 claimed = 0;

	while ((row = *link) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (node->residual != NULL)
		{
			sj_tuple_unpack(&node->sides[SJ_LEFT].tuple, sj_left_row(row));
			if (!sj_residual_holds(node))
			{
				link = &row->next;
				continue;
			}
		}

		*link = row->next;
		entry->nrows -= entry->nrows > 0;
		join->nmatched++;
		if (join->replicated && !sj_team_claim(node, row))
			continue;

		claimed++;
		if (!node->anti)
		{
			row->next = join->to_emit;
			join->to_emit = row;
		}
	}

	if (join->replicated && claimed > 0)
		sj_team_add_matches(node, claimed);
}

/* Can further right rows still change anything? */
static inline bool
needs_right_rows(SjNode *node)
{
	SjJoin *join = &node->join;
	uint64 nmatched = join->replicated ? sj_team_matches(node) : join->nmatched;

	return nmatched < join->nmatchable || join->spills[SJ_LEFT] != NULL ||
		   (node->null_aware != NULL && sj_null_aware_needs_right_rows(node));
}

/* Returns when there are rows to emit, or the right side is finished with. */
static SjJoinState
stream_right(SjNode *node)
{
	SjJoin *join = &node->join;
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	uint32 hash;

	while (needs_right_rows(node) && sj_read_row(node, SJ_RIGHT, &hash))
	{
		int64 bucket = sj_find_bucket(node, SJ_RIGHT, hash);
		SjEntry *entry;

		if (sj_has_spilled(node, hash) && sj_pushdown_passes(node))
			sj_spill(node, SJ_RIGHT, hash);
		if (node->residual == NULL)
			sj_pushdown_retire(node);
		if (bucket == SJ_NO_BUCKET)
			continue;
		entry = join->table.buckets[bucket];

		/* A would-be witness that there is no room for is tested at once. */
		if (join->summarise && entry->nrows > SJ_FEW_ROWS &&
			sj_summary_add(&node->summary, &join->table, entry, right, hash,
						   false))
		{
			if (++entry->untested / RIGHT_ROWS_PER_TEST < entry->nrows)
				continue;
			entry->untested = 0;
			join->entry = entry;
			join->witness = 0;
			return SJ_TEST_ONE_KEY;
		}

		match_left_rows(node, entry);
		if (entry->rows == NULL)
		{
			sj_table_retire(&join->table, bucket);
			if (join->spills[SJ_LEFT] == NULL)
				sj_pushdown_retire(node);
		}
		if (join->to_emit != NULL)
			return SJ_STREAM_RIGHT;
	}

	if (join->inputs[SJ_RIGHT].from_child && !node->sides[SJ_RIGHT].exhausted)
		node->stats.stopped_early = true;
	sj_note_memory(node);
	join->entry = join->summarise ? join->table.first : NULL;
	join->witness = 0;
	return SJ_TEST_WITNESSES;
}

/* Go on testing the current entry's witnesses, until there are rows to emit. */
static bool
witness_matches(SjNode *node)
{
	SjJoin *join = &node->join;

	while (join->witness < node->summary.nwitnesses)
	{
		const SjRow *witness = join->entry->witnesses[join->witness++];

		if (witness == NULL)
			continue;
		sj_tuple_unpack(&node->sides[SJ_RIGHT].tuple, witness);
		match_left_rows(node, join->entry);
		if (join->to_emit != NULL)
			return true;
	}
	return false;
}

/* Returns when there are rows to emit, or all witnesses have been tested. */
static SjJoinState
test_witnesses(SjNode *node)
{
	SjJoin *join = &node->join;

	for (; join->entry != NULL;
		 join->entry = join->entry->next, join->witness = 0)
	{
		CHECK_FOR_INTERRUPTS();
		if (witness_matches(node))
			return SJ_TEST_WITNESSES;
	}

	if (!node->anti)
		return SJ_NEXT_BATCH;
	if (join->replicated)
		sj_team_finish_matching(node);
	join->entry = join->table.first;
	return SJ_EMIT_UNMATCHED;
}

/* Returns when there is a row to emit, or none remains. */
static SjJoinState
collect_unmatched(SjNode *node)
{
	SjJoin *join = &node->join;

	for (; join->entry != NULL; join->entry = join->entry->next)
	{
		SjLeftRow *row;

		CHECK_FOR_INTERRUPTS();
		while ((row = join->entry->rows) != NULL)
		{
			join->entry->rows = row->next;
			if (join->replicated && !sj_team_claim(node, row))
				continue;

			row->next = NULL;
			join->to_emit = row;
			return SJ_EMIT_UNMATCHED;
		}
	}
	return SJ_NEXT_BATCH;
}

/* If a witness matches the current left row, it is left as the right row. */
static inline bool
matches_witness(SjNode *node, const SjEntry *entry)
{
	for (int i = 0; i < node->summary.nwitnesses; i++)
	{
		if (entry->witnesses[i] == NULL)
			continue;
		sj_tuple_unpack(&node->sides[SJ_RIGHT].tuple, entry->witnesses[i]);
		if (sj_residual_holds(node))
			return true;
	}
	return false;
}

/* Returns false at the end of the left side, else its current row passes. */
static bool
stream_left(SjNode *node)
{
	uint32 hash;

	if (!node->anti && node->join.table.nkeys == 0 && !node->join.full)
		return false;

	while (sj_read_row(node, SJ_LEFT, &hash))
	{
		SjEntry *entry = sj_find_entry(node, SJ_LEFT, hash);
		bool matched = entry != NULL && matches_witness(node, entry);

		if (!matched && (entry == NULL || entry->overflowed) &&
			sj_has_spilled(node, hash))
			sj_spill(node, SJ_LEFT, hash);
		else if (matched != node->anti)
			return true;
	}
	sj_note_memory(node);
	return false;
}

/*
 * Like core's hash join, leave one side alone when the other is empty, so that
 * its expressions raise no error that stock would not.  Looking at the right
 * side early costs the key filter its head start, so that is done only for a
 * left key that can fail.
 */
bool
sj_join_is_needless(SjNode *node)
{
	SjSide *left = &node->sides[SJ_LEFT];

	if (node->join.build == SJ_RIGHT)
		return sj_side_is_empty(left);
	if (!(node->flags & SJ_FLAG_LEFT_KEY_MAY_FAIL))
		return false;

	/* In parallel, whoever takes a share of the build side has to load it. */
	return (node->team == NULL && sj_side_is_empty(left)) ||
		   sj_side_is_empty(&node->sides[SJ_RIGHT]);
}

static SjJoinState
start(SjNode *node)
{
	sj_join_begin_pass(
		node, node->flags & SJ_FLAG_BUILD_LEFT ? SJ_LEFT : SJ_RIGHT, 0);
	if (node->team != NULL)
		return sj_team_start(node);
	return sj_join_is_needless(node) ? SJ_DONE : SJ_BUILD;
}

/*
 * Make the next left row that passes the join the current one.  For a semi
 * join, the current right row then matches it.
 */
bool
sj_join_next(SjNode *node)
{
	SjJoin *join = &node->join;

	for (;;)
	{
		/* Passes can follow each other for long without returning a row. */
		CHECK_FOR_INTERRUPTS();

		if (join->to_emit != NULL)
		{
			sj_tuple_unpack(&node->sides[SJ_LEFT].tuple,
							sj_left_row(join->to_emit));
			join->to_emit = join->to_emit->next;
			return true;
		}

		switch (join->state)
		{
			case SJ_START:
				join->state = start(node);
				break;
			case SJ_BUILD:
				join->state = build(node);
				break;
			case SJ_STREAM_RIGHT:
				join->state = stream_right(node);
				break;
			case SJ_TEST_ONE_KEY:
				if (!witness_matches(node))
					join->state = SJ_STREAM_RIGHT;
				break;
			case SJ_TEST_WITNESSES:
				join->state = test_witnesses(node);
				break;
			case SJ_EMIT_UNMATCHED:
				join->state = collect_unmatched(node);
				break;
			case SJ_STREAM_LEFT:
				if (stream_left(node))
					return true;
				join->state = SJ_NEXT_BATCH;
				break;
			case SJ_NEXT_BATCH:
				join->state = sj_next_batch(node) ? SJ_BUILD : SJ_DONE;
				break;
			case SJ_DONE:
				return false;
		}
	}
}

/* Empty the table for a pass.  The inputs stay as they are. */
void
sj_join_begin_pass(SjNode *node, SjSideId build, int depth)
{
	SjJoin *join = &node->join;

	join->build = build;
	join->depth = depth;
	join->integer_key = join->nkeys == 1 &&
								join->keys[0]->kind == SJ_KIND_INTEGER &&
								join->keys[0]->nulls != SJ_NULL_MATCHES_NULL
							? join->keys[0]
							: NULL;
	join->summarise = node->summary.nrules > 0 &&
					  (build == SJ_RIGHT || node->residual != NULL);
	join->full = join->replicated = join->in_chunks = join->reusable = false;
	join->nloaded = join->nmatchable = join->nmatched = 0;
	sj_table_reset(&join->table, node->budget.table,
				   join->summarise ? node->summary.nwitnesses : 0);
}

void
sj_join_read_from(SjNode *node, SjSideId side, SjStore **stores, int nstores,
				  int first_partition, int npartitions)
{
	SjInput *input = &node->join.inputs[side];

	input->from_child = input->rehash = false;
	sj_reader_open(&input->reader, stores, nstores, first_partition,
				   npartitions);
}

/* Get ready to join the two children on all keys. */
void
sj_join_reset(SjNode *node)
{
	SjJoin *join = &node->join;

	sj_drop_batches(node);
	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		sj_reader_close(&join->inputs[side].reader);
		join->inputs[side].from_child = true;
	}

	join->nkeys = node->nkeys;
	for (int i = 0; i < node->nkeys; i++)
		join->keys[i] = &node->keys[i];
	join->to_emit = NULL;
	join->reusable = false;
	join->state = SJ_START;
}

void
sj_join_init(SjNode *node)
{
	node->join.keys = palloc(node->nkeys * sizeof(SjKey *));
	node->join.table.context = AllocSetContextCreate(
		node->memory, "pg_semijoin key table", SJ_CONTEXT_SIZES);
	sj_join_reset(node);
}
