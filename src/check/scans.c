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
name_scan(SjVisit *visit, Index scanrelid)
{
	RangeTblEntry *entry = rt_fetch(scanrelid, visit->names.stmt->rtable);
	SjPrint name = sj_mix_text(entry->relid, entry->eref->aliasname);

	visit->names.table = sj_mix(name, (*sj_number_of(visit->scans, name, 0))++);
}

/* The plan leaves out the conditions that an index's predicate implies. */
static void
scan_index(SjVisit *visit, Oid index, ScanDirection direction)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));

	visit->step->shape = sj_mix(index, direction);
	if (!HeapTupleIsValid(tuple))
		return; /* it is hypothetical, so the plan is only for EXPLAIN */
	if (!heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
		sj_add_fact(visit->numbering, &visit->step->facts,
					sj_mix(T_IndexScan, index));
	ReleaseSysCache(tuple);
}

static void
scan_cte(SjVisit *visit, int plan_id)
{
	SubPlan *call = makeNode(SubPlan);
	SjTerm *term = sj_new_term(T_CteScan);

	call->subLinkType = CTE_SUBLINK;
	call->plan_id = plan_id;
	visit->names.link_call(&visit->names, term, call);
	sj_add_fact(visit->numbering, &visit->step->facts, term->exact);

	if (!IsA(term->callee->plan, ModifyTable))
	{
		SjSite *site =
			sj_add_site(visit->step, term, term->callee->has_effects);

		site->facts = site->later = NULL;
		visit->tests = lappend(visit->tests, site);
	}
}

/* Reading a foreign row parses it, and may compute a view on the other side. */
static void
read_foreign_rows(SjVisit *visit)
{
	SjTerm *term = sj_new_term(sj_mix(T_ForeignScan, visit->names.table));

	term->is_risky = term->can_fail = true;
	sj_add_fact(visit->numbering, &sj_add_site(visit->step, term, false)->later,
				term->exact);
}

void
sj_visit_scan(SjVisit *visit)
{
	SjStep *step = visit->step;
	Plan *plan = step->plan;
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
		visit->names.index = sj_row_of(&visit->names, scan->indextlist);
	}
	else if (IsA(plan, CteScan))
		scan_cte(visit, ((CteScan *) plan)->ctePlanId);
	else if (IsA(plan, ForeignScan))
		visit->names.index =
			sj_row_of(&visit->names, ((ForeignScan *) plan)->fdw_scan_tlist);
	else if (IsA(plan, CustomScan))
		visit->names.index =
			sj_row_of(&visit->names, ((CustomScan *) plan)->custom_scan_tlist);

	conditions = sj_add_source(visit);
	step->facts = sj_unite_facts(step->facts, conditions);
	sj_add_fact(visit->numbering, &step->facts, visit->names.table);
	if (IsA(plan, ForeignScan) && sj_scanned_relid(plan) != 0)
		read_foreign_rows(visit);
	if (IsA(plan, ForeignScan) || IsA(plan, CustomScan) ||
		IsA(plan, ValuesScan))
		sj_add_fact(visit->numbering, &step->facts, step->source);
}
