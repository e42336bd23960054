/*
 * split_scan.c
 *		Moves a scan's qual and target list to our node above it.
 *
 * The scan is left to read rows.  The Lookup or Keys node evaluates the
 * expressions on each scan tuple, wherever it gets that from, so their Vars
 * stay as they are.  It reads the scan with sj_read_scan_tuple().
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/plancat.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "analyze/build.h"
#include "common/compat.h"
#include "common/finder.h"
#include "plantree/split_scan.h"
#include "nodes/wrapper.h"
#include "plantree/exprs.h"
#include "plantree/scan_notes.h"

/* The columns of a scan tuple that an index or another plan makes, or NIL. */
static List *
source_tlist(const PlannedStmt *stmt, const Plan *scan)
{
	if (IsA(scan, IndexOnlyScan))
		return ((const IndexOnlyScan *) scan)->indextlist;
	if (IsA(scan, SubqueryScan))
		return ((const SubqueryScan *) scan)->subplan->targetlist;
	if (IsA(scan, CteScan))
		return sj_subplan_tree(stmt, ((const CteScan *) scan)->ctePlanId)
			->targetlist;
	return NIL;
}

static bool
needs_subquery_plan(Node *node, SjFinder *finder)
{
	List *tlist = finder->arg;
	const Var *var = (const Var *) node;

	if (!IsA(node, Var))
		return false;
	return (var->varattno == InvalidAttrNumber &&
			count_nonjunk_tlist_entries(tlist) < list_length(tlist)) ||
		   (var->varattno != InvalidAttrNumber && var->vartype == RECORDOID);
}

/*
 * Two things work only in a Subquery or CTE Scan itself, since they look at its
 * subplan: a whole-row Var dropping resjunk columns, and EXPLAIN naming a field
 * of an anonymous record.  The output is the part of the target list that is
 * read.  The rest is computed and printed too, so only a plain column of it
 * does not count.
 */
bool
sj_can_split_scan(const PlannedStmt *stmt, Plan *scan, List *output)
{
	List *exprs;
	ListCell *lc;

	if (!IsA(scan, SubqueryScan) && !IsA(scan, CteScan))
		return true;

	exprs = list_make2(scan->qual, output);
	foreach (lc, scan->targetlist)
	{
		Expr *expr = lfirst_node(TargetEntry, lc)->expr;

		if (!IsA(expr, Var) || ((Var *) expr)->varattno == InvalidAttrNumber)
			exprs = lappend(exprs, expr);
	}
	return !sj_find_in_expr(exprs, needs_subquery_plan,
							source_tlist(stmt, scan));
}

/*
 * A Subquery Scan's physical target list has its subplan's resjunk columns.
 * Nothing reads them, and EXPLAIN could not name them in another node.
 */
static List *
without_junk_columns(List *tlist, int ncolumns)
{
	List *result = NIL;
	ListCell *lc;

	foreach (lc, tlist)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(lc));

		if (IsA(entry->expr, Var) && ((Var *) entry->expr)->varattno > ncolumns)
			entry->expr = (Expr *) sj_make_null((Node *) entry->expr);
		result = lappend(result, entry);
	}
	return result;
}

static bool
note_last_column(Node *node, SjFinder *finder)
{
	Var **last = finder->arg;

	if (IsA(node, Var) &&
		(*last == NULL || ((Var *) node)->varattno > (*last)->varattno))
		*last = (Var *) node;
	return false;
}

/*
 * A physical target list takes no projection, but a table has none if a column
 * was dropped, or added with a default.  Next cheapest is the column up to
 * which the qual deforms the row anyway.  With an empty list and no qual, a
 * Bitmap Heap Scan would not read all-visible pages.
 */
static List *
cheapest_tlist(const PlannedStmt *stmt, Plan *scan, const SjScanNote *note)
{
	List *tlist = source_tlist(stmt, scan);
	Var *last = NULL;

	if (tlist == NIL && note != NULL && note->rel->rtekind == RTE_RELATION)
		tlist = build_physical_tlist(note->root, note->rel);
	if (tlist != NIL)
		return sj_refer_to_columns(
			tlist, IsA(scan, IndexOnlyScan) ? INDEX_VAR
											: (int) ((Scan *) scan)->scanrelid);

	sj_find_in_expr(scan->qual, note_last_column, (void *) &last);
	if (last == NULL)
		sj_find_in_expr(scan->targetlist, note_last_column, (void *) &last);
	return last == NULL
			   ? NIL
			   : list_make1(makeTargetEntry((Expr *) last, 1, NULL, false));
}

/*
 * The node comes from sj_wrap_plan().  It takes the InitPlans too, since it may
 * be rescanned while the scan is not.
 */
void
sj_split_scan(const PlannedStmt *stmt, CustomScan *node)
{
	Plan *plan = &node->scan.plan;
	Plan *scan = outerPlan(plan);
	Index relid = ((Scan *) scan)->scanrelid;
	const SjScanNote *note = sj_scan_note(stmt, relid);

	plan->qual = scan->qual;
	plan->initPlan = scan->initPlan;
	plan->targetlist = scan->targetlist;
	if (IsA(scan, SubqueryScan))
		plan->targetlist = without_junk_columns(
			scan->targetlist,
			list_length(rt_fetch(relid, stmt->rtable)->eref->colnames));
	node->custom_scan_tlist =
		IsA(scan, IndexOnlyScan) ? ((IndexOnlyScan *) scan)->indextlist : NIL;

	scan->targetlist = cheapest_tlist(stmt, scan, note);
	scan->qual = scan->initPlan = NIL;
	if (note != NULL && (IsA(scan, SeqScan) || IsA(scan, CteScan)))
		scan->plan_rows = Max(note->rel->tuples, scan->plan_rows);
}
