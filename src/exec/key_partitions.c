/*
 * key_partitions.c
 *		Can a partition hold a row for any of some keys?
 *
 * Core's pruning answers that for one key and one parent.  The answer for all
 * of a parent's partitions is kept with the keys, for the siblings to use.
 */
#include "postgres.h"

#include "access/hash.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "partitioning/partdesc.h"
#include "partitioning/partprune.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"

#include "exec/key_partitions.h"

typedef struct Pruning
{
	Oid parent;
	int field; /* tells apart two scans of it that use the same keys */
	int count;
	Oid *excluded; /* sorted */
} Pruning;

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
	if (!OidIsValid(support))
		return NULL;

	step = makeNode(PartitionPruneStepOp);
	step->opstrategy = (StrategyNumber) strategy;
	step->exprs = list_make1(makeNode(Const));
	step->cmpfns = list_make1_oid(support);
	return step;
}

static Bitmapset *
partitions_for(PartitionPruneContext *context, PartitionPruneStepOp *step,
			   Datum value)
{
	linitial_node(Const, step->exprs)->constvalue = value;
	return get_matching_partitions(context, list_make1(step));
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

/* Which of the parent's partitions can hold a row for some key? */
static Bitmapset *
wanted_partitions(Relation parent, PartitionDesc children, Relation partition,
				  List *terms, const NullableDatum *values,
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
	Bitmapset *all = bms_add_range(NULL, 0, children->nparts - 1);
	Bitmapset *wanted = NULL;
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

	for (int64 n = 0; n < keys->count && !bms_equal(wanted, all); n++)
	{
		Bitmapset *fitting = bms_copy(all);

		CHECK_FOR_INTERRUPTS();
		foreach (lc, steps)
		{
			int i = foreach_current_index(lc);
			int field = ((SjKeyTerm *) list_nth(terms, i))->field;

			if (lfirst(lc) != NULL)
				fitting = bms_int_members(
					fitting,
					partitions_for(&context, lfirst(lc),
								   field >= 0 ? sj_nth_key(keys, n)[field]
											  : values[i].value));
		}
		wanted = bms_join(wanted, fitting);
	}
	return wanted;
}

static Pruning *
prune(Oid parent_id, Relation partition, List *terms,
	  const NullableDatum *values, SjKeyList *keys)
{
	Relation parent = table_open(parent_id, NoLock);
	PartitionDirectory directory =
		CreatePartitionDirectory(CurrentMemoryContext, false);
	PartitionDesc children = PartitionDirectoryLookup(directory, parent);
	Bitmapset *wanted = children->nparts == 0
							? NULL
							: wanted_partitions(parent, children, partition,
												terms, values, keys);
	MemoryContext old = MemoryContextSwitchTo(keys->memory);
	Pruning *pruning = palloc0(sizeof(Pruning));

	pruning->parent = parent_id;
	pruning->field = ((SjKeyTerm *) llast(terms))->field;
	pruning->excluded = palloc(children->nparts * sizeof(Oid));
	for (int i = 0; i < children->nparts; i++)
		if (!bms_is_member(i, wanted))
			pruning->excluded[pruning->count++] = children->oids[i];
	qsort(pruning->excluded, pruning->count, sizeof(Oid), oid_cmp);
	keys->prunings = lappend(keys->prunings, pruning);
	MemoryContextSwitchTo(old);

	DestroyPartitionDirectory(directory);
	table_close(parent, NoLock);
	return pruning;
}

static Pruning *
find_pruning(const SjKeyList *keys, Oid parent, List *terms)
{
	ListCell *lc;

	foreach (lc, keys->prunings)
	{
		Pruning *pruning = lfirst(lc);

		if (pruning->parent == parent &&
			pruning->field == ((SjKeyTerm *) llast(terms))->field)
			return pruning;
	}
	return NULL;
}

bool
sj_partition_is_excluded(Relation partition, List *terms,
						 const NullableDatum *values, SjKeyList *keys)
{
	Oid child = RelationGetRelid(partition);
	ListCell *lc;

	foreach (lc, get_partition_ancestors(child))
	{
		Pruning *pruning = find_pruning(keys, lfirst_oid(lc), terms);

		if (pruning == NULL)
		{
			/* The statement may name, and so have locked, only a lower one. */
			if (!ConditionalLockRelationOid(lfirst_oid(lc), AccessShareLock))
				break;
			pruning = prune(lfirst_oid(lc), partition, terms, values, keys);
			UnlockRelationOid(lfirst_oid(lc), AccessShareLock);
		}
		if (bsearch(&child, pruning->excluded, pruning->count, sizeof(Oid),
					oid_cmp) != NULL)
			return true;
		child = lfirst_oid(lc);
	}
	return false;
}
