/*
 * split_scan.c
 *		Moves a scan's qual and target list to the Lookup above it.
 *
 * The scan is left to read rows.  The Lookup evaluates the expressions on each
 * scan tuple, whether that has just been read or was kept, so their Vars stay
 * as they are.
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
#include "lookup/plan/split_scan.h"
#include "plantree/scan_notes.h"

static bool
needs_subquery_plan(Node *node, SjFinder *finder)
{
	List *tlist = finder->arg;

	if (!IsA(node, Var))
		return false;
	if (((Var *) node)->varattno == InvalidAttrNumber)
		return count_nonjunk_tlist_entries(tlist) < list_length(tlist);
	return ((Var *) node)->vartype == RECORDOID;
}

/*
 * Two things work only in a Subquery or CTE Scan itself, since they look at its
 * subplan: a whole-row Var dropping resjunk columns, and EXPLAIN naming a field
 * of an anonymous record.
 */
bool
sj_can_split_scan(const PlannedStmt *stmt, Plan *scan)
{
	Plan *source;

	if (IsA(scan, SubqueryScan))
		source = ((SubqueryScan *) scan)->subplan;
	else if (IsA(scan, CteScan))
		source = list_nth(stmt->subplans, ((CteScan *) scan)->ctePlanId - 1);
	else
		return true;
	return !sj_find_in_expr(list_make2(scan->qual, scan->targetlist),
							needs_subquery_plan, source->targetlist);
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

/*
 * The cheapest target list that has the scan fetch its rows.  A physical one
 * takes no projection, but a table with a dropped column has none.  A Bitmap
 * Heap Scan with an empty one would not read all-visible pages.
 */
static List *
cheapest_tlist(const Scan *scan, const SjScanNote *note)
{
	List *tlist = NIL;
	ListCell *lc;

	if (note != NULL && note->rel->rtekind == RTE_RELATION &&
		!IsA(scan, IndexOnlyScan))
		tlist = build_physical_tlist(note->root, note->rel);
	foreach (lc, tlist)
	{
		Var *column = castNode(Var, lfirst_node(TargetEntry, lc)->expr);

		column->varnosyn = scan->scanrelid;
		column->varno = (int) scan->scanrelid;
	}
	if (tlist == NIL && IsA(scan, BitmapHeapScan))
		tlist = list_make1(makeTargetEntry((Expr *) makeBoolConst(true, false),
										   1, NULL, false));
	return tlist;
}

/* The InitPlans move too, to see changes while the scan is not rescanned. */
void
sj_split_scan(const PlannedStmt *stmt, CustomScan *lookup)
{
	Plan *plan = &lookup->scan.plan;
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
	lookup->custom_scan_tlist =
		IsA(scan, IndexOnlyScan) ? ((IndexOnlyScan *) scan)->indextlist : NIL;

	scan->qual = scan->initPlan = NIL;
	scan->targetlist = cheapest_tlist((Scan *) scan, note);
	if (note != NULL && (IsA(scan, SeqScan) || IsA(scan, CteScan)))
		scan->plan_rows = Max(note->rel->tuples, scan->plan_rows);
}
