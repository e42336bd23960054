/*
 * attach.c
 *		Adds lookups and result caches to a finished plan.
 *
 * Each node that may be rescanned is offered to the file that knows what fits
 * there.  Estimates only save effort: a node builds nothing until the runs that
 * really happen have paid for it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "common/compat.h"
#include "common/decision.h"
#include "lookup/plan/any.h"
#include "lookup/plan/any_source.h"
#include "lookup/plan/attach.h"
#include "lookup/plan/hash_join.h"
#include "lookup/plan/nested_loop.h"
#include "lookup/plan/result_cache.h"
#include "lookup/plan/scan.h"
#include "lookup/plan/table.h"
#include "nodes/registry.h"
#include "plantree/exprs.h"
#include "plantree/memo.h"
#include "plantree/visits.h"
#include "plantree/walk.h"

typedef struct LookupPlanner
{
	SjLookupPass common;
	bool is_off;
	bool rewritten;
	SjVerdict *outcomes; /* by plan_id; the first is the main plan's */
	SjAnswer *served;	 /* by position: has an Append got a lookup? */
} LookupPlanner;

static void
decide(const LookupPlanner *pass, SjVerdict verdict, const char *what,
	   Plan *plan)
{
	const char *table =
		sj_log_active() ? sj_first_table_name(pass->common.stmt, plan) : NULL;

	if (table == NULL)
		sj_decide(SJ_SUBQUERY_LOOKUP, verdict, "%s", what);
	else
		sj_decide(SJ_SUBQUERY_LOOKUP, verdict, "%s on %s", what, table);
}

static SjVerdict *
outcome_of(const LookupPlanner *pass, const SjVisit *visit)
{
	return &pass->outcomes[visit->subplan != NULL ? visit->subplan->plan_id
												  : 0];
}

static void
keep_most_telling(SjVerdict *outcome, SjVerdict verdict)
{
	if (*outcome == SJ_REFUSE_NO_LOOKUP_KEY ||
		sj_reason(verdict)->kind > sj_reason(*outcome)->kind)
		*outcome = verdict;
}

/* A subquery is reported by what it got, or by its most telling refusal. */
static void
note_verdict(const LookupPlanner *pass, const SjVisit *visit, SjVerdict verdict,
			 const char *what, Plan *plan)
{
	if (verdict == SJ_ACCEPT)
		decide(pass, verdict, what, plan);
	keep_most_telling(outcome_of(pass, visit), verdict);
}

/* Under EvalPlanQual, parameters get new values that no chgParam announces. */
static SjVerdict
judge_place(const LookupPlanner *pass, const SjVisit *visit)
{
	if (pass->is_off)
		return SJ_REFUSE_SETTING_OFF;
	return visit->under_recheck ? SJ_REFUSE_VOLATILE : SJ_ACCEPT;
}

static SjLookupSite
site_at(LookupPlanner *pass, SjVisit visit)
{
	return (SjLookupSite){&pass->common, pass->common.stmt, visit};
}

/* A lookup or a cache above a subquery that is run for each row. */
static void
attach_above(LookupPlanner *pass, const SjVisit *top)
{
	const SjSubplanCall *first = linitial(top->subplan->calls);
	SjLookupSite site = site_at(pass, *top);
	ListCell *lc;

	if (first->subplan->parParam == NIL)
		note_verdict(pass, top, sj_attach_any_lookup(&site),
					 "lookup for IN, ANY or ALL", top->plan);
	else if (!sj_pass_left_values(&site, first->subplan) &&
			 (pass->common.forced ||
			  !sj_arguments_are_unique(site.stmt, first)))
		note_verdict(pass, top,
					 sj_attach_subquery_cache(&site, first->subplan, top->slot),
					 "result cache for a subquery", top->plan);

	for_each_from (lc, top->subplan->calls, 1)
		sj_pass_left_values(&site, ((SjSubplanCall *) lfirst(lc))->subplan);
}

/* Called for the top of a subplan, once all of its nodes have been offered. */
static void
finish_subplan(LookupPlanner *pass, const SjVisit *top)
{
	const SjSubplanCall *first = linitial(top->subplan->calls);
	const SubPlan *subplan = first->subplan;
	SjVerdict verdict = judge_place(pass, top);
	SjLookupSite site = site_at(pass, *top);
	bool per_row = sj_is_run_per_row(subplan);
	bool rescanned =
		per_row || sj_changes_between_runs(pass->common.stmt, top, top->plan);

	if (verdict == SJ_ACCEPT &&
		(per_row || (subplan->useHashTable && sj_may_beat_hashing(&site))))
		attach_above(pass, top);

	/* What is rescanned with an enclosing subquery also speaks for that. */
	if (rescanned && !per_row)
		keep_most_telling(outcome_of(pass, first->host),
						  *outcome_of(pass, top));

	if (subplan->useHashTable)
		verdict = SJ_REFUSE_SUBQUERY_HASHED;
	else if (!rescanned && !sj_is_run_per_row(subplan))
		verdict = SJ_REFUSE_SUBQUERY_RUNS_ONCE;
	else if (verdict == SJ_ACCEPT)
		verdict = *outcome_of(pass, top);
	if (verdict != SJ_ACCEPT && subplan->subLinkType != CTE_SUBLINK)
		decide(pass, verdict, "subquery", top->plan);
}

static void
attach_to_loop(LookupPlanner *pass, const SjVisit *visit)
{
	NestLoop *loop = (NestLoop *) visit->plan;
	SjLookupSite inner = site_at(
		pass, sj_visit_input(pass->common.stmt, visit, innerPlan(loop)));

	if (loop->nestParams == NIL ? sj_attach_loop_lookup(&inner, loop)
								: sj_attach_lateral_cache(&inner, loop))
		note_verdict(pass, visit, SJ_ACCEPT,
					 loop->nestParams == NIL ? "lookup for a nested loop"
											 : "result cache for LATERAL",
					 innerPlan(loop));
}

/*
 * Does a semi or anti join probe an index only to see whether a row is there?
 */
static bool
is_probed_for_existence(const SjVisit *scan)
{
	NestLoop *loop =
		sj_is_loop_inner(scan) ? (NestLoop *) scan->parent->plan : NULL;
	Bitmapset *read = NULL;

	return loop != NULL && loop->nestParams != NIL &&
		   (loop->join.jointype == JOIN_SEMI ||
			loop->join.jointype == JOIN_ANTI) &&
		   loop->join.joinqual == NIL &&
		   (sj_index_conditions(scan->plan) != NIL ||
			IsA(scan->plan, Append)) &&
		   sj_columns_read(&loop->join.plan, scan->plan, &read) &&
		   bms_is_empty(read);
}

/* Another extension's node may expect its inputs to be as it left them. */
static bool
may_replace(const Plan *parent, const Plan *scan)
{
	if (parent == NULL)
		return true;
	if (IsA(parent, CustomScan))
		return sj_is_our_node(parent);
	return !IsA(parent, ForeignScan) && !IsA(scan, BitmapIndexScan);
}

/* For a scan, or an Append of scans.  Returns whether it got a lookup. */
static bool
attach_to_scans(LookupPlanner *pass, const SjVisit *visit)
{
	Plan *parent = visit->parent != NULL ? visit->parent->plan : NULL;
	SjLookupSite site = site_at(pass, *visit);
	bool is_scan = sj_scanned_relid(visit->plan) != 0;
	SjVerdict verdict;

	if (visit->marked || !may_replace(parent, visit->plan) ||
		!sj_changes_between_runs(site.stmt, visit, visit->plan))
		return false;

	if (parent == NULL && is_scan)
		sj_offer_left_keys(
			&site, ((SjSubplanCall *) linitial(visit->subplan->calls))->subplan,
			visit->plan);
	else if (parent != NULL && is_probed_for_existence(visit))
	{
		/*
		 * As written, a rewritten statement may have read this table just once.
		 * So let the probes be timed, whatever was estimated.
		 */
		site.visit.only_tested = true;
		if (pass->rewritten)
			site.visit.leeway = PG_INT32_MAX;
	}
	verdict =
		is_scan ? sj_attach_scan_lookup(&site) : sj_attach_table_lookup(&site);
	note_verdict(pass, visit, verdict, "lookup", visit->plan);
	return verdict == SJ_ACCEPT;
}

/* One lookup for all partitions is tried when the first of them comes up. */
static bool
is_served_above(LookupPlanner *pass, const SjVisit *scan)
{
	const SjVisit *parent = scan->parent;
	SjAnswer *served;

	if (parent == NULL ||
		!(IsA(parent->plan, Append) || IsA(parent->plan, MergeAppend)))
		return false;

	served = &pass->served[parent->position];
	if (*served == SJ_UNASKED)
		*served = attach_to_scans(pass, parent) ? SJ_YES : SJ_NO;
	return *served == SJ_YES;
}

static void
attach_to_node(LookupPlanner *pass, const SjVisit *visit)
{
	Plan *plan = visit->plan;

	if (IsA(plan, NestLoop))
		attach_to_loop(pass, visit);
	else if (IsA(plan, HashJoin))
	{
		SjLookupSite site = site_at(pass, *visit);

		if (sj_attach_hash_lookup(&site, (HashJoin *) plan))
			note_verdict(pass, visit, SJ_ACCEPT, "lookup for a hash join",
						 outerPlan(plan));
	}
	else if (sj_scanned_relid(plan) != 0 && !is_served_above(pass, visit))
		attach_to_scans(pass, visit);
}

/* When the feature is off, pg_semijoin_explain() still lists each subquery. */
void
sj_attach_lookups(PlannedStmt *stmt, bool rewritten)
{
	SjMode mode = sj_feature_mode(SJ_SUBQUERY_LOOKUP);
	int nplans = list_length(stmt->subplans) + 1;
	LookupPlanner pass = {
		{stmt, mode == SJ_MODE_FORCE}, mode == SJ_MODE_OFF, rewritten};
	ListCell *lc;

	if (pass.is_off && !sj_log_active())
		return;
	pass.served = palloc0(list_length(sj_plan_visits(stmt)) * sizeof(SjAnswer));
	pass.outcomes = palloc(nplans * sizeof(SjVerdict));
	for (int i = 0; i < nplans; i++)
		pass.outcomes[i] = SJ_REFUSE_NO_LOOKUP_KEY;

	foreach (lc, sj_plan_visits(stmt))
	{
		const SjVisit *visit = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (visit->subplan != NULL && visit->subplan->calls == NIL)
			continue;
		if (judge_place(&pass, visit) == SJ_ACCEPT)
			attach_to_node(&pass, visit);
		if (visit->subplan != NULL && visit->parent == NULL)
			finish_subplan(&pass, visit);
	}
}
