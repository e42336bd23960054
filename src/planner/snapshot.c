/*
 * snapshot.c
 *		Do a plan's unique keys hold for the rows that a snapshot sees?
 *
 * A unique index holds for the live rows.  An old snapshot also sees deleted
 * ones: the duplicates that were removed before CREATE INDEX or ATTACH
 * PARTITION, and a row in whose place its own transaction has since written
 * another with the same value.
 *
 * A rewritten plan may rely on any unique key of its tables.  Even where the
 * rewrite does not, the planner makes a semi join on one into an inner join.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_index.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/pquery.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "planner/snapshot.h"

/* Add the transaction that wrote a catalog row, unless all snapshots see it. */
static List *
add_writer(List *writers, HeapTuple row)
{
	TransactionId xid = HeapTupleHeaderGetXmin(row->t_data);

	return !TransactionIdIsNormal(xid) || GlobalVisCheckRemovableXid(NULL, xid)
			   ? writers
			   : lappend_oid(writers, xid);
}

/* Also adds the transactions that made its unique keys hold. */
static bool
has_unique_key(Oid relid, List **writers)
{
	Relation table = table_open(relid, NoLock);
	List *indexes = RelationGetIndexList(table);
	bool is_partition = table->rd_rel->relispartition;
	bool found = false;
	ListCell *lc;

	table_close(table, NoLock);
	foreach (lc, indexes)
	{
		HeapTuple index =
			SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(lc)));

		/* DROP INDEX CONCURRENTLY needs no lock that ours would block. */
		if (index == NULL || !((Form_pg_index) GETSTRUCT(index))->indisunique)
			continue;
		found = true;
		*writers = add_writer(*writers, index);
	}

	/* A partition's bounds are in its row of pg_class. */
	if (found && is_partition)
		*writers = add_writer(
			*writers, SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid)));
	return found;
}

/*
 * Two OID lists, which a plan can carry: the tables that have a unique key, and
 * the recent transactions that made those hold.  NIL if there is no such table.
 */
List *
sj_find_unique_keys(const PlannedStmt *stmt)
{
	List *tables = NIL;
	List *writers = NIL;
	ListCell *lc;

	foreach (lc, stmt->rtable)
	{
		const RangeTblEntry *entry = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (entry->rtekind == RTE_RELATION &&
			has_unique_key(entry->relid, &writers))
			tables = lappend_oid(tables, entry->relid);
	}
	return tables != NIL ? list_make2(tables, writers) : NIL;
}

/*
 * May this transaction have written since the snapshot was taken?  Under READ
 * COMMITTED, too, the statements that a rule makes share one.
 */
static bool
may_precede_own_writes(const QueryDesc *query)
{
	return TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		   (IsolationUsesXactSnapshot() ||
			query->snapshot->curcid != GetCurrentCommandId(false) ||
			!query->plannedstmt->canSetTag ||
			(ActivePortal != NULL && list_length(ActivePortal->stmts) > 1));
}

/* Whoever writes a table keeps this lock for as long as the rows count. */
static bool
may_have_written(Oid relid)
{
	Relation table = table_open(relid, NoLock);
	bool locked = CheckRelationLockedByMe(table, RowExclusiveLock, false);

	table_close(table, NoLock);
	return locked;
}

bool
sj_unique_keys_hold(List *keys, const QueryDesc *query)
{
	bool is_old;
	ListCell *lc;

	if (keys == NIL)
		return true;
	if (query->snapshot == NULL || !IsMVCCSnapshot(query->snapshot))
		return false;

	is_old = may_precede_own_writes(query);
	foreach (lc, (List *) lsecond(keys))
	{
		TransactionId writer = lfirst_oid(lc);

		if (TransactionIdIsCurrentTransactionId(writer)
				? is_old
				: XidInMVCCSnapshot(writer, query->snapshot))
			return false;
	}
	foreach (lc, is_old ? (List *) linitial(keys) : NIL)
		if (may_have_written(lfirst_oid(lc)))
			return false;
	return true;
}
