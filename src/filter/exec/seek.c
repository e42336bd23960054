/*
 * seek.c
 *		Lets a btree scan jump over the rows that are not wanted.
 *
 * The scan is in the order of a key column, and has met an unwanted row.  The
 * next wanted value is the next in a list of keys, or the one at which the
 * other side of a merge join stands.
 *
 * A btree scan can hold a copy of the entries of its leaf page.  If the value
 * lies among those, a seek only moves the scan's position there.  If the last
 * one did, it lets the scan step to the next page.  Otherwise the scan starts
 * again with one more scan key, "column >= value".  That takes little longer
 * than such a step, and happens at most once for a page.
 *
 * The rows keep their order and nothing is read in advance, so a seek needs no
 * budget and suits a LIMIT.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/relscan.h"
#include "executor/executor.h"
#include "utils/datum.h"

#include "filter/exec/seek.h"

/* A seek that spares fewer rows does not pay, and the next one waits longer. */
#define FEW_ROWS 8
#define MAX_WAIT 128

/* After so many rows that a merge join wants, look at fewer and fewer. */
#define ROWS_BEFORE_PAUSE 8

/* So many keys are listed at once.  Each further one waits for a row. */
#define FREE_KEYS 1000

/* A value that outlasts its row. */
typedef struct Copy
{
	Datum value;
	int16 length;
	bool by_value;
} Copy;

struct SjSeeker
{
	/* The members of an IndexScanState or an IndexOnlyScanState. */
	IndexScanDesc *descriptor;
	ScanKey *scan_keys;
	int *nscan_keys;
	IndexRuntimeKeyInfo *runtime_keys;
	int nruntime_keys;

	AttrNumber column; /* of the scan tuple */
	int nown_keys;	   /* those of the scan's plan */
	ScanKey own_keys;
	ScanKey more_keys; /* with room for the bound */
	MemoryContext memory;
	ScanKeyData bound;
	int order; /* -1 if the scan's values descend, or else 1 */
	int step;  /* from one entry of a page to the next */
	FmgrInfo compare_to_key;
	FmgrInfo compare_keys;
	FmgrInfo compare_values; /* of the column */
	IndexScanDesc marked;	 /* has the mark, and so cannot start again */

	SjKeyValues keys; /* in the scan's order */
	int gap;		  /* unwanted rows since the last wanted one */
	int wait;		  /* so many are read before a seek */
	bool in_page;	  /* the last seek found its value there */
	bool under_way;	  /* it has stopped short of its value */
	bool forced;
	bool keys_last; /* until a rescan, as a marked descriptor needs */

	/* For a target: */
	uint64 generation; /* of the filter that the keys are from, plus one */
	int64 unwanted;
	int wanted; /* in a row */
	Copy sought;
	bool finishing; /* the rows of this value, before a seek that is due: */
	Copy begun;
};

/* Call while the executor starts.  The column follows any that are fixed. */
SjSeeker *
sj_seeker_create(ScanState *scan, int index_column, Oid key_type, bool forced)
{
	SjSeeker *seeker = palloc0(sizeof(SjSeeker));
	Relation index;
	bool backward;
	Oid family;
	Oid type;
	StrategyNumber strategy;

	if (IsA(scan, IndexScanState))
	{
		IndexScanState *s = (IndexScanState *) scan;

		*seeker =
			(SjSeeker){&s->iss_ScanDesc, &s->iss_ScanKeys, &s->iss_NumScanKeys,
					   s->iss_RuntimeKeys, s->iss_NumRuntimeKeys};
		index = s->iss_RelationDesc;
		backward = ScanDirectionIsBackward(
			((IndexScan *) scan->ps.plan)->indexorderdir);
	}
	else
	{
		IndexOnlyScanState *s = castNode(IndexOnlyScanState, scan);

		*seeker = (SjSeeker){&s->ioss_ScanDesc, &s->ioss_ScanKeys,
							 &s->ioss_NumScanKeys, s->ioss_RuntimeKeys,
							 s->ioss_NumRuntimeKeys};
		index = s->ioss_RelationDesc;
		backward = ScanDirectionIsBackward(
			((IndexOnlyScan *) scan->ps.plan)->indexorderdir);
	}

	/* Under EXPLAIN without ANALYZE the index is not even opened. */
	if (index == NULL)
		return seeker;

	seeker->column = IsA(scan, IndexScanState)
						 ? index->rd_index->indkey.values[index_column - 1]
						 : (AttrNumber) index_column;
	seeker->nown_keys = *seeker->nscan_keys;
	seeker->own_keys = *seeker->scan_keys;
	seeker->more_keys = palloc((seeker->nown_keys + 1) * sizeof(ScanKeyData));
	seeker->forced = forced;
	seeker->keys_last = true;
	seeker->step = backward ? -1 : 1;
	seeker->memory = CurrentMemoryContext;
	seeker->order =
		backward !=
				((index->rd_indoption[index_column - 1] & INDOPTION_DESC) != 0)
			? -1
			: 1;
	family = index->rd_opfamily[index_column - 1];
	type = index->rd_opcintype[index_column - 1];
	get_typlenbyval(key_type, &seeker->sought.length, &seeker->sought.by_value);
	get_typlenbyval(type, &seeker->begun.length, &seeker->begun.by_value);
	strategy = seeker->order > 0 ? BTGreaterEqualStrategyNumber
								 : BTLessEqualStrategyNumber;
	ScanKeyEntryInitialize(&seeker->bound, 0, (AttrNumber) index_column,
						   strategy, key_type,
						   index->rd_indcollation[index_column - 1],
						   get_opcode(get_opfamily_member(
							   family, type, key_type, (int16) strategy)),
						   0);
	fmgr_info(get_opfamily_proc(family, type, key_type, BTORDER_PROC),
			  &seeker->compare_to_key);
	fmgr_info(get_opfamily_proc(family, key_type, key_type, BTORDER_PROC),
			  &seeker->compare_keys);
	fmgr_info(get_opfamily_proc(family, type, type, BTORDER_PROC),
			  &seeker->compare_values);
	return seeker;
}

/* Negative if the scan meets the first value before the second. */
static inline int
compare(SjSeeker *seeker, FmgrInfo *function, Datum a, Datum b)
{
	int32 result = DatumGetInt32(
		FunctionCall2Coll(function, seeker->bound.sk_collation, a, b));

	return ((result > 0) - (result < 0)) * seeker->order;
}

/* The scan keys of a btree are in the order of its columns. */
static int
place_of_bound(const SjSeeker *seeker)
{
	int place = 0;

	while (place < *seeker->nscan_keys &&
		   (*seeker->scan_keys)[place].sk_attno <= seeker->bound.sk_attno)
		place++;
	return *seeker->nscan_keys > seeker->nown_keys ? place - 1 : place;
}

/* The scan computes its run-time keys through pointers into the array. */
static void
move_scan_keys(SjSeeker *seeker, ScanKey to, int place, bool adding)
{
	ScanKey from = *seeker->scan_keys;

	for (int i = 0; i < seeker->nown_keys; i++)
	{
		int shift = i >= place ? 1 : 0;
		ScanKey old = &from[adding ? i : i + shift];
		ScanKey moved = &to[adding ? i + shift : i];

		*moved = *old;
		for (int n = 0; n < seeker->nruntime_keys; n++)
			if (seeker->runtime_keys[n].scan_key == old)
				seeker->runtime_keys[n].scan_key = moved;
	}
	*seeker->scan_keys = to;
	*seeker->nscan_keys = seeker->nown_keys + (adding ? 1 : 0);
}

/* Between seeks the added key is IS NOT NULL, which is what a rescan gets. */
static void
add_scan_key(SjSeeker *seeker)
{
	int place = place_of_bound(seeker);

	ScanKeyEntryInitialize(&seeker->more_keys[place],
						   SK_ISNULL | SK_SEARCHNOTNULL, seeker->bound.sk_attno,
						   InvalidStrategy, InvalidOid, InvalidOid, InvalidOid,
						   0);
	move_scan_keys(seeker, seeker->more_keys, place, true);
}

/* The number of a descriptor's scan keys is fixed. */
static void
replace_descriptor(SjSeeker *seeker)
{
	MemoryContext old = MemoryContextSwitchTo(seeker->memory);
	IndexScanDesc scan = *seeker->descriptor;

	*seeker->descriptor = sj_index_beginscan_like(scan, *seeker->nscan_keys);
	(*seeker->descriptor)->xs_want_itup = scan->xs_want_itup;
	if (scan != seeker->marked)
		index_endscan(scan);
	MemoryContextSwitchTo(old);
}

static void
keep_copy(const SjSeeker *seeker, Copy *copy, Datum value)
{
	MemoryContext old = MemoryContextSwitchTo(seeker->memory);

	if (!copy->by_value && copy->value != 0)
		pfree(DatumGetPointer(copy->value));
	copy->value = datumCopy(value, copy->by_value, copy->length);
	MemoryContextSwitchTo(old);
}

static void
wait_longer(SjSeeker *seeker)
{
	seeker->wait = seeker->forced ? 0 : Min(2 * seeker->wait + 2, MAX_WAIT);
}

/* Is the entry so far from the current one before the value?  No NULL is. */
static bool
entry_is_before(SjSeeker *seeker, BTScanOpaque btree, int distance, Datum value)
{
	const BTScanPosItem *item =
		&btree->currPos
			 .items[btree->currPos.itemIndex + distance * seeker->step];
	bool isnull;
	Datum entry = index_getattr(
		(IndexTuple) (btree->currTuples + item->tupleOffset),
		seeker->bound.sk_attno,
		RelationGetDescr((*seeker->descriptor)->indexRelation), &isnull);

	return !isnull &&
		   compare(seeker, &seeker->compare_to_key, entry, value) < 0;
}

/*
 * An Index Only Scan copies the entries of its page.  Any other scan does from
 * its next page on, once it has the room.
 */
static bool
has_entries(const SjSeeker *seeker)
{
	BTScanOpaque btree = (*seeker->descriptor)->opaque;

	if (btree->currTuples == NULL)
	{
		btree->currTuples =
			MemoryContextAlloc(seeker->memory, (Size) 2 * BLCKSZ);
		btree->markTuples = btree->currTuples + BLCKSZ;
	}
	return BTScanPosIsValid(btree->currPos) &&
		   btree->currPos.nextTupleOffset > 0;
}

/* Returns false if it takes a descent.  Sets seeker->under_way. */
static bool
seek_nearby(SjSeeker *seeker, Datum value)
{
	BTScanOpaque btree = (*seeker->descriptor)->opaque;
	BTScanPos page = &btree->currPos;
	int before = 0; /* distances of an entry before the value, and of another */
	int other = seeker->step > 0 ? page->lastItem - page->itemIndex
								 : page->itemIndex - page->firstItem;
	bool was_in_page = seeker->in_page;

	seeker->in_page =
		other > 0 && !entry_is_before(seeker, btree, other, value);
	if (!seeker->in_page)
	{
		page->itemIndex += other * seeker->step;
		seeker->under_way = was_in_page;
		return was_in_page;
	}

	while (other - before > 1)
	{
		int middle = (before + other) / 2;

		if (entry_is_before(seeker, btree, middle, value))
			before = middle;
		else
			other = middle;
	}
	page->itemIndex += before * seeker->step;
	if (before < FEW_ROWS && was_in_page)
		wait_longer(seeker);
	else if (before >= FEW_ROWS)
		seeker->wait = 0;
	return true;
}

static void
start_again(SjSeeker *seeker, const Datum *value)
{
	MemoryContext old = MemoryContextSwitchTo(seeker->memory);
	IndexScanDesc scan = *seeker->descriptor;
	ScanKey bound;
	ScanKeyData resting;

	if (*seeker->nscan_keys == seeker->nown_keys)
		add_scan_key(seeker);
	if (scan == seeker->marked || scan->numberOfKeys == seeker->nown_keys)
		replace_descriptor(seeker);

	bound = &(*seeker->scan_keys)[place_of_bound(seeker)];
	resting = *bound;
	*bound = seeker->bound;
	if (value == NULL)
		bound->sk_flags = SK_ISNULL;
	else if (seeker->keys_last)
		bound->sk_argument = *value;
	else
	{
		keep_copy(seeker, &seeker->sought, *value);
		bound->sk_argument = seeker->sought.value;
	}
	index_rescan(*seeker->descriptor, *seeker->scan_keys, *seeker->nscan_keys,
				 NULL, 0);
	*bound = resting;
	MemoryContextSwitchTo(old);
}

/* The scan's own conditions end it there, as they do most index probes. */
static bool
is_on_last_page(const SjSeeker *seeker)
{
	const BTScanPosData *page =
		&((BTScanOpaque) (*seeker->descriptor)->opaque)->currPos;

	return !(seeker->step > 0 ? page->moreRight : page->moreLeft);
}

/* Go on at a value, or else nearer to it.  NULL ends the scan. */
static void
seek(SjSeeker *seeker, const Datum *value)
{
	seeker->under_way = false;
	seeker->gap = 0;
	if (value != NULL && has_entries(seeker) && seek_nearby(seeker, *value))
		return;

	seeker->under_way = is_on_last_page(seeker);
	if (seeker->under_way)
		wait_longer(seeker);
	else
		start_again(seeker, value);
	(void) has_entries(seeker);
}

/* The scan has met an unwanted row. */
bool
sj_seek_is_due(SjSeeker *seeker)
{
	return seeker->gap++ >= seeker->wait;
}

void
sj_seek_found_row(SjSeeker *seeker)
{
	seeker->gap = 0;
}

static int
compare_keys(const void *a, const void *b, void *arg)
{
	SjSeeker *seeker = arg;

	CHECK_FOR_INTERRUPTS();
	return compare(seeker, &seeker->compare_keys, *(const Datum *) a,
				   *(const Datum *) b);
}

/* This sorts them in place. */
void
sj_seeker_set_keys(SjSeeker *seeker, SjKeyValues keys)
{
	qsort_arg(keys.values, keys.count, sizeof(Datum), compare_keys, seeker);
	seeker->keys = keys;
}

/* Returns false, and does not seek, if the row has one of the keys or NULL. */
bool
sj_seek_next_key(SjSeeker *seeker, TupleTableSlot *row)
{
	bool isnull;
	Datum current = slot_getattr(row, seeker->column, &isnull);
	int64 low = 0;
	int64 high = seeker->keys.count;

	if (isnull)
		return false;
	while (low < high)
	{
		int64 middle = low + (high - low) / 2;
		int order = compare(seeker, &seeker->compare_to_key, current,
							seeker->keys.values[middle]);

		if (order == 0)
		{
			seeker->gap = 0;
			wait_longer(seeker);
			return false;
		}
		if (order > 0)
			low = middle + 1;
		else
			high = middle;
	}
	seek(seeker, low < seeker->keys.count ? &seeker->keys.values[low] : NULL);
	return true;
}

/* ---- A merge join's marks; call these before the scan's own functions ---- */

static void
forget_mark(SjSeeker *seeker)
{
	if (seeker->marked != NULL && seeker->marked != *seeker->descriptor)
		index_endscan(seeker->marked);
	seeker->marked = NULL;
}

void
sj_seeker_mark(SjSeeker *seeker)
{
	forget_mark(seeker);
	seeker->marked = *seeker->descriptor;
}

void
sj_seeker_restore(SjSeeker *seeker)
{
	if (seeker->marked == *seeker->descriptor)
		return;
	index_endscan(*seeker->descriptor);
	*seeker->descriptor = seeker->marked;
}

/* Give the scan its own scan keys back, before it is rescanned or ended. */
void
sj_seeker_reset(SjSeeker *seeker)
{
	forget_mark(seeker);
	if (*seeker->nscan_keys == seeker->nown_keys)
		return;
	move_scan_keys(seeker, seeker->own_keys, place_of_bound(seeker), false);
	replace_descriptor(seeker);
}

/* ---- Targets ---- */

void
sj_prepare_seek(SjTarget *target)
{
	target->seeker =
		sj_seeker_create((ScanState *) target->node, target->use->index_column,
						 target->use->key_type, target->use->forced);
	target->seeker->keys_last = false;
}

/* The keys are listed once unwanted rows have taken as long as that will. */
static bool
has_keys(SjSeeker *seeker, const SjTarget *target)
{
	SjKeyValues keys;
	Size size;

	if (seeker->generation == target->filter->generation + 1)
		return true;
	if (!sj_target_keys(target, FREE_KEYS + (double) seeker->unwanted, &keys))
		return false;

	size = keys.count * sizeof(Datum);
	keys.values = memcpy(
		MemoryContextAlloc(GetMemoryChunkContext(target->filter->uses), size),
		keys.values, size);
	sj_seeker_set_keys(seeker, keys);
	seeker->generation = target->filter->generation + 1;
	seeker->unwanted = 0;
	return true;
}

/* The target's filter has rejected the scan's current row. */
void
sj_seek_past_row(SjTarget *target, TupleTableSlot *row)
{
	SjSeeker *seeker = target->seeker;

	seeker->unwanted++;
	if (sj_seek_is_due(seeker) && has_keys(seeker, target) &&
		sj_seek_next_key(seeker, row))
		sj_count_use(target, 1);
}

/* The first merge key in one of the join's slots, unless it is of no use. */
static bool
merge_key(const SjTarget *target, TupleTableSlot *slot, Datum *key)
{
	OpExpr *clause = linitial(((MergeJoin *) target->join->plan)->mergeclauses);
	AttrNumber column =
		sj_plain_var(list_nth(clause->args, target->built_from))->varattno;
	bool isnull;

	if (TupIsNull(slot))
		return false;
	*key = slot_getattr(slot, column, &isnull);
	return !isnull &&
		   (TupleDescAttr(slot->tts_tupleDescriptor, column - 1)->attlen !=
				-1 ||
			!sj_is_toasted(*key));
}

/*
 * Is the value before the other side's current key?  An outer row may still
 * match the inner rows that the join has passed and marked.
 */
static bool
is_behind(const SjTarget *target, Datum value, Datum *key)
{
	SjSeeker *seeker = target->seeker;
	MergeJoinState *join = (MergeJoinState *) target->join;
	bool is_outer = target->built_from == SJ_RIGHT;
	Datum marked;

	if (!merge_key(target,
				   is_outer ? join->mj_InnerTupleSlot : join->mj_OuterTupleSlot,
				   key) ||
		compare(seeker, &seeker->compare_to_key, value, *key) >= 0)
		return false;
	return !is_outer || TupIsNull(join->mj_MarkedTupleSlot) ||
		   (merge_key(target, join->mj_MarkedTupleSlot, &marked) &&
			compare(seeker, &seeker->compare_to_key, value, marked) > 0);
}

/* The first row that is behind may belong to a group that is under way. */
static bool
must_finish_group(SjSeeker *seeker, Datum value)
{
	if (seeker->finishing)
		return compare(seeker, &seeker->compare_values, value,
					   seeker->begun.value) == 0;
	keep_copy(seeker, &seeker->begun, value);
	seeker->finishing = true;
	return true;
}

/*
 * Returns false if the scan has left its current row, which the join would only
 * pass over.  The join reads on until it has caught up, so it would reach the
 * row that the seek finds.  Looking at each row would slow a dense join by
 * half, so the target pauses.
 */
bool
sj_merge_wants_row(SjTarget *target, TupleTableSlot *row)
{
	SjSeeker *seeker = target->seeker;
	bool isnull;
	Datum value = slot_getattr(row, seeker->column, &isnull);
	Datum key;

	if (seeker->finishing && !isnull &&
		datumIsEqual(value, seeker->begun.value, seeker->begun.by_value,
					 seeker->begun.length))
		return true;
	if (isnull || !is_behind(target, value, &key))
	{
		seeker->finishing = seeker->under_way = false;
		seeker->wanted = Min(seeker->wanted + 1, MAX_WAIT);
		target->pause = Max(seeker->wanted - ROWS_BEFORE_PAUSE, seeker->wait);
		return true;
	}

	/* An added scan key would slow the reading of all further pages. */
	seeker->wanted = 0;
	if (!seeker->under_way && !has_entries(seeker) && !seeker->forced)
	{
		seeker->finishing = false;
		target->pause = FEW_ROWS;
		return true;
	}
	if (sj_needs_whole_groups(target->grouping) && !seeker->under_way &&
		must_finish_group(seeker, value))
		return true;

	seeker->finishing = false;
	seek(seeker, &key);
	sj_count_use(target, 1);
	target->pause = seeker->under_way ? 0 : seeker->wait;
	return false;
}
