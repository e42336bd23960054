/*
 * result_cache.c
 *		A result cache above a subquery whose outer values may repeat.
 *
 *		... WHERE v = (SELECT max(v) FROM t b WHERE b.k = a.k)
 *
 * Even with a lookup, each run reads all the rows of its key.  With a cache
 * only the key's first run does.
 */
#include "postgres.h"

#include "optimizer/plancat.h"

#include "analyze/build.h"
#include "common/compat.h"
#include "lookup/plan/clauses.h"
#include "lookup/plan/result_cache.h"
#include "plantree/hazards.h"
#include "plantree/scan_notes.h"

static SjVerdict
attach_cache(const SjLookupSite *site, List *params, SjCacheReader reader,
			 Plan **slot)
{
	SjCacheSpec spec = {.params = params, .reader = reader};
	SjKeeping keeping = sj_judge_site(site, *slot, NULL);

	if (keeping.verdict == SJ_ACCEPT)
		*slot = sj_wrap_in_cache(site, *slot, &keeping, &spec);
	return keeping.verdict;
}

SjVerdict
sj_attach_subquery_cache(const SjLookupSite *site, const SubPlan *subplan,
						 Plan **slot)
{
	SubLinkType type = subplan->subLinkType;
	List *params = NIL;
	ListCell *id;
	ListCell *value;

	forboth (id, subplan->parParam, value, subplan->args)
		params = lappend(
			params, sj_make_param(PARAM_EXEC, lfirst_int(id), lfirst(value)));

	/* A volatile test would see the rows that are repeated. */
	if (sj_skipping_shows(site->stmt, subplan->testexpr))
		return SJ_REFUSE_VOLATILE;

	return attach_cache(site, params,
						type == EXISTS_SUBLINK ? SJ_READS_FIRST_ROW
						: type == ANY_SUBLINK || type == ALL_SUBLINK
							? SJ_READS_SOME_ROWS
							: SJ_READS_ALL_ROWS,
						slot);
}

/* For a LATERAL subquery that reads more rows than it returns. */
bool
sj_attach_lateral_cache(const SjLookupSite *inner, NestLoop *loop)
{
	Plan **slot = &innerPlan(loop);
	Plan *top = *slot;
	List *params = NIL;
	ListCell *lc;

	while (IsA(top, SubqueryScan))
		top = ((SubqueryScan *) top)->subplan;
	if (!IsA(top, Agg) && !IsA(top, Limit))
		return false;

	foreach (lc, loop->nestParams)
	{
		NestLoopParam *param = lfirst(lc);

		params = lappend(params, sj_make_param(PARAM_EXEC, param->paramno,
											   (Node *) param->paramval));
	}
	return attach_cache(inner, params,
						sj_is_plain_aggregate(top) ? SJ_READS_FIRST_ROW
												   : SJ_READS_ALL_ROWS,
						slot) == SJ_ACCEPT;
}

/* Each row that these nodes work on is a different row of their input. */
static bool
keeps_rows_apart(const Plan *plan)
{
	return IsA(plan, Result) || IsA(plan, Sort) || sj_is_plain_aggregate(plan);
}

static bool
is_unique_column(const PlannedStmt *stmt, const Plan *plan, const Var *column)
{
	const SjScanNote *note;

	while (IsA(column, Var) && column->varno == OUTER_VAR &&
		   keeps_rows_apart(plan))
	{
		plan = outerPlan(plan);
		column = (Var *) list_nth_node(TargetEntry, plan->targetlist,
									   column->varattno - 1)
					 ->expr;
	}
	if (IsA(column, Var) && IsA(plan, IndexOnlyScan))
		column = (Var *) list_nth_node(
					 TargetEntry, ((const IndexOnlyScan *) plan)->indextlist,
					 column->varattno - 1)
					 ->expr;
	note = sj_scan_note(stmt, sj_scanned_relid(plan));
	return note != NULL && IsA(column, Var) &&
		   (Index) column->varno == sj_scanned_relid(plan) &&
		   has_unique_index(note->rel, column->varattno);
}

/* Does a scan that runs once pass the subquery one of its table's keys? */
bool
sj_arguments_are_unique(const PlannedStmt *stmt, const SjSubplanCall *call)
{
	ListCell *lc;

	if (call->host->runs > 1 || call->host->varying != NULL)
		return false;
	foreach (lc, call->subplan->args)
		if (is_unique_column(stmt, call->host->plan, lfirst(lc)))
			return true;
	return false;
}
