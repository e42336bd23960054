/*
 * partitions.c
 *		Can a partition hold a row for any of some keys?
 *
 * Core's get_matching_partitions() answers that for one key and one parent, so
 * it is asked for each key, at each level above the partition.
 */
#include "postgres.h"

#include "access/hash.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/partition.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "partitioning/partdesc.h"
#include "partitioning/partprune.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/partcache.h"

#include "keyscan/exec/partitions.h"

/* A step for a term on the first column of the partition key, or NULL. */
static PartitionPruneStepOp *
make_step(PartitionKey key, const SjKeyTerm *term)
{
	Oid family = key->partopfamily[0];
	bool hashed = key->strategy == PARTITION_STRATEGY_HASH;
	PartitionPruneStepOp *step;
	int strategy;
	Oid left;
	Oid right;
	Oid support;

	if (!OidIsValid(term->opno) || !op_in_opfamily(term->opno, family) ||
		(OidIsValid(key->partcollation[0]) &&
		 key->partcollation[0] != term->collation))
		return NULL;

	get_op_opfamily_properties(term->opno, family, false, &strategy, &left,
							   &right);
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

/* Does the value fit the partition with this index?  Pruning leaves garbage. */
static bool
admits(PartitionPruneContext *context, PartitionPruneStepOp *step, int index,
	   Datum value, MemoryContext scratch)
{
	MemoryContext old = MemoryContextSwitchTo(scratch);
	bool result;

	linitial_node(Const, step->exprs)->constvalue = value;
	result = bms_is_member(index,
						   get_matching_partitions(context, list_make1(step)));
	MemoryContextSwitchTo(old);
	MemoryContextReset(scratch);
	return result;
}

static bool
is_key_column(Relation parent, Relation partition, AttrNumber column)
{
	AttrNumber key = RelationGetPartitionKey(parent)->partattrs[0];

	return key > 0 &&
		   namestrcmp(
			   &TupleDescAttr(RelationGetDescr(parent), key - 1)->attname,
			   NameStr(TupleDescAttr(RelationGetDescr(partition), column - 1)
						   ->attname)) == 0;
}

/* Can the parent's partition with this index hold a row for some key? */
static bool
is_wanted(Relation parent, PartitionDesc children, int index,
		  Relation partition, List *terms, const NullableDatum *values,
		  const SjKeyList *keys)
{
	PartitionKey key = RelationGetPartitionKey(parent);
	PartitionPruneContext context = {
		.strategy = key->strategy,
		.partnatts = key->partnatts,
		.nparts = children->nparts,
		.boundinfo = children->boundinfo,
		.partcollation = key->partcollation,
		.partsupfunc = key->partsupfunc,
		.stepcmpfuncs = palloc0(key->partnatts * sizeof(FmgrInfo)),
		.ppccontext = CurrentMemoryContext};
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "pg_semijoin pruning", ALLOCSET_SMALL_SIZES);
	List *steps = NIL;
	ListCell *lc;

	foreach (lc, terms)
	{
		SjKeyTerm *term = lfirst(lc);

		steps = lappend(steps,
						term->index_column == 0 &&
								is_key_column(parent, partition, term->column)
							? make_step(key, term)
							: NULL);
	}

	for (int64 n = 0; n < keys->count; n++)
	{
		bool fits = true;

		CHECK_FOR_INTERRUPTS();
		foreach (lc, steps)
		{
			int i = foreach_current_index(lc);
			int field = ((SjKeyTerm *) list_nth(terms, i))->field;

			if (fits && lfirst(lc) != NULL)
				fits = admits(&context, lfirst(lc), index,
							  field >= 0 ? sj_nth_key(keys, n)[field]
										 : values[i].value,
							  scratch);
		}
		if (fits)
			return true;
	}
	return false;
}

/* The child is the partition, or an ancestor of it. */
static bool
parent_excludes(Oid parent_id, Oid child, Relation partition, List *terms,
				const NullableDatum *values, const SjKeyList *keys)
{
	Relation parent = table_open(parent_id, NoLock);
	PartitionDirectory directory =
		CreatePartitionDirectory(CurrentMemoryContext, false);
	PartitionDesc children = PartitionDirectoryLookup(directory, parent);
	bool excluded = false;

	for (int i = 0; i < children->nparts; i++)
		if (children->oids[i] == child)
			excluded =
				!is_wanted(parent, children, i, partition, terms, values, keys);

	DestroyPartitionDirectory(directory);
	table_close(parent, NoLock);
	return excluded;
}

bool
sj_partition_is_excluded(Relation partition, List *terms,
						 const NullableDatum *values, const SjKeyList *keys)
{
	Oid child = RelationGetRelid(partition);
	bool excluded = false;
	ListCell *lc;

	foreach (lc, get_partition_ancestors(child))
	{
		Oid parent = lfirst_oid(lc);

		/* The statement may name a lower parent, and not have locked this. */
		if (excluded || !ConditionalLockRelationOid(parent, AccessShareLock))
			break;
		excluded =
			parent_excludes(parent, child, partition, terms, values, keys);
		UnlockRelationOid(parent, AccessShareLock);
		child = parent;
	}
	return excluded;
}
