/*
 * scans.c
 *		The facts of the rows that a scan returns.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_index.h"
#include "parser/parsetree.h"
#include "utils/syscache.h"

#include "check/scans.h"
#include "common/compat.h"

/* Scans of one table under one alias are told apart by counting them. */
static void
name_scan(SjCheckVisit *visit, Index scanrelid)
{
	RangeTblEntry *entry = rt_fetch(scanrelid, visit->scope.stmt->rtable);
	SjFingerprint name = sj_mix_text(entry->relid, entry->eref->aliasname);

	visit->scope.table =
		sj_mix(name, sj_entry_for(visit->scans, name)->number++);
}

/* The planner drops the quals that a partial index's predicate implies. */
static void
scan_index(SjCheckVisit *visit, Oid index, ScanDirection direction)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));

	visit->node->shape = sj_mix(index, direction);
	if (!HeapTupleIsValid(tuple))
		return; /* it is hypothetical, so the plan is only for EXPLAIN */
	if (!heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
		sj_add_fact(visit->numbering, &visit->node->facts,
					sj_mix(T_IndexScan, index));
	ReleaseSysCache(tuple);
}

/* A CTE runs as far as it is read, unless it writes. */
static void
scan_cte(SjCheckVisit *visit, int plan_id)
{
	SubPlan *call = makeNode(SubPlan);
	SjTerm *term = sj_new_term(T_CteScan);

	call->subLinkType = CTE_SUBLINK;
	call->plan_id = plan_id;
	visit->scope.link_call(&visit->scope, term, call);
	sj_add_fact(visit->numbering, &visit->node->facts, term->exact);

	if (!IsA(term->callee->plan, ModifyTable))
	{
		SjSite *site =
			sj_add_site(visit->node, term, term->callee->has_effects);

		site->facts = site->ahead = NULL;
		visit->qual_sites = lappend(visit->qual_sites, site);
	}
}

/* Reading a foreign row can fail in an input function, or in a remote view. */
static void
read_foreign_rows(SjCheckVisit *visit)
{
	SjTerm *term = sj_new_term(sj_mix(T_ForeignScan, visit->scope.table));

	term->is_risky = term->can_fail = true;
	sj_add_fact(visit->numbering, &sj_add_site(visit->node, term, false)->ahead,
				term->exact);
}

void
sj_visit_scan(SjCheckVisit *visit)
{
	SjCheckNode *node = visit->node;
	Plan *plan = node->plan;
	Bitmapset *conditions;

	if (sj_scanned_relid(plan) != 0)
		name_scan(visit, sj_scanned_relid(plan));
	if (IsA(plan, IndexScan))
		scan_index(visit, ((IndexScan *) plan)->indexid,
				   ((IndexScan *) plan)->indexorderdir);
	else if (IsA(plan, IndexOnlyScan))
	{
		IndexOnlyScan *scan = (IndexOnlyScan *) plan;

		scan_index(visit, scan->indexid, scan->indexorderdir);
		visit->scope.index = sj_row_of(&visit->scope, scan->indextlist);
	}
	else if (IsA(plan, CteScan))
		scan_cte(visit, ((CteScan *) plan)->ctePlanId);
	else if (IsA(plan, ForeignScan))
		visit->scope.index =
			sj_row_of(&visit->scope, ((ForeignScan *) plan)->fdw_scan_tlist);
	else if (IsA(plan, CustomScan))
		visit->scope.index =
			sj_row_of(&visit->scope, ((CustomScan *) plan)->custom_scan_tlist);

	conditions = sj_add_special_site(visit);
	node->facts = sj_unite_facts(node->facts, conditions);
	sj_add_fact(visit->numbering, &node->facts, visit->scope.table);
	if (IsA(plan, ForeignScan) && sj_scanned_relid(plan) != 0)
		read_foreign_rows(visit);
	if (IsA(plan, ForeignScan) || IsA(plan, CustomScan) ||
		IsA(plan, ValuesScan))
		sj_add_fact(visit->numbering, &node->facts, node->operation);
}
