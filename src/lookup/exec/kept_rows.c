/*
 * kept_rows.c
 *		How a lookup stores its rows, and finds those that a run may want.
 *
 * A row is stored under the hash of its key.  Keys are never compared here: the
 * statement's own quals are tested on every row that a probe finds.
 *
 * For IN, a NULL on either side makes a column's comparison unknown, so a row
 * matters if it agrees on the columns that are NULL on neither side.  A set of
 * NULL columns is a "pattern", with a bit for each.  A row is stored once for
 * each pattern that the left values have had, and a probe looks once for each
 * pattern that the rows have.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"

#include "lookup/exec/filing.h"
#include "lookup/exec/kept_rows.h"
#include "runtime/hash_key.h"
#include "runtime/packer.h"
#include "runtime/precheck.h"

#define MASKED ((uint32) 1 << 31)

/* The key of a row, or of a run. */
typedef struct Hashes
{
	uint64 columns[SJ_MAX_LOOKUP_KEYS];
	int pattern;
	bool matches_nothing;
	bool unproven; /* a precheck could not show that computing it is safe */
} Hashes;

typedef struct Key
{
	const SjLookupKey *spec;
	SjKey hasher;
	ExprState *values[SJ_NUM_SIDES]; /* the operator's operands */
	List *prechecks[SJ_NUM_SIDES];
	const Var *plain; /* if the row's value is a column */
	int column; /* for SJ_LOOKUP_ANY, the one that the row's value reads */
} Key;

struct SjKeptRows
{
	const SjLookupSpec *spec;
	ExprContext *context;
	SjMultimap *map;
	SjMapMerge *merge;	 /* if a run looks for several values */
	SjPosition position; /* of the row being added */

	int nkeys;
	Key *keys;
	bool is_simple; /* the key is one integer column */
	SjPacker packer;
	SjPacker payload; /* follows that */
	int last_column;
	bool keeps_ctid;
	SjFiling filing;
	StringInfoData packed;
	TupleTableSlot *slot; /* columns that are not kept stay NULL */
	bool *masked_nulls;

	List *outer_patterns;
	List *row_patterns;
	int blank_pattern; /* under which all rows are alike; or -1 */
	int left_pattern;  /* in which all the left values of IN are NULL */
	bool has_rows;

	Hashes added; /* of the row that was last added */
	uint32 added_hash;
	Hashes outer;
	uint32 wanted; /* the hash of rows without NULLs, for the probe */
	int next_pattern;
	const char *found; /* the packed row that was last returned */
};

static void
init_key(Key *key, const SjLookupKey *spec, ExprContext *context)
{
	key->spec = spec;
	key->plain = sj_lookup_key_column(spec);
	sj_key_init(&key->hasher, spec->opno, spec->collation,
				context->ecxt_per_tuple_memory);

	/* With no parent, an expression takes any kind of slot. */
	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		Expr *value =
			side == spec->row_side ? spec->row_value : spec->outer_value;

		key->values[side] = ExecInitExpr(value, NULL);
		if (spec->needs_precheck)
			key->prechecks[side] = sj_prechecks_create(value, NULL);
	}
}

static int
only_column(Expr *value)
{
	return linitial_node(Var, pull_var_clause((Node *) value, 0))->varattno - 1;
}

static void
init_packer(SjKeptRows *kept, SjPacker *packer, List *columns, TupleDesc row)
{
	ListCell *lc;

	kept->keeps_ctid |=
		list_member_int(columns, SelfItemPointerAttributeNumber);
	if (list_member_int(columns, InvalidAttrNumber))
	{
		columns = NIL;
		for (int i = 1; i <= row->natts; i++)
			columns = lappend_int(columns, i);
	}

	sj_packer_init(packer, list_length(columns));
	foreach (lc, columns)
	{
		int i = lfirst_int(lc) - 1;

		if (i < 0)
			continue;
		sj_packer_add(packer, i, TupleDescAttr(row, i)->attlen,
					  TupleDescAttr(row, i)->attbyval);
		kept->last_column = Max(kept->last_column, i + 1);
	}
}

SjKeptRows *
sj_kept_create(const SjLookupSpec *spec, TupleDesc row, PlanState *owner,
			   SjMapMerge *merge)
{
	SjKeptRows *kept = palloc0(sizeof(SjKeptRows));

	kept->spec = spec;
	kept->merge = merge;
	kept->context = owner->ps_ExprContext;
	kept->nkeys = list_length(spec->keys);
	kept->keys = palloc0(kept->nkeys * sizeof(Key));
	for (int i = 0; i < kept->nkeys; i++)
	{
		const SjLookupKey *key = list_nth(spec->keys, i);

		init_key(&kept->keys[i], key, kept->context);
		if (key->nulls == SJ_NULL_MATCHES_ALL)
			kept->left_pattern |= 1 << i;
		if (spec->kind == SJ_LOOKUP_ANY)
			kept->keys[i].column = only_column(key->row_value);
	}

	kept->is_simple = kept->nkeys == 1 && kept->keys[0].plain != NULL &&
					  kept->keys[0].hasher.kind == SJ_KIND_INTEGER;

	init_packer(kept, &kept->packer, spec->columns, row);
	init_packer(kept, &kept->payload, spec->payload, row);
	initStringInfo(&kept->packed);
	kept->masked_nulls = palloc(row->natts * sizeof(bool));
	kept->slot = ExecStoreAllNullTuple(
		ExecInitExtraTupleSlot(owner->state, row, &TTSOpsVirtual));

	sj_filing_init(&kept->filing, spec, &kept->packer,
				   kept->context->ecxt_per_tuple_memory);

	kept->row_patterns = list_make1_int(0);
	kept->outer_patterns = list_make1_int(0);
	kept->blank_pattern = -1;
	if (spec->kind == SJ_LOOKUP_ANY && kept->nkeys == kept->packer.ncolumns)
	{
		kept->blank_pattern = (1 << kept->nkeys) - 1;
		kept->outer_patterns =
			lappend_int(kept->outer_patterns, kept->blank_pattern);
	}
	return kept;
}

/* Start again, with an empty map. */
void
sj_kept_reset(SjKeptRows *kept, SjMultimap *map)
{
	kept->map = map;
	sj_filing_reset(&kept->filing, map);
	kept->has_rows = false;
	kept->row_patterns = list_truncate(kept->row_patterns, 1);
}

/* No more rows will come.  If some find no room, the next probe says so. */
void
sj_kept_seal(SjKeptRows *kept)
{
	if (sj_finish_filing(&kept->filing))
		sj_multimap_seal(kept->map);
}

static pg_noinline bool
passes_prechecks(List *prechecks, ExprContext *context)
{
	MemoryContext old = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	bool passes = sj_prechecks_pass(prechecks, context);

	MemoryContextSwitchTo(old);
	return passes;
}

/*
 * A key of one integer is its own hash.  Spilled rows are then in the order of
 * their keys, which is often that of the outer rows too.
 */
static inline uint64
hash_column(const SjKeptRows *kept, Key *key, SjSideId side, Datum value)
{
	uint64 number;

	if (kept->nkeys > 1 || key->hasher.kind != SJ_KIND_INTEGER)
		return sj_key_hash(&key->hasher, side, value);
	number = (uint64) sj_integer(value, key->hasher.widths[side]);
	return (uint32) (number + (number >> 31 == 0 ? 0 : sj_mix(number >> 31)));
}

static pg_noinline void
hash_key(SjKeptRows *kept, bool of_row, Hashes *hashes)
{
	hashes->pattern = 0;
	hashes->matches_nothing = hashes->unproven = false;

	for (int i = 0; i < kept->nkeys; i++)
	{
		Key *key = &kept->keys[i];
		SjSideId side =
			of_row ? key->spec->row_side : sj_other_side(key->spec->row_side);
		NullableDatum column;

		if (of_row && key->plain != NULL)
			column.value = slot_getattr(kept->context->ecxt_scantuple,
										key->plain->varattno, &column.isnull);
		else if (key->prechecks[side] == NIL ||
				 passes_prechecks(key->prechecks[side], kept->context))
			column.value = ExecEvalExprSwitchContext(
				key->values[side], kept->context, &column.isnull);
		else
		{
			hashes->unproven = true;
			return;
		}

		hashes->columns[i] = 0;
		if (!column.isnull)
			hashes->columns[i] = hash_column(kept, key, side, column.value);
		else if (key->spec->nulls == SJ_NULL_MATCHES_ALL)
			hashes->pattern |= 1 << i;
		else if (key->spec->nulls == SJ_NULL_MATCHES_NOTHING)
			hashes->matches_nothing = true;
	}
}

static inline void
hash_row(SjKeptRows *kept, TupleTableSlot *row)
{
	Key *key = kept->keys;
	Hashes *added = &kept->added;
	NullableDatum column = {.isnull = true};

	if (kept->is_simple)
		column.value = slot_getattr(row, key->plain->varattno, &column.isnull);
	if (column.isnull)
	{
		hash_key(kept, true, added);
		return;
	}
	added->columns[0] =
		hash_column(kept, key, key->spec->row_side, column.value);
	added->pattern = 0;
	added->matches_nothing = added->unproven = false;
}

/*
 * The hash of the columns that are NULL in neither pattern.  For IN, a row that
 * is stored for a pattern has NULLs put in, and so must be found under no
 * other. Its hash says that it is such a row, and the pattern stands in front
 * of it.
 */
static inline uint32
combine(const SjKeptRows *kept, const Hashes *hashes, int outer_pattern,
		int row_pattern)
{
	uint64 hash = (uint64) outer_pattern << SJ_MAX_LOOKUP_KEYS |
				  (row_pattern & ~outer_pattern);

	for (int i = 0; i < kept->nkeys; i++)
	{
		if (((outer_pattern | row_pattern) >> i & 1) == 0)
			hash = hash * UINT64CONST(0x9E3779B97F4A7C15) + hashes->columns[i];
	}
	hash ^= hash >> 32;
	if (kept->spec->kind != SJ_LOOKUP_ANY)
		return (uint32) hash;
	return outer_pattern != 0 ? (uint32) hash | MASKED
							  : (uint32) hash & ~MASKED;
}

/* Columns that a pattern ignores become NULL, so that more rows are alike. */
static const bool *
mask_columns(SjKeptRows *kept, const TupleTableSlot *row, int pattern)
{
	memcpy(kept->masked_nulls, row->tts_isnull, kept->last_column);
	for (int i = 0; i < kept->nkeys; i++)
		kept->masked_nulls[kept->keys[i].column] |= (pattern >> i & 1) != 0;
	return kept->masked_nulls;
}

static inline bool
store_row(SjKeptRows *kept, TupleTableSlot *row, int outer_pattern)
{
	const Var *witness = kept->spec->witness;
	StringInfo packed = &kept->packed;
	uint32 hash =
		combine(kept, &kept->added, outer_pattern, kept->added.pattern);
	bool is_masked = outer_pattern != 0 && kept->spec->kind == SJ_LOOKUP_ANY;
	int last;

	packed->len = 0;
	if (is_masked)
		appendBinaryStringInfoNT(packed, (char *) &outer_pattern, sizeof(int));
	if (kept->merge != NULL)
		appendBinaryStringInfoNT(packed, (char *) &kept->position,
								 sizeof(SjPosition));
	if (kept->keeps_ctid)
		appendBinaryStringInfoNT(packed, (char *) &row->tts_tid,
								 sizeof(ItemPointerData));
	last = sj_pack(&kept->packer, row->tts_values,
				   is_masked ? mask_columns(kept, row, outer_pattern)
							 : row->tts_isnull,
				   packed);
	if (kept->payload.ncolumns > 0)
		sj_pack(&kept->payload, row->tts_values, row->tts_isnull, packed);
	kept->added_hash = hash;
	if (witness == NULL || kept->added.pattern != 0 ||
		row->tts_isnull[witness->varattno - 1])
		last = 0;
	return sj_file_row(&kept->filing, hash, packed, last);
}

static void
note_pattern(SjKeptRows *kept, List **patterns, int pattern)
{
	MemoryContext old =
		MemoryContextSwitchTo(kept->context->ecxt_per_query_memory);

	*patterns = list_append_unique_int(*patterns, pattern);
	MemoryContextSwitchTo(old);
}

/*
 * The row is the context's scan tuple.  Returns false if there is no room for
 * it, or if its key could fail.
 */
bool
sj_kept_add(SjKeptRows *kept, TupleTableSlot *row, SjPosition position)
{
	const Var *witness = kept->spec->witness;
	Hashes *added = &kept->added;

	kept->position = position;
	slot_getsomeattrs(row, kept->last_column);
	hash_row(kept, row);
	if (added->unproven)
		return false;

	/* A NULL passes no comparison, but it makes ANY and ALL unknown. */
	if (witness != NULL && row->tts_isnull[witness->varattno - 1])
	{
		added->matches_nothing |= !kept->spec->picks_nulls;
		if (kept->spec->kind == SJ_LOOKUP_ANY)
			added->pattern = 1;
	}
	if (added->matches_nothing)
		return true;
	if (added->pattern != 0)
		note_pattern(kept, &kept->row_patterns, added->pattern);

	for (int i = 0; i < list_length(kept->outer_patterns); i++)
	{
		int pattern = list_nth_int(kept->outer_patterns, i);

		if (pattern == kept->blank_pattern && kept->has_rows)
			continue;
		if (!store_row(kept, row, pattern))
			return false;
	}
	kept->slot->tts_tableOid = row->tts_tableOid;
	kept->has_rows = true;
	return true;
}

/* False if the row that was last added was left out. */
bool
sj_kept_added_hash(const SjKeptRows *kept, uint32 *hash)
{
	*hash = kept->added_hash;
	return !kept->added.matches_nothing;
}

/*
 * False if the key could fail, if the last rows find no room, or if the rows
 * must first be stored anew, for a new pattern of NULLs.
 */
bool
sj_kept_start_probe(SjKeptRows *kept)
{
	Hashes *outer = &kept->outer;

	hash_key(kept, false, outer);
	if (outer->unproven || !sj_finish_filing(&kept->filing))
		return false;
	if (outer->pattern != 0 &&
		!list_member_int(kept->outer_patterns, outer->pattern))
	{
		note_pattern(kept, &kept->outer_patterns, outer->pattern);
		return false;
	}

	kept->wanted = combine(kept, outer, outer->pattern, 0);
	kept->next_pattern = 1;
	if (!outer->matches_nothing)
		sj_multimap_find(kept->map, kept->wanted);
	return true;
}

uint32
sj_kept_wanted_hash(const SjKeptRows *kept)
{
	return kept->wanted;
}

/* Call when a probe has just started.  It then starts again. */
bool
sj_kept_finds_several(SjKeptRows *kept)
{
	SjStringHeader header;
	int count = 0;

	if (kept->outer.matches_nothing)
		return false;
	while (count < 2 && sj_multimap_next(kept->map, &header) != NULL)
		count++;
	sj_multimap_find(kept->map, kept->wanted);
	return count > 1;
}

bool
sj_kept_start_merge(SjKeptRows *kept)
{
	sj_map_merge_reset(kept->merge);
	return sj_finish_filing(&kept->filing);
}

/* The value is the key's outer one, on the context's inner tuple. */
bool
sj_kept_want_key(SjKeptRows *kept)
{
	Hashes key;

	hash_key(kept, false, &key);
	return !key.unproven &&
		   (key.matches_nothing ||
			sj_map_merge_want(kept->merge, combine(kept, &key, 0, 0)));
}

NullableDatum
sj_kept_outer_array(SjKeptRows *kept)
{
	NullableDatum list;

	Assert(kept->spec->key_is_list);
	list.value = ExecEvalExprSwitchContext(kept->keys[0].values[SJ_RIGHT],
										   kept->context, &list.isnull);
	return list;
}

bool
sj_kept_want_element(SjKeptRows *kept, Datum value)
{
	Hashes key = {
		.columns = {hash_column(kept, &kept->keys[0], SJ_RIGHT, value)}};

	return sj_map_merge_want(kept->merge, combine(kept, &key, 0, 0));
}

/* The row that the probe last found. */
TupleTableSlot *
sj_kept_again(SjKeptRows *kept)
{
	TupleTableSlot *slot = ExecClearTuple(kept->slot);
	const char *data = kept->found;

	if (kept->keeps_ctid)
	{
		memcpy(&slot->tts_tid, data, sizeof(ItemPointerData));
		data += sizeof(ItemPointerData);
	}
	data = sj_unpack(&kept->packer, data, slot->tts_values, slot->tts_isnull,
					 kept->context->ecxt_per_tuple_memory);
	if (kept->payload.ncolumns > 0)
		sj_unpack(&kept->payload, data, slot->tts_values, slot->tts_isnull,
				  kept->context->ecxt_per_tuple_memory);
	return ExecStoreVirtualTuple(slot);
}

static inline const char *
next_string(SjKeptRows *kept, SjStringHeader *header)
{
	const char *data;

	if (likely(kept->outer.pattern == 0) || kept->spec->kind != SJ_LOOKUP_ANY)
		return sj_multimap_next(kept->map, header);
	while ((data = sj_multimap_next(kept->map, header)) != NULL)
	{
		if (memcmp(data, &kept->outer.pattern, sizeof(int)) == 0)
			return data + sizeof(int);
	}
	return NULL;
}

/* The probe's next row and how often it came in succession, or NULL. */
TupleTableSlot *
sj_kept_next(SjKeptRows *kept, int *copies)
{
	SjStringHeader header;

	if (kept->merge != NULL)
	{
		*copies = 1;
		kept->found = sj_map_merge_next(kept->merge);
		return kept->found == NULL ? NULL : sj_kept_again(kept);
	}
	if (kept->outer.matches_nothing)
		return NULL;

	while ((kept->found = next_string(kept, &header)) == NULL)
	{
		if (kept->next_pattern >= list_length(kept->row_patterns))
			return NULL;
		sj_multimap_find(
			kept->map,
			combine(kept, &kept->outer, kept->outer.pattern,
					list_nth_int(kept->row_patterns, kept->next_pattern++)));
	}
	*copies = header.copies;
	return sj_kept_again(kept);
}

/* In a correlated IN whose left values are all NULL, any row gives NULL. */
bool
sj_kept_one_row_decides(const SjKeptRows *kept)
{
	return kept->outer.pattern != 0 && kept->spec->kind == SJ_LOOKUP_SCAN &&
		   kept->outer.pattern == kept->left_pattern;
}

/* Would the probe have found the row that was last added? */
bool
sj_kept_probe_wants_added(const SjKeptRows *kept)
{
	const Hashes *outer = &kept->outer;
	const Hashes *added = &kept->added;

	if (added->unproven || kept->merge != NULL)
		return true;
	if (outer->matches_nothing || added->matches_nothing)
		return false;
	if (likely((outer->pattern | added->pattern) == 0))
		return combine(kept, added, 0, 0) == kept->wanted;
	return combine(kept, added, outer->pattern, added->pattern) ==
		   (added->pattern == 0
				? kept->wanted
				: combine(kept, outer, outer->pattern, added->pattern));
}
