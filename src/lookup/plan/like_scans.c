/*
 * like_scans.c
 *		A scan of a table, or like scans of its partitions, as one set of quals.
 *
 * Partitions may number their columns differently, and be scanned in different
 * ways.  Their scans are alike if they have the same conditions and output,
 * with columns matched by name.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/functions.h"
#include "common/compat.h"
#include "common/finder.h"
#include "lookup/plan/like_scans.h"
#include "lookup/plan/match.h"
#include "plantree/exprs.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

static Oid
table_of(const PlannedStmt *stmt, const Plan *scan)
{
	return rt_fetch(sj_scanned_relid(scan), stmt->rtable)->relid;
}

/* The index that an Index Scan or an Index Only Scan reads, or NULL. */
static const IndexOptInfo *
index_of(const PlannedStmt *stmt, const Plan *scan)
{
	Oid index = IsA(scan, IndexScan) ? ((const IndexScan *) scan)->indexid
				: IsA(scan, IndexOnlyScan)
					? ((const IndexOnlyScan *) scan)->indexid
					: InvalidOid;
	ListCell *lc;

	foreach (lc, sj_scan_note(stmt, sj_scanned_relid(scan))->rel->indexlist)
	{
		if (((IndexOptInfo *) lfirst(lc))->indexoid == index)
			return lfirst(lc);
	}
	return NULL;
}

/*
 * The first step, which is quick: is the plan a scan of a table, or an Append
 * of such, and how large are they?
 */
bool
sj_list_scans(const PlannedStmt *stmt, Plan *top, SjLikeScans *like)
{
	bool is_append = IsA(top, Append) || IsA(top, MergeAppend);
	double rows = 0;
	double pages = 0;
	ListCell *lc;

	*like = (SjLikeScans){.scans = is_append ? sj_plan_children(top)
											 : list_make1(top)};
	foreach (lc, like->scans)
	{
		const Plan *scan = lfirst(lc);
		const SjScanNote *note = sj_scan_note(stmt, sj_scanned_relid(scan));

		if (note == NULL || !(IsA(scan, SeqScan) || sj_is_index_scan(scan)) ||
			scan->parallel_aware || (is_append && scan->initPlan != NIL))
			return false;
		rows += note->rel->tuples;
		pages += note->rel->pages;
		like->set.has_index_scan |= sj_is_index_scan(scan);
	}
	like->set.rows = (int) Min(rows, PG_INT32_MAX);
	like->set.pages = (int) Min(pages, PG_INT32_MAX);
	return like->scans != NIL && !top->parallel_aware;
}

static bool
is_heap(Oid table)
{
	Relation relation = table_open(table, NoLock);
	bool result = relation->rd_tableam == GetHeapamTableAmRoutine() &&
				  relation->rd_rel->relkind != RELKIND_SEQUENCE;

	table_close(relation, NoLock);
	return result;
}

static bool
is_not_for_all(Oid function, void *unused)
{
	return sj_is_users_function(function, NULL) ||
		   !sj_anyone_may_execute(function);
}

static bool
needs_privilege(Node *node, SjFinder *unused)
{
	return check_functions_in_node(node, is_not_for_all, NULL);
}

/*
 * Fill in one scan's expressions, on the columns of its table.  False for an
 * Index Only Scan that reads an expression without calling its function.
 */
static bool
read_scan(const PlannedStmt *stmt, Plan *scan, SjLikeScans *own)
{
	const IndexOptInfo *index = index_of(stmt, scan);
	List *source = sj_source_expressions(scan);
	List *exprs = list_make3(index != NULL ? linitial(source) : source,
							 scan->qual, scan->targetlist);
	ListCell *lc;

	if (index != NULL ? index->hypothetical || lsecond(source) != NULL
					  : IsA(scan, IndexScan) || IsA(scan, IndexOnlyScan))
		return false;
	if (IsA(scan, IndexOnlyScan))
	{
		List *stored = ((IndexOnlyScan *) scan)->indextlist;

		foreach (lc, stored)
			if (!IsA(lfirst_node(TargetEntry, lc)->expr, Var))
				return false;
		exprs = (List *) sj_expand_vars((Node *) exprs, stored);
	}
	own->searched = linitial(exprs);
	own->filter = lsecond(exprs);
	own->tlist = lthird(exprs);

	/* The scan leaves out the quals that a partial index implies. */
	if (index != NULL && index->indpred != NIL)
	{
		List *predicate = copyObject(index->indpred);

		ChangeVarNodes((Node *) predicate, (int) index->rel->relid,
					   (int) sj_scanned_relid(scan), 0);
		fix_opfuncids((Node *) predicate);
		if (sj_find_in_expr(predicate, needs_privilege, NULL))
			return false;
		own->searched = list_concat(predicate, own->searched);
	}
	return is_heap(table_of(stmt, scan));
}

/* Zero if the other table has no column of that name. */
static AttrNumber
same_column(Oid table, AttrNumber column, Oid other)
{
	if (column <= 0 || table == other)
		return column;
	return get_attnum(other, get_attname(table, column, false));
}

typedef struct Renaming
{
	Oid table;
	Oid first;
	Index first_relid;
} Renaming;

static Node *
as_on_first(Node *node, Renaming *renaming)
{
	Var *var;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, as_on_first, renaming);
	var = copyObjectImpl(node);
	var->varno = (int) renaming->first_relid;
	var->varattno =
		same_column(renaming->table, var->varattno, renaming->first);
	return (Node *) var;
}

/* An index condition has its column on the left, however it was written. */
static bool
is_commuted(const OpExpr *a, const OpExpr *b)
{
	return is_opclause(a) && is_opclause(b) && list_length(a->args) == 2 &&
		   list_length(b->args) == 2 && a->inputcollid == b->inputcollid &&
		   equal(linitial(a->args), lsecond(b->args)) &&
		   equal(lsecond(a->args), linitial(b->args)) &&
		   get_commutator(a->opno) == b->opno;
}

static bool
has_all_quals(List *quals, List *wanted)
{
	ListCell *each;
	ListCell *lc;

	foreach (each, wanted)
	{
		CHECK_FOR_INTERRUPTS();
		foreach (lc, quals)
			if (equal(lfirst(lc), lfirst(each)) ||
				is_commuted(lfirst(lc), lfirst(each)))
				break;
		if (lc == NULL)
			return false;
	}
	return true;
}

static bool
is_like_first(const PlannedStmt *stmt, Plan *scan, SjLikeScans *like)
{
	Plan *first = linitial(like->scans);
	Renaming renaming = {table_of(stmt, scan), table_of(stmt, first),
						 sj_scanned_relid(first)};
	SjLikeScans own;
	List *quals;
	List *first_quals;
	ListCell *a;
	ListCell *b;

	if (!read_scan(stmt, scan, &own) ||
		list_length(own.tlist) != list_length(like->tlist))
		return false;
	forboth (a, own.tlist, b, like->tlist)
	{
		if (!equal(as_on_first((Node *) lfirst_node(TargetEntry, a)->expr,
							   &renaming),
				   lfirst_node(TargetEntry, b)->expr))
			return false;
	}

	quals = (List *) as_on_first(
		(Node *) list_concat_copy(own.searched, own.filter), &renaming);
	first_quals = list_concat_copy(like->searched, like->filter);
	like->are_uniform &=
		list_length(own.searched) == list_length(like->searched);
	if (equal(quals, first_quals))
		return true;
	like->are_uniform = false;
	return has_all_quals(quals, first_quals) &&
		   has_all_quals(first_quals, quals);
}

/* The second step, which fills in the expressions. */
bool
sj_scans_are_alike(const PlannedStmt *stmt, SjLikeScans *like)
{
	ListCell *lc;

	like->are_uniform = true;
	foreach (lc, like->scans)
	{
		Plan *scan = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (!(lc == list_head(like->scans) ? read_scan(stmt, scan, like)
										   : is_like_first(stmt, scan, like)))
			return false;

		/* A bitmap may also leave out rows for the sake of the Filter. */
		like->are_uniform &= !IsA(scan, BitmapHeapScan);
	}
	return !sj_needs_plan_state(
		(Node *) list_make3(like->searched, like->filter, like->tlist));
}

static bool
note_column(Node *node, SjFinder *finder)
{
	Var **columns = finder->arg;
	Var *var = (Var *) node;

	if (!IsA(node, Var) || var->varattno == SelfItemPointerAttributeNumber)
		return false;
	if (var->varattno > 0)
		columns[var->varattno] = var;
	return var->varattno <= 0;
}

/*
 * The last step, which completes the set for these quals and target entries.
 * False if they read a system column other than ctid.
 */
bool
sj_read_from_tables(const PlannedStmt *stmt, SjLikeScans *like, List *quals,
					List *output)
{
	Plan *first = linitial(like->scans);
	int count = sj_scan_note(stmt, sj_scanned_relid(first))->rel->max_attr;
	Var **columns = palloc0((count + 1) * sizeof(Var *));
	ListCell *lc;
	ListCell *column;

	if (sj_find_in_expr(list_make2(quals, output), note_column,
						(void *) columns))
		return false;
	like->set.output = output;
	for (int i = 1; i <= count; i++)
		if (columns[i] != NULL)
			like->set.columns = lappend(like->set.columns, columns[i]);

	foreach (lc, like->scans)
	{
		SjLookupTable *table = palloc0(sizeof(SjLookupTable));
		const RelOptInfo *rel;

		CHECK_FOR_INTERRUPTS();
		table->scanrelid = sj_scanned_relid(lfirst(lc));
		rel = sj_scan_note(stmt, table->scanrelid)->rel;
		table->rows = (int) Min(rel->tuples, PG_INT32_MAX);
		table->pages = (int) Min(rel->pages, PG_INT32_MAX);
		foreach (column, like->set.columns)
			table->columns = lappend_int(
				table->columns, same_column(table_of(stmt, first),
											lfirst_node(Var, column)->varattno,
											table_of(stmt, lfirst(lc))));
		like->set.tables = lappend(like->set.tables, table);
	}
	return true;
}

/* ---- The order of a key's rows ---- */

static bool
is_backward(const Plan *scan)
{
	return ScanDirectionIsBackward(
		IsA(scan, IndexScan) ? ((const IndexScan *) scan)->indexorderdir
							 : ((const IndexOnlyScan *) scan)->indexorderdir);
}

/* The position of the btree's first column that no equality fixes. */
static int
first_open_column(const Plan *scan, const IndexOptInfo *index)
{
	int open = 0;
	ListCell *lc;

	/* They are in the order of the index's columns. */
	foreach (lc, sj_index_conditions(scan))
	{
		OpExpr *test = lfirst(lc);
		Var *column =
			is_opclause(test) ? sj_plain_var(linitial(test->args)) : NULL;

		if (column != NULL && column->varattno == open + 1 &&
			get_op_opfamily_strategy(test->opno, index->opfamily[open]) ==
				BTEqualStrategyNumber)
			open++;
	}
	return open;
}

/* Not one that pg_upgrade has brought from version 11 or before. */
static bool
sorts_by_ctid(Oid btree)
{
	Relation index = index_open(btree, NoLock);
	bool by_ctid;
	bool unused;

	_bt_metaversion(index, &by_ctid, &unused);
	index_close(index, NoLock);
	return by_ctid;
}

SjRowOrder
sj_order_against_heap(const PlannedStmt *stmt, Plan *top,
					  const SjLikeScans *like)
{
	ListCell *lc;

	if (IsA(top, MergeAppend))
		return SJ_ORDER_UNKNOWN;
	foreach (lc, like->scans)
	{
		const IndexOptInfo *index = index_of(stmt, lfirst(lc));

		if (index != NULL &&
			(index->relam != BTREE_AM_OID || is_backward(lfirst(lc)) ||
			 first_open_column(lfirst(lc), index) < index->nkeycolumns ||
			 !sorts_by_ctid(index->indexoid)))
			return SJ_ORDER_UNKNOWN;
	}
	return like->set.has_index_scan ? SJ_ORDER_UNLESS_MOVED : SJ_ORDER_AGREES;
}

/* The output column by which the rows of one run come sorted, if any. */
SjPick
sj_order_of_scans(const PlannedStmt *stmt, Plan *top)
{
	const IndexOptInfo *index;
	SjLikeScans own;
	int open;
	ListCell *lc;

	if (IsA(top, MergeAppend))
		return (SjPick){((MergeAppend *) top)->sortOperators[0],
						((MergeAppend *) top)->sortColIdx[0],
						((MergeAppend *) top)->collations[0]};
	if (IsA(top, Append) || (index = index_of(stmt, top)) == NULL ||
		index->relam != BTREE_AM_OID || !read_scan(stmt, top, &own) ||
		(open = first_open_column(top, index)) == index->nkeycolumns)
		return (SjPick){0};

	/* Before version 17, a btree is scanned anew for each value of a list. */
	foreach (lc, sj_index_conditions(top))
		if (IsA(lfirst(lc), ScalarArrayOpExpr))
			return (SjPick){0};

	foreach (lc, own.tlist)
	{
		TargetEntry *entry = lfirst(lc);
		Var *column = sj_plain_var((Node *) entry->expr);

		if (column != NULL && column->varattno == index->indexkeys[open])
			return (SjPick){get_opfamily_member(
								index->opfamily[open], index->opcintype[open],
								index->opcintype[open],
								is_backward(top) != index->reverse_sort[open]
									? BTGreaterStrategyNumber
									: BTLessStrategyNumber),
							entry->resno, index->indexcollations[open]};
	}
	return (SjPick){0};
}
