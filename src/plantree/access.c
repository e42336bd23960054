/*
 * access.c
 *		How else a scan's rows could be reached: by partition, or by index.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analyze/tables.h"
#include "common/compat.h"
#include "nodes/hash_key.h"
#include "plantree/access.h"

/* The column of the table that an expression of the scan is, or zero. */
AttrNumber
sj_scanned_column(const Scan *scan, const void *expr)
{
	Var *var = sj_plain_var(unconstify(void *, expr));

	if (var != NULL && var->varno == INDEX_VAR)
		var = sj_plain_var(
			(Node *) list_nth_node(TargetEntry,
								   ((const IndexOnlyScan *) scan)->indextlist,
								   var->varattno - 1)
				->expr);
	return var != NULL ? var->varattno : InvalidAttrNumber;
}

/*
 * The Oids of a parent and its child, for each level above a partition at which
 * "column op value" may exclude it.  Not under a nondeterministic collation,
 * which the hash of a name ignores.  Nothing enforces a foreign table's bounds.
 */
List *
sj_partitioned_by(const SjScanNote *note, AttrNumber column, Oid opno,
				  Oid collation)
{
	List *oids = NIL;
	ListCell *lc;

	if (note->levels == NIL || note->rel->fdwroutine != NULL ||
		(OidIsValid(collation) && !get_collation_isdeterministic(collation)))
		return NIL;

	foreach (lc, note->levels)
	{
		const SjPartitionLevel *level = lfirst(lc);
		PartitionScheme key = level->parent->part_scheme;

		if (level->column == column &&
			(key->strategy != PARTITION_STRATEGY_HASH || key->partnatts == 1) &&
			(!OidIsValid(key->partcollation[0]) ||
			 key->partcollation[0] == collation) &&
			op_in_opfamily(opno, key->partopfamily[0]) &&
			sj_bound_holds(
				planner_rt_fetch(note->rel->relid, note->root)->relid,
				level->parent_oid, level->child_oid))
			oids = lappend_oid(lappend_oid(oids, level->parent_oid),
							   level->child_oid);
	}
	return oids;
}

/* NULL unless it is an Index Scan or an Index Only Scan of a btree. */
IndexOptInfo *
sj_scanned_index(const Plan *scan, const RelOptInfo *rel, bool *backward)
{
	Oid index = InvalidOid;
	ListCell *lc;

	if (IsA(scan, IndexScan))
	{
		index = ((const IndexScan *) scan)->indexid;
		*backward =
			ScanDirectionIsBackward(((const IndexScan *) scan)->indexorderdir);
	}
	else if (IsA(scan, IndexOnlyScan))
	{
		index = ((const IndexOnlyScan *) scan)->indexid;
		*backward = ScanDirectionIsBackward(
			((const IndexOnlyScan *) scan)->indexorderdir);
	}
	foreach (lc, rel->indexlist)
		if (lfirst_node(IndexOptInfo, lc)->indexoid == index &&
			lfirst_node(IndexOptInfo, lc)->relam == BTREE_AM_OID)
			return lfirst(lc);
	return NULL;
}

/* A partial index's predOK may rest on join clauses, which the scan omits. */
bool
sj_index_has_all_rows(const IndexOptInfo *index)
{
	return !index->hypothetical &&
		   (index->indpred == NIL ||
			(index->predOK &&
			 predicate_implied_by(index->indpred, index->rel->baserestrictinfo,
								  false)));
}

/*
 * The first column that no index condition fixes.  A seek starts the scan
 * again, which would sort the array of an ANY each time.
 */
SjSeekColumn
sj_seek_column(const Plan *scan, const RelOptInfo *rel)
{
	bool backward;
	IndexOptInfo *index = sj_scanned_index(scan, rel, &backward);
	int position = 1;
	ListCell *lc;

	if (index == NULL || scan->parallel_aware)
		return (SjSeekColumn){0};

	foreach (lc, IsA(scan, IndexScan)
					 ? ((const IndexScan *) scan)->indexqual
					 : ((const IndexOnlyScan *) scan)->indexqual)
	{
		OpExpr *op = lfirst(lc);

		if (IsA(op, NullTest))
			continue;
		if (!IsA(op, OpExpr))
			return (SjSeekColumn){0};
		if (sj_plain_var(linitial(op->args))->varattno == position &&
			get_op_opfamily_strategy(op->opno, index->opfamily[position - 1]) ==
				BTEqualStrategyNumber)
			position++;
	}
	if (position > index->nkeycolumns || index->indexkeys[position - 1] <= 0)
		return (SjSeekColumn){0};
	return (SjSeekColumn){index, position,
						  index->reverse_sort[position - 1] != backward};
}

/* A user's function might fail on a pair that stock does not compare. */
bool
sj_can_seek_to(SjSeekColumn column, Oid key_type)
{
	Oid family = column.index->opfamily[column.position - 1];
	Oid type = column.index->opcintype[column.position - 1];

	return family < FirstNormalObjectId &&
		   (!IsPolymorphicType(type) || type == ANYENUMOID) &&
		   type != RECORDOID &&
		   OidIsValid(get_opfamily_member(
			   family, type, key_type,
			   column.descending ? BTLessEqualStrategyNumber
								 : BTGreaterEqualStrategyNumber)) &&
		   OidIsValid(
			   get_opfamily_proc(family, type, key_type, BTORDER_PROC)) &&
		   OidIsValid(
			   get_opfamily_proc(family, key_type, key_type, BTORDER_PROC));
}
