/*
 * tables.c
 *		What the catalogs say about a table and its children.
 *
 * A plan is invalidated by any change to a table that it scans, so a cached
 * plan does not outlive these facts.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "analyze/tables.h"
#include "common/compat.h"
#include "common/context.h"

/*
 * As sj_first_table(), for the first entry that a level selects from; or NULL.
 */
RangeTblEntry *
sj_level_table(const SjQueryLevel *level)
{
	Node *first = level->query->setOperations;

	if (first == NULL)
		return bms_is_empty(level->scope.tables)
				   ? NULL
				   : sj_first_table(level,
									bms_next_member(level->scope.tables, -1));

	while (IsA(first, SetOperationStmt))
		first = ((SetOperationStmt *) first)->larg;
	return sj_first_table(level, castNode(RangeTblRef, first)->rtindex);
}

/*
 * Follow views and subqueries down to the first thing that they select from.
 * A CTE counts as a table.
 */
RangeTblEntry *
sj_first_table(const SjQueryLevel *level, int rtindex)
{
	RangeTblEntry *rte = rt_fetch(rtindex, level->query->rtable);
	RangeTblEntry *below = NULL;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (rte->rtekind == RTE_SUBQUERY && level->inputs[rtindex] != NULL)
		below = sj_level_table(level->inputs[rtindex]);
	return below != NULL ? below : rte;
}

static List *
scanned_tables(const RangeTblEntry *rte, LOCKMODE lock)
{
	return rte->inh ? find_all_inheritors(rte->relid, lock, NULL)
					: list_make1_oid(rte->relid);
}

/* Does scanning this entry read a foreign table? */
bool
sj_has_foreign_rows(const RangeTblEntry *rte)
{
	ListCell *lc;

	if (rte->rtekind != RTE_RELATION)
		return false;

	if (rte->relkind == RELKIND_FOREIGN_TABLE)
		return true;

	/* No locks: the planner takes none on the partitions that it prunes. */
	foreach (lc, scanned_tables(rte, NoLock))
		if (get_rel_relkind(lfirst_oid(lc)) == RELKIND_FOREIGN_TABLE)
			return true;
	return false;
}

/* The same through views, subqueries and the CTEs that may be inlined. */
bool
sj_reads_foreign_rows(const SjQueryLevel *level, int rtindex)
{
	const SjQueryLevel *input = level->inputs[rtindex];

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (input == NULL)
		return sj_has_foreign_rows(rt_fetch(rtindex, level->query->rtable));
	if (sj_is_materialized_cte(input))
		return false;

	for (int i = 1; i <= list_length(input->query->rtable); i++)
		if (sj_reads_foreign_rows(input, i))
			return true;
	return false;
}

/* A copy of the pg_index row of each of a table's indexes. */
List *
sj_indexes_of(const RangeTblEntry *rte)
{
	Relation table = table_open(rte->relid, NoLock);
	List *rows = NIL;
	ListCell *lc;

	foreach (lc, RelationGetIndexList(table))
	{
		HeapTuple row =
			SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(lc)));

		/* DROP INDEX CONCURRENTLY needs no lock that ours would block. */
		if (HeapTupleIsValid(row))
			rows = lappend(rows, row);
	}
	table_close(table, NoLock);
	return rows;
}

/*
 * The xmin of tableoid's row in pg_attribute, which CREATE TABLE writes and
 * only a GRANT on that column replaces.
 */
static TransactionId
creating_transaction(Oid relid)
{
	HeapTuple tuple = SearchSysCache2(ATTNUM, ObjectIdGetDatum(relid),
									  Int16GetDatum(TableOidAttributeNumber));
	TransactionId xid = InvalidTransactionId;

	if (!HeapTupleIsValid(tuple))
		return xid;
	if (heap_attisnull(tuple, Anum_pg_attribute_attacl, NULL))
		xid = HeapTupleHeaderGetXmin(tuple->t_data);
	ReleaseSysCache(tuple);
	return xid;
}

/*
 * Does a constraint, given by its row in a catalog, hold for all the rows that
 * this plan can come to see?  Adding one checks only the rows that are live,
 * and an older snapshot still sees those that were deleted to make way for it.
 */
static bool
holds_for_snapshots(Oid relid, HeapTuple catalog_row)
{
	TransactionId added = HeapTupleHeaderGetXmin(catalog_row->t_data);
	TransactionId created = creating_transaction(relid);

	if (TransactionIdIsCurrentTransactionId(added))
	{
		if (TransactionIdIsCurrentTransactionId(created) &&
			ActiveSnapshotSet() &&
			HeapTupleHeaderGetCmin(catalog_row->t_data) <
				GetActiveSnapshot()->curcid)
			return true;
	}
	else if (!TransactionIdIsNormal(added) || added == created ||
			 (TransactionIdPrecedes(added, TransactionXmin) &&
			  GlobalVisCheckRemovableXid(NULL, added)))
		return true;

	/* A later transaction may have a newer snapshot, or import an older one. */
	sj_context->transient_plan = true;
	return TransactionIdPrecedes(added, TransactionXmin);
}

static bool
bound_holds(Oid table, Oid partition)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(partition));

	return row != NULL && holds_for_snapshots(table, row);
}

/*
 * Does the bound of a child, which is the table or an ancestor, hold for every
 * row that the plan can see?  Like a constraint, it may be newer than such a
 * row.  The bound of a default partition consists of those of its siblings.
 */
bool
sj_bound_holds(Oid table, Oid parent, Oid child)
{
	ListCell *lc;

	foreach (lc, child == get_default_partition_oid(parent)
					 ? find_inheritance_children(parent, NoLock)
					 : list_make1_oid(child))
	{
		CHECK_FOR_INTERRUPTS();
		if (!bound_holds(table, lfirst_oid(lc)))
			return false;
	}
	return true;
}

/* It needs no lock on the table. */
static bool
has_valid_not_null(Oid relid, const char *name)
{
	HeapTuple column = SearchSysCacheCopyAttName(relid, name);
	HeapTuple constraint;

	if (column == NULL || !((Form_pg_attribute) GETSTRUCT(column))->attnotnull)
		return false;

	constraint = sj_valid_not_null_row(column);
	return constraint != NULL && holds_for_snapshots(relid, constraint) &&
		   holds_for_snapshots(relid, column);
}

/* Does a constraint keep NULLs out of a column, in every row scanned? */
bool
sj_declared_not_null(const RangeTblEntry *rte, AttrNumber column)
{
	char *name;
	List *tables;
	ListCell *lc;

	if (column < 0)
		return !sj_has_foreign_rows(rte);

	name = get_attname(rte->relid, column, false);
	if (!has_valid_not_null(rte->relid, name))
		return false;

	/* Nothing enforces a foreign table's constraints. */
	if (sj_has_foreign_rows(rte))
		return false;

	/*
	 * An inheritance child can drop the constraint.  A partition cannot, but it
	 * may have been given it lately, in order to be attached.
	 */
	tables = scanned_tables(rte, rte->relkind == RELKIND_PARTITIONED_TABLE
									 ? NoLock
									 : rte->rellockmode);
	for_each_from (lc, tables, 1)
		if (!has_valid_not_null(lfirst_oid(lc), name))
			return false;
	return true;
}
