/*
 * partitions.c
 *		Which partitions can hold a row for any of some keys?
 *
 * Core's get_matching_partitions() answers that for one key and one parent.  It
 * is asked once for each such pair, however many partitions want to know.  The
 * planner has checked that the operator and the collation suit each parent.
 */
#include "postgres.h"

#include "access/hash.h"
#include "access/nbtree.h"
#include "access/parallel.h"
#include "access/table.h"
#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "partitioning/partdesc.h"
#include "partitioning/partprune.h"
#include "utils/builtins.h"
#include "utils/partcache.h"
#include "utils/typcache.h"

#include "filter/exec/partitions.h"

/* The children of one parent for which "column op key" holds with no key. */
typedef struct Excluded
{
	Oid parent;
	Oid opno;
	int count;
	Oid *children; /* sorted */
} Excluded;

/* A step that compares the first column of the partition key, or NULL. */
static PartitionPruneStepOp *
make_step(PartitionKey key, Oid opno)
{
	Oid family = key->partopfamily[0];
	bool hashed = key->strategy == PARTITION_STRATEGY_HASH;
	PartitionPruneStepOp *step;
	int strategy;
	Oid left;
	Oid right;
	Oid support;

	if (!op_in_opfamily(opno, family) || (hashed && key->partnatts > 1))
		return NULL;

	get_op_opfamily_properties(opno, family, false, &strategy, &left, &right);
	support = hashed
				  ? get_opfamily_proc(family, right, right, HASHEXTENDED_PROC)
				  : get_opfamily_proc(family, key->partopcintype[0], right,
									  BTORDER_PROC);

	/* A user's function might fail on a key. */
	if (!OidIsValid(support) || support >= FirstNormalObjectId)
		return NULL;

	step = makeNode(PartitionPruneStepOp);
	step->opstrategy = (StrategyNumber) strategy;
	step->exprs = list_make1(makeNode(Const));
	step->cmpfns = list_make1_oid(support);
	return step;
}

/* The positions of the children that some key fits.  Pruning leaves garbage. */
static Bitmapset *
match_keys(PartitionKey key, PartitionDesc children, Oid opno,
		   const SjKeyValues *keys)
{
	PartitionPruneContext context = {
		.strategy = key->strategy,
		.partnatts = key->partnatts,
		.nparts = children->nparts,
		.boundinfo = children->boundinfo,
		.partcollation = key->partcollation,
		.partsupfunc = key->partsupfunc,
		.stepcmpfuncs = palloc0(key->partnatts * sizeof(FmgrInfo)),
		.ppccontext = CurrentMemoryContext};
	PartitionPruneStepOp *step = make_step(key, opno);
	List *steps = list_make1(step);
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "pg_semijoin pruning", ALLOCSET_DEFAULT_SIZES);
	Bitmapset *wanted = NULL;

	if (step == NULL)
		wanted = bms_add_range(NULL, 0, children->nparts - 1);
	for (int64 n = 0;
		 n < keys->count && bms_num_members(wanted) < children->nparts; n++)
	{
		Bitmapset *matching;

		CHECK_FOR_INTERRUPTS();
		linitial_node(Const, step->exprs)->constvalue = keys->values[n];
		MemoryContextSwitchTo(scratch);
		matching = get_matching_partitions(&context, steps);
		MemoryContextSwitchTo(context.ppccontext);
		wanted = bms_add_members(wanted, matching);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
	return wanted;
}

static Excluded *
exclude_children(Oid parent_id, Oid opno, const SjKeyValues *keys)
{
	/* A worker has not locked the parent, but its leader has. */
	Relation parent =
		table_open(parent_id, IsParallelWorker() ? AccessShareLock : NoLock);
	PartitionDirectory directory =
		CreatePartitionDirectory(CurrentMemoryContext, false);
	PartitionDesc children = PartitionDirectoryLookup(directory, parent);
	Bitmapset *wanted =
		match_keys(RelationGetPartitionKey(parent), children, opno, keys);
	Excluded *excluded = palloc(sizeof(Excluded));

	*excluded =
		(Excluded){parent_id, opno, 0, palloc(children->nparts * sizeof(Oid))};
	for (int i = 0; i < children->nparts; i++)
		if (!bms_is_member(i, wanted))
			excluded->children[excluded->count++] = children->oids[i];
	qsort(excluded->children, excluded->count, sizeof(Oid), oid_cmp);

	DestroyPartitionDirectory(directory);
	table_close(parent, NoLock);
	return excluded;
}

/*
 * Does "column op key" hold for no key and no row of the partition?  The levels
 * are as in SjUseSpec.  *parents remembers the work done for these keys, in the
 * current memory context.
 */
bool
sj_partition_is_excluded(List *levels, Oid opno, const SjKeyValues *keys,
						 List **parents)
{
	for (int i = 0; i < list_length(levels); i += 2)
	{
		Oid parent = list_nth_oid(levels, i);
		Oid child = list_nth_oid(levels, i + 1);
		Excluded *excluded = NULL;

		for (int n = list_length(*parents) - 1; n >= 0 && excluded == NULL; n--)
		{
			Excluded *known = list_nth(*parents, n);

			if (known->parent == parent && known->opno == opno)
				excluded = known;
		}
		if (excluded == NULL)
		{
			excluded = exclude_children(parent, opno, keys);
			*parents = lappend(*parents, excluded);
		}
		if (bsearch(&child, excluded->children, excluded->count, sizeof(Oid),
					oid_cmp) != NULL)
			return true;
	}
	return false;
}

static bool
is_beyond(const SjTarget *target, StrategyNumber strategy, Datum bound,
		  List **parents)
{
	Oid type = target->use->key_type;
	Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	return sj_partition_is_excluded(
		target->use->partitions,
		get_opfamily_member(family, type, type, (int16) strategy),
		&(SjKeyValues){1, &bound}, parents);
}

/* Keys that are too many to try one by one may still have a narrow range. */
bool
sj_target_skips_partition(const SjTarget *target)
{
	const SjUseSpec *use = target->use;
	SjKeyUses *uses = sj_key_uses(target);
	MemoryContext old = MemoryContextSwitchTo(GetMemoryChunkContext(uses));
	SjKeyValues keys;
	Datum least;
	Datum greatest;
	bool skips;

	if (sj_target_keys(target, use->max_keys, &keys))
		skips = sj_partition_is_excluded(use->partitions, use->opno, &keys,
										 &uses->parents);
	else
		skips = sj_target_range(target, &least, &greatest) &&
				(is_beyond(target, BTGreaterEqualStrategyNumber, least,
						   &uses->parents) ||
				 is_beyond(target, BTLessEqualStrategyNumber, greatest,
						   &uses->parents));
	MemoryContextSwitchTo(old);
	return skips;
}
