/*
 * input.h
 *		Reading a pass's rows and finding their keys in the table.
 *
 * This runs for every row, so it is inlined into each loop, and the usual case
 * of a single integer key goes first.
 */
#ifndef SJ_JOIN_EXEC_INPUT_H
#define SJ_JOIN_EXEC_INPUT_H

#include "miscadmin.h"

#include "join/exec/null_aware.h"
#include "join/exec/pushdown.h"
#include "join/exec/set_aside.h"

#define SJ_NO_BUCKET (-1)
#define SJ_HASH_OF_NULL UINT64CONST(0x5851F42D4C957F2D)

/* SJ_NO_KEY if the row has a NULL in a key where that matches nothing. */
static pg_attribute_always_inline uint32
sj_hash_row(const SjJoin *join, SjSideId side, const SjTuple *tuple)
{
	const SjKey *only = join->integer_key;
	uint64 hash = 0;

	if (only != NULL)
	{
		if (tuple->nulls[only->columns[side]])
			return SJ_NO_KEY;
		hash = sj_mix(
			sj_integer(tuple->values[only->columns[side]], only->widths[side]));
	}

	for (int i = 0; only == NULL && i < join->nkeys; i++)
	{
		SjKey *key = join->keys[i];
		int column = key->columns[side];

		if (!tuple->nulls[column])
			hash = hash * 31 + sj_key_hash(key, side, tuple->values[column]);
		else if (key->nulls == SJ_NULL_MATCHES_NULL)
			hash = hash * 31 + SJ_HASH_OF_NULL;
		else
			return SJ_NO_KEY;
	}
	return (uint32) hash == SJ_NO_KEY ? 1 : (uint32) hash;
}

static pg_attribute_always_inline bool
sj_read_from_child(SjNode *node, SjSideId side)
{
	SjNullAwareRead outcome;

	if (node->null_aware_keys == 0)
		return sj_side_read(node, side);

	outcome = sj_null_aware_read(node, side);
	if (outcome == SJ_READ_LAST_NEEDED_ROW)
		sj_pushdown_release(node);
	return outcome != SJ_READ_NO_ROW;
}

/*
 * Make the pass's next row of a side current.  This skips the rows that it sets
 * aside, and those with a NULL that rules out any match, except for the left
 * rows of an anti join.
 */
static pg_attribute_always_inline bool
sj_read_row(SjNode *node, SjSideId side, uint32 *hash)
{
	SjInput *input = &node->join.inputs[side];
	SjTuple *tuple = &node->sides[side].tuple;

	*hash = SJ_NO_KEY;
	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		sj_reset_scratch(node);
		if (input->from_child ? !sj_read_from_child(node, side)
							  : !sj_reader_next(&input->reader, tuple, hash))
			return false;
		if (input->from_child || node->join.pass.rehash)
			*hash = sj_hash_row(&node->join, side, tuple);

		if (side == SJ_LEFT)
		{
			node->sides[SJ_LEFT].has_key |= *hash != SJ_NO_KEY;
			if (*hash != SJ_NO_KEY || node->anti)
				return true;
		}
		else if (*hash != SJ_NO_KEY)
		{
			if (!node->operands.failing || !input->from_child)
				return true;
			sj_set_aside(node, SJ_RIGHT, 0);
			node->stats.failing_rows++;
		}
	}
}

/* Have the next read return the current row again. */
static inline void
sj_unread_row(SjNode *node, SjSideId side)
{
	Assert(!node->join.inputs[side].from_child);
	sj_reader_unread(&node->join.inputs[side].reader);
}

static inline void
sj_rewind_input(SjNode *node, SjSideId side)
{
	Assert(!node->join.inputs[side].from_child);
	sj_reader_open(&node->join.inputs[side].reader,
				   node->join.pass.sources[side]);
}

static pg_attribute_always_inline bool
sj_entry_has_key(const SjNode *node, const SjEntry *entry, SjSideId side)
{
	const SjJoin *join = &node->join;
	const SjKey *only = join->integer_key;
	const SjTuple *layout = &node->sides[join->pass.build].tuple;
	const Datum *values = node->sides[side].tuple.values;

	if (only != NULL)
		return sj_integer(values[only->columns[side]], only->widths[side]) ==
			   sj_integer(sj_row_value(layout, entry->key,
									   only->columns[join->pass.build]),
						  only->widths[join->pass.build]);

	for (int i = 0; i < join->nkeys; i++)
	{
		SjKey *key = join->keys[i];
		bool isnull = node->sides[side].tuple.nulls[key->columns[side]];

		if (isnull !=
			sj_row_nulls(layout, entry->key)[key->columns[join->pass.build]])
			return false;
		if (!isnull &&
			!sj_key_equal(key, side, values[key->columns[side]],
						  join->pass.build,
						  sj_row_value(layout, entry->key,
									   key->columns[join->pass.build])))
			return false;
	}
	return true;
}

/* The bucket for the key of a side's current row. */
static pg_attribute_always_inline int64
sj_find_bucket(const SjNode *node, SjSideId side, uint32 hash)
{
	const SjTable *table = &node->join.table;

	for (uint32 i = hash & table->mask; table->hashes[i] != SJ_NO_KEY;
		 i = (i + 1) & table->mask)
	{
		if (table->hashes[i] == hash &&
			sj_entry_has_key(node, table->buckets[i], side))
			return i;
	}
	return SJ_NO_BUCKET;
}

/* The entry for the key of a side's current row, or NULL. */
static pg_attribute_always_inline SjEntry *
sj_find_entry(const SjNode *node, SjSideId side, uint32 hash)
{
	int64 bucket;

	if (hash == SJ_NO_KEY)
		return node->join.table.no_key;
	bucket = sj_find_bucket(node, side, hash);
	return bucket != SJ_NO_BUCKET ? node->join.table.buckets[bucket] : NULL;
}

#endif /* SJ_JOIN_EXEC_INPUT_H */
