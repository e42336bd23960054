/*
 * join.c
 *		The hash semi and anti join.  No other file changes its state.
 *
 * A pass loads one side into the key table and streams the other:
 *
 *			RESTORE --+	  TEST_ONE_KEY
 *					  v		  |
 *	START -> BUILD -+-> STREAM_RIGHT <-> TEST_ALL_KEYS -> EMIT_UNMATCHED -+
 *			   ^	+-> STREAM_LEFT --------------------------------------+
 *			   +------------------------ NEXT_BATCH <---------------------+
 *
 * Built left, an entry chains its left rows, and a row leaves the chain when
 * it matches.  A key with few left rows tests each right row at once.  Another
 * collects witnesses, or rows to sort, and is tested now and then.
 *
 * Once the table is full, the remaining build rows are spilled; see
 * batches.c.  A left row is then in exactly one place, and meets every right
 * row that could match it either in this pass or in a later one.
 *
 * NULLs: where a NULL matches nothing, a right row with one in its key is
 * ignored, and a left row is unmatched.  Where it matches a NULL, it is hashed
 * like a value.  Where it matches all, the row is set aside; see null_aware.c.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "join/exec/batches.h"
#include "join/exec/input.h"
#include "join/exec/join.h"
#include "join/exec/load.h"
#include "join/exec/residual.h"
#include "join/exec/team.h"
#include "runtime/fetch.h"

/*
 * Collected right rows are tested whenever there have been this many for each
 * left row.  That adds little work, and lets the join stop early.
 */
#define RIGHT_ROWS_PER_TEST 4

/* So many tests of the residual take under a millisecond; allow them always. */
#define MIN_PAIRS_ALLOWED 10000

static inline bool
wants_unmatched(const SjNode *node)
{
	return node->anti || node->join.defers_unmatched;
}

/* ---- Built left ---- */

/*
 * Take a matched row off its entry's chain, and queue it if a semi join returns
 * it.  False if another parallel participant matched it first.
 */
static inline bool
take_matched(SjNode *node, SjEntry *entry, SjLeftRow **link)
{
	SjJoin *join = &node->join;
	SjLeftRow *row = *link;

	*link = row->next;
	entry->nrows -= entry->nrows > 0;
	join->nmatched++;
	if (join->pass.replicated && !sj_team_take_row(node, row))
		return false;

	if (!node->anti)
	{
		row->next = join->to_emit;
		join->to_emit = row;
	}
	return true;
}

/* Take the entry's left rows that match the current right row. */
static void
match_left_rows(SjNode *node, SjEntry *entry)
{
	SjLeftRow **link = &entry->rows;
	uint64 ntaken = 0;

	while (*link != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (node->residual != NULL)
			sj_tuple_unpack(&node->sides[SJ_LEFT].tuple, sj_left_row(*link));
		if (sj_residual_holds(node))
			ntaken += take_matched(node, entry, link);
		else
			link = &(*link)->next;
	}

	if (node->join.pass.replicated && ntaken > 0)
		sj_team_add_matches(node, ntaken);
}

/* Can further right rows still change anything? */
static inline bool
needs_right_rows(SjNode *node)
{
	SjJoin *join = &node->join;
	uint64 nmatched =
		join->pass.replicated ? sj_team_matches(node) : join->nmatched;

	return nmatched < join->loaded.nmatchable ||
		   (node->batches.spills[SJ_LEFT] != NULL &&
			node->sides[SJ_LEFT].has_key) ||
		   (node->null_aware_keys > 0 && sj_null_aware_needs_right_rows(node));
}

static SjJoinState
begin_testing(SjJoin *join, SjEntry *entry, SjJoinState state)
{
	join->entry = entry;
	join->witness = 0;
	join->link = NULL;
	return state;
}

/* False if the table has no room for the current right row. */
static inline bool
collect_witness(SjNode *node, SjEntry *entry, uint32 hash, SjJoinState *next)
{
	SjJoin *join = &node->join;
	bool first = entry->witnesses[0] == NULL;

	if (!sj_summary_add(&node->summary, &join->table, entry->witnesses,
						&node->sides[SJ_RIGHT].tuple, hash, false))
		return false;

	/* Test the first witness at once: it may match all of the key's rows. */
	if (++entry->untested / RIGHT_ROWS_PER_TEST >= entry->nrows ||
		(first && entry->witnesses[0] != NULL))
	{
		entry->untested = 0;
		*next = begin_testing(join, entry, SJ_TEST_ONE_KEY);
	}
	return true;
}

static inline bool
collect_for_sorting(SjNode *node, SjEntry *entry, uint32 hash,
					SjJoinState *next)
{
	SjJoin *join = &node->join;
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	bool kept;

	if (!sj_search_can_find(node->search, right))
		return true;

	kept = sj_keep_right_row(node->search, &join->table, entry, right, hash,
							 join->nunsorted == 0);
	if (!kept || ++join->nunsorted / RIGHT_ROWS_PER_TEST >= join->loaded.nrows)
		*next = begin_testing(join, join->table.first, SJ_TEST_ALL_KEYS);
	return kept;
}

/*
 * Core's hash join tries a key's newest right row first, and a nested loop its
 * oldest.  Either can find at once the match that the other finds last.  So
 * once the pairs tested outnumber the right side's estimated rows, the
 * remaining right rows of keys with many left rows are stored, and then read
 * from both ends in turn.  That takes at most twice the tests of the luckier
 * order.
 */
static inline bool
postpone_if_overdue(SjNode *node, const SjEntry *entry, uint32 hash)
{
	SjJoin *join = &node->join;

	if (!join->inputs[SJ_RIGHT].from_child)
		return false;
	if (join->pairs_allowed > 0)
	{
		join->pairs_allowed -= entry->nrows;
		return false;
	}
	sj_postpone(node, hash);
	return true;
}

/*
 * Keep the current right row for a later test against many left rows, if that
 * pays and there is room.  May set *next to a state that should come first.
 */
static inline bool
collect(SjNode *node, SjEntry *entry, uint32 hash, SjJoinState *next)
{
	switch (node->join.strategy)
	{
		case SJ_RESIDUAL_NONE:
			break;
		case SJ_RESIDUAL_PAIRWISE:
			return postpone_if_overdue(node, entry, hash);
		case SJ_RESIDUAL_WITNESSES:
			return collect_witness(node, entry, hash, next);
		case SJ_RESIDUAL_SORTED:
			return collect_for_sorting(node, entry, hash, next);
	}
	return false;
}

/* The right input has ended, or is needed no more. */
static SjJoinState
end_of_right(SjNode *node)
{
	SjJoin *join = &node->join;
	SjInput *input = &join->inputs[SJ_RIGHT];

	if (input->from_child && !node->sides[SJ_RIGHT].exhausted)
		node->stats.stopped_early = true;

	if (input->from_child && node->batches.postponed != NULL)
	{
		sj_store_flush(node->batches.postponed);
		sj_reader_open(&input->reader,
					   (SjStoredRows){&node->batches.postponed, 1, 0, 1});
		input->from_child = false;
		join->reads_postponed = true;
		return SJ_STREAM_RIGHT;
	}

	join->right_is_done = true;
	return begin_testing(
		join, join->table.since_mark != NULL ? join->table.first : NULL,
		SJ_TEST_ALL_KEYS);
}

/* Returns when there are rows to emit or to test, or at the end. */
static SjJoinState
stream_right(SjNode *node)
{
	SjJoin *join = &node->join;
	SjJoinState next = SJ_STREAM_RIGHT;
	uint32 hash;

	while (needs_right_rows(node) && sj_read_row(node, SJ_RIGHT, &hash))
	{
		int64 bucket = sj_find_bucket(node, SJ_RIGHT, hash);
		SjEntry *entry;

		if (sj_has_spilled(node, hash) && !join->reads_postponed &&
			sj_pushdown_passes(node))
			sj_spill(node, SJ_RIGHT, hash);
		if (join->strategy == SJ_RESIDUAL_NONE)
			sj_pushdown_retire(node);
		if (bucket == SJ_NO_BUCKET)
			continue;

		entry = join->table.buckets[bucket];
		if (entry->nrows <= SJ_FEW_ROWS || !collect(node, entry, hash, &next))
			match_left_rows(node, entry);
		if (entry->rows == NULL)
		{
			sj_table_retire(&join->table, bucket);
			if (node->batches.spills[SJ_LEFT] == NULL)
				sj_pushdown_retire(node);
		}
		if (join->to_emit != NULL || next != SJ_STREAM_RIGHT)
			return next;
	}
	return end_of_right(node);
}

/* Go on testing the current entry's witnesses, until there are rows to emit. */
static bool
test_witnesses(SjNode *node)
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

/* Likewise search its sorted rows for each of its left rows. */
static bool
test_sorted_rows(SjNode *node)
{
	SjJoin *join = &node->join;
	SjEntry *entry = join->entry;
	int gap;

	if (sj_right_rows(entry)->count == 0)
		return false;
	if (join->link == NULL)
		join->link = &entry->rows;

	while (*join->link != NULL && join->to_emit == NULL)
	{
		CHECK_FOR_INTERRUPTS();
		sj_tuple_unpack(&node->sides[SJ_LEFT].tuple, sj_left_row(*join->link));
		if (!sj_matches_kept_row(node, &join->table, entry, &gap))
			join->link = &(*join->link)->next;
		else if (take_matched(node, entry, join->link) && join->pass.replicated)
			sj_team_add_matches(node, 1);
	}
	return join->to_emit != NULL;
}

/* Returns when there are rows to emit, or all keys have been tested. */
static SjJoinState
test_all_keys(SjNode *node)
{
	SjJoin *join = &node->join;

	while (join->entry != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (join->strategy == SJ_RESIDUAL_SORTED ? test_sorted_rows(node)
												 : test_witnesses(node))
			return SJ_TEST_ALL_KEYS;
		begin_testing(join, join->entry->next, SJ_TEST_ALL_KEYS);
	}

	sj_note_memory(node);
	if (!join->right_is_done)
	{
		Assert(join->strategy == SJ_RESIDUAL_SORTED);
		sj_table_release(&join->table);
		join->nunsorted = 0;
		return SJ_STREAM_RIGHT;
	}

	if (join->pass.replicated && node->anti)
		sj_team_finish_matching(node);
	join->defers_unmatched = sj_failing_rows_wait(node);
	join->entry = wants_unmatched(node) ? join->table.first : NULL;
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
			CHECK_FOR_INTERRUPTS();
			join->entry->rows = row->next;
			if (join->pass.replicated && !sj_team_take_row(node, row))
				continue;

			if (!join->defers_unmatched)
			{
				row->next = NULL;
				join->to_emit = row;
				return SJ_EMIT_UNMATCHED;
			}
			sj_tuple_unpack(&node->sides[SJ_LEFT].tuple, sj_left_row(row));
			sj_set_aside(node, SJ_LEFT, 0);
		}
	}
	return SJ_NEXT_BATCH;
}

/* ---- Built right ---- */

/*
 * Does the current left row match a right row in the table?  If not, *partition
 * is the spill partition that may still hold a match, or SJ_NO_GAP.
 */
static inline bool
left_row_matches(SjNode *node, uint32 hash, int *partition)
{
	SjJoin *join = &node->join;
	SjEntry *entry = sj_find_entry(node, SJ_LEFT, hash);

	*partition = SJ_NO_GAP;
	if (entry != NULL && sj_keeps_right_rows(join))
		return sj_matches_kept_row(node, &join->table, entry, partition);
	if (entry != NULL && sj_matches_witness(node, entry->witnesses))
		return true;

	if (join->loaded.full && hash != SJ_NO_KEY &&
		(entry == NULL || entry->overflowed))
		*partition = join->loaded.sampled ? 0 : sj_partition_of(node, hash);
	return false;
}

/* Find the next left row that the join returns.  False at the end. */
static bool
stream_left(SjNode *node)
{
	SjJoin *join = &node->join;
	int partition;
	uint32 hash;

	if (!wants_unmatched(node) && join->table.nkeys == 0 && !join->loaded.full)
		return false;

	while (sj_read_row(node, SJ_LEFT, &hash))
	{
		if (left_row_matches(node, hash, &partition))
		{
			if (!node->anti)
				return true;
		}
		else if (partition != SJ_NO_GAP && sj_has_spilled_to(node, partition))
			sj_spill_to(node, SJ_LEFT, partition, hash);
		else if (join->defers_unmatched)
			sj_set_aside(node, SJ_LEFT, 0);
		else if (node->anti)
			return true;
	}
	sj_note_memory(node);
	return false;
}

/* ---- Passes ---- */

static void
empty_table(SjNode *node)
{
	SjJoin *join = &node->join;
	Size parked = join->kept.parked ? join->kept.table.used : 0;
	int nwitnesses = node->summary.nwitnesses;

	if (join->pass.build == SJ_LEFT && (join->strategy == SJ_RESIDUAL_NONE ||
										join->strategy == SJ_RESIDUAL_PAIRWISE))
		nwitnesses = 0;
	else if (sj_keeps_right_rows(join))
		nwitnesses = SJ_RIGHT_ROWS_PLACES;

	join->kept.valid &= join->kept.parked;
	join->loaded = (SjLoaded){0};
	sj_table_reset(&join->table, node->budget.table - parked, nwitnesses);
}

static void
set_pass(SjNode *node, SjPass pass)
{
	SjJoin *join = &node->join;

	join->pass = pass;
	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		join->inputs[side].from_child = pass.sources[side].stores == NULL;
		sj_reader_open(&join->inputs[side].reader, pass.sources[side]);
	}
}

/* The table is complete; go on to the other side. */
static SjJoinState
begin_streaming(SjNode *node)
{
	SjJoin *join = &node->join;
	SjStore **spill = &node->batches.spills[SJ_LEFT];

	if (join->pass.build == SJ_RIGHT)
	{
		join->defers_unmatched = sj_failing_rows_wait(node);
		return SJ_STREAM_LEFT;
	}

	join->nmatched = join->nunsorted = 0;
	join->pairs_allowed =
		MIN_PAIRS_ALLOWED + node->sides[SJ_RIGHT].child->plan->plan_rows;
	join->right_is_done = join->reads_postponed = false;
	if (join->inputs[SJ_RIGHT].from_child)
		sj_pushdown_build(node, spill, *spill != NULL);
	return SJ_STREAM_RIGHT;
}

static SjJoinState
build(SjNode *node)
{
	SjJoin *join = &node->join;
	SjSideId side = join->pass.build;

	join->loaded = sj_load(node, &join->table);
	if (node->team == NULL || sj_team_counts_keys(node))
		node->stats.keys_built += join->table.nkeys;
	if (side == SJ_LEFT && (join->strategy == SJ_RESIDUAL_WITNESSES ||
							join->strategy == SJ_RESIDUAL_SORTED))
		sj_table_mark(&join->table);

	if (join->inputs[side].from_child && !join->loaded.full)
	{
		Assert(node->team == NULL && !join->kept.parked);
		join->kept.valid = true;
		join->kept.side = side;
		join->kept.fetch = sj_fetch.number;
		join->kept.loaded = join->loaded;
	}
	return begin_streaming(node);
}

static SjJoinState
next_batch(SjNode *node)
{
	SjJoin *join = &node->join;
	SjPass pass;

	join->defers_unmatched = sj_failing_rows_wait(node);
	if (join->pass.build == SJ_LEFT && join->pass.one_hash && join->loaded.full)
		sj_rewind_input(node, SJ_RIGHT); /* for the next chunk of left rows */
	else if (sj_next_batch(node, wants_unmatched(node), &pass))
		set_pass(node, pass);
	else
		return SJ_DONE;

	empty_table(node);
	node->stats.extra_batches++;
	return SJ_BUILD;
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
				elog(ERROR, "semi join was not begun");
				break;
			case SJ_BUILD:
				join->state = build(node);
				break;
			case SJ_RESTORE:
				sj_table_restore(&join->table);
				join->state = begin_streaming(node);
				break;
			case SJ_STREAM_RIGHT:
				join->state = stream_right(node);
				break;
			case SJ_TEST_ONE_KEY:
				if (!test_witnesses(node))
					join->state = SJ_STREAM_RIGHT;
				break;
			case SJ_TEST_ALL_KEYS:
				join->state = test_all_keys(node);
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
				join->state = next_batch(node);
				break;
			case SJ_DONE:
				return false;
		}
	}
}

/* ---- Ways to begin ---- */

void
sj_join_begin(SjNode *node, SjPass pass)
{
	Assert(node->join.state == SJ_START);
	Assert(!pass.replicated || (pass.build == SJ_LEFT && node->team != NULL));
	set_pass(node, pass);
	empty_table(node);
	node->join.state = SJ_BUILD;
}

/* Go straight to the batches that are waiting. */
void
sj_join_begin_batches(SjNode *node)
{
	Assert(node->join.state == SJ_START && node->batches.waiting != NULL);
	node->join.state = SJ_NEXT_BATCH;
}

/* Return no rows. */
void
sj_join_skip(SjNode *node)
{
	Assert(node->join.state == SJ_START);
	node->join.state = SJ_DONE;
}

/* Like core's hash join, leave the right side alone if the left is empty. */
bool
sj_join_is_needless(SjNode *node, SjSideId build)
{
	return build == SJ_RIGHT && sj_side_is_empty(&node->sides[SJ_LEFT]);
}

/*
 * In parallel, before any pass: put this participant's share of the build side
 * in a store, or with none only get ready to read the other side.
 */
void
sj_join_pool(SjNode *node, SjSideId build, SjStore *store)
{
	Assert(node->join.state == SJ_START && node->team != NULL);
	set_pass(node, (SjPass){.build = build});
	empty_table(node);
	if (store == NULL)
		return;

	sj_redirect_spills(node, build, store);
	sj_load_for_others(node, &node->join.table);
	sj_redirect_spills(node, build, NULL);
}

/* Drop all passes, and hash every key but the NULL-aware ones in a mask. */
static void
restart(SjNode *node, uint64 unknown_keys, SjResidualStrategy strategy)
{
	SjJoin *join = &node->join;

	sj_drop_batches(node);
	for (int side = 0; side < SJ_NUM_SIDES; side++)
		sj_reader_close(&join->inputs[side].reader);

	join->nkeys = 0;
	for (int i = 0; i < node->nkeys; i++)
	{
		bool null_aware = node->keys[i].nulls == SJ_NULL_MATCHES_ALL;

		if (!null_aware || !(unknown_keys & 1))
			join->keys[join->nkeys++] = &node->keys[i];
		unknown_keys >>= null_aware;
	}

	join->integer_key = join->nkeys == 1 &&
								join->keys[0]->kind == SJ_KIND_INTEGER &&
								join->keys[0]->nulls != SJ_NULL_MATCHES_NULL
							? join->keys[0]
							: NULL;
	join->strategy = strategy;
	join->to_emit = NULL;
	join->state = SJ_START;
}

/* Put the kept table out of the way of a round, or bring it back. */
static void
swap_tables(SjJoin *join)
{
	SjTable other = join->kept.table;

	join->kept.table = join->table;
	join->table = other;
	join->kept.parked = !join->kept.parked;
	if (!join->kept.parked)
		MemoryContextReset(join->kept.table.context);
}

/* Once the join is done, join rows that were set aside. */
void
sj_join_begin_round(SjNode *node, SjStoredRows left, SjStoredRows right,
					uint64 unknown_keys, SjResidualStrategy strategy)
{
	SjJoin *join = &node->join;
	SjPass pass;

	Assert(join->state == SJ_DONE);
	if (join->kept.valid && !join->kept.parked &&
		join->table.used <= node->budget.table / 4 * 3)
		swap_tables(join);

	restart(node, unknown_keys, strategy);
	empty_table(node);
	pass = sj_plan_pass(node, left, right, 0);
	pass.rehash = true;
	sj_join_begin(node, pass);
}

/* For a rescan: use the kept table, and stream the other child again. */
void
sj_join_reuse(SjNode *node)
{
	SjJoin *join = &node->join;

	Assert(join->kept.valid);
	restart(node, 0, node->strategy);
	if (join->kept.parked)
		swap_tables(join);

	set_pass(node, (SjPass){.build = join->kept.side});
	join->loaded = join->kept.loaded;
	join->state =
		join->kept.side == SJ_LEFT ? SJ_RESTORE : begin_streaming(node);
	node->stats.tables_reused++;
}

/* Go back to before the first pass, and keep nothing. */
void
sj_join_reset(SjNode *node)
{
	SjJoin *join = &node->join;

	restart(node, 0, node->strategy);
	if (join->kept.parked)
		swap_tables(join);
	join->kept.valid = false;
}

void
sj_join_init(SjNode *node)
{
	SjJoin *join = &node->join;

	join->keys = palloc(node->nkeys * sizeof(SjKey *));
	join->table.context = AllocSetContextCreate(
		node->memory, "pg_semijoin key table", SJ_CONTEXT_SIZES);
	if (node->rounds != NULL)
		join->kept.table.context = AllocSetContextCreate(
			node->memory, "pg_semijoin key table", SJ_CONTEXT_SIZES);
	sj_join_reset(node);
}
