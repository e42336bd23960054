/*
 * site.c
 *		Puts a lookup or a result cache above a node that is rescanned.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "common/compat.h"
#include "lookup/plan/site.h"
#include "nodes/wrapper.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"
#include "plantree/keeping.h"
#include "plantree/memo.h"
#include "plantree/params.h"

/* A dearer qual is not moved ahead of the key, onto every row. */
#define MAX_BUILD_QUAL_OPERATORS 4

/* A SubPlan or a whole-row Var is evaluated only as part of the node's qual. */
bool
sj_needs_plan_state(Node *expr)
{
	return sj_subplans_in(expr) != NIL ||
		   bms_is_member(SJ_COLUMN_BIT(InvalidAttrNumber),
						 sj_columns_in(expr, SJ_ANY_VARNO));
}

bool
sj_is_cheap_and_harmless(const PlannedStmt *stmt, Node *qual)
{
	QualCost cost;

	if (!sj_expr_is_harmless(stmt, qual, true))
		return false;
	cost_qual_eval_node(&cost, qual, NULL);
	return cost.per_tuple <= MAX_BUILD_QUAL_OPERATORS * cpu_operator_cost;
}

/* May the input's rows be kept, and the quals be tested on fewer of them? */
SjKeeping
sj_judge_site(const SjLookupSite *site, Plan *input, const void *spared)
{
	const PlannedStmt *stmt = site->stmt;
	SjKeeping keeping = sj_judge_keeping(stmt, NULL, input, spared);

	if (keeping.verdict == SJ_ACCEPT &&
		(sj_plan_hazards(stmt, input) & SJ_REMEMBERS_RUNS))
		keeping.verdict = SJ_REFUSE_UNREPEATABLE_INPUT;
	if (keeping.verdict == SJ_ACCEPT && sj_skipping_shows(stmt, spared))
		keeping.verdict = SJ_REFUSE_VOLATILE;
	return keeping;
}

/* The part of a spec that a lookup and a cache have in common. */
static SjKeeperSpec
describe_site(const SjLookupSite *site, const SjKeeping *keeping)
{
	return (SjKeeperSpec){
		.lifetime = !keeping->calls_stable	? SJ_FOR_STATEMENT
					: site->visit.may_pause ? SJ_FOR_LAST_FETCH
											: SJ_FOR_FETCH,
		.forced = site->pass->forced,
		.near_hidden_rows = sj_statement_hides_rows(site->stmt)};
}

static Plan *
wrap_plan(const SjLookupSite *site, Plan *input,
		  const CustomScanMethods *methods, List *private)
{
	CustomScan *node = sj_wrap_plan(input, methods, sj_new_node_id(site->stmt));

	node->custom_private = private;
	return &node->scan.plan;
}

Plan *
sj_wrap_in_cache(const SjLookupSite *site, Plan *input,
				 const SjKeeping *keeping, SjCacheSpec *spec)
{
	spec->common = describe_site(site, keeping);
	return wrap_plan(site, input, &sj_cache_methods, sj_encode_cache(spec));
}

/* The quals tell which of the calling table's rows will ask for their keys. */
static void
describe_caller(const SjLookupSite *site, SjLookupSpec *spec)
{
	const SjSubplanUse *use = site->visit.subplan;
	const SjSubplanCall *call;
	ListCell *lc;

	if (use == NULL || list_length(use->calls) != 1)
		return;
	call = linitial(use->calls);
	if (!IsA(call->host->plan, SeqScan))
		return;

	spec->caller_relid = sj_scanned_relid(call->host->plan);
	foreach (lc, call->host->plan->qual)
	{
		if (sj_needs_plan_state(lfirst(lc)))
			break;
		if (sj_is_cheap_and_harmless(site->stmt, lfirst(lc)) &&
			sj_params_in(site->stmt, lfirst(lc)) == NULL)
			spec->caller_qual = lappend(spec->caller_qual, lfirst(lc));
	}
}

/* The rows are filed by their keys, which may read parameters of their own. */
Plan *
sj_wrap_in_lookup(const SjLookupSite *site, Plan *input,
				  const SjKeeping *keeping, SjLookupSpec *spec)
{
	Bitmapset *params = NULL;
	Plan *plan;
	ListCell *lc;

	foreach (lc, spec->keys)
		params = bms_join(
			params,
			sj_params_in(site->stmt, ((SjLookupKey *) lfirst(lc))->row_value));

	if (spec->filter_key >= 0 && spec->kind != SJ_LOOKUP_LOOP)
		describe_caller(site, spec);
	spec->common = describe_site(site, keeping);
	spec->keeps_hidden_rows |= sj_may_be_in_barrier(site->stmt, input);
	spec->expected_runs = (int) Min(Max(site->visit.runs, 1), PG_INT32_MAX);
	spec->memory_share = site->visit.siblings;
	spec->input_params = bms_union(spec->input_params, params);
	plan = wrap_plan(site, input,
					 spec->kind == SJ_LOOKUP_EVERY_ROW ? &sj_materialize_methods
													   : &sj_lookup_methods,
					 sj_encode_lookup(spec));
	plan->extParam = bms_add_members(plan->extParam, params);
	plan->allParam = bms_add_members(plan->allParam, params);
	return plan;
}
