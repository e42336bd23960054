/*
 * site.c
 *		A place in the finished plan, and what it is safe to do there.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "optimizer/clauses.h"

#include "analyze/fallible.h"
#include "common/compat.h"
#include "lookup/plan/site.h"
#include "nodes/wrapper.h"
#include "plantree/exprs.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

bool
sj_rerun_has_effects(const SjRerun *rerun, Node *expr)
{
	return sj_evaluation_shows(rerun->attaching->stmt, expr);
}

/* May the input's rows be kept, and the conditions be tested on fewer? */
SjKeeping
sj_rerun_judge(const SjRerun *rerun, Plan *input, Node *spared)
{
	const PlannedStmt *stmt = rerun->attaching->stmt;
	SjKeeping keeping = sj_judge_keeping(stmt, NULL, input, spared);

	if (keeping.verdict == SJ_ACCEPT && sj_runs_show(stmt, input))
		keeping.verdict = SJ_REFUSE_UNREPEATABLE_INPUT;
	if (keeping.verdict == SJ_ACCEPT && sj_rerun_has_effects(rerun, spared))
		keeping.verdict = SJ_REFUSE_VOLATILE;
	return keeping;
}

bool
sj_rerun_can_fail(const SjRerun *rerun, Node *expr)
{
	return sj_can_fail(NULL, expr) ||
		   sj_initplans_read(rerun->attaching->stmt, expr) != NIL;
}

/* May it be evaluated on rows that stock spares it, hidden ones perhaps? */
bool
sj_rerun_is_harmless(const SjRerun *rerun, Node *expr, bool hidden)
{
	return !sj_rerun_can_fail(rerun, expr) &&
		   !(hidden && contain_leaked_vars(expr));
}

/* Could the plan's output hold rows that a condition above it will hide? */
bool
sj_rerun_sees_hidden_rows(const SjRerun *rerun, Plan *plan)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (sj_scanned_relid(plan) != 0)
		return sj_scan_sees_hidden_rows(rerun->attaching->stmt,
										sj_scanned_relid(plan));

	foreach (lc, sj_plan_children(plan))
	{
		if (lfirst(lc) != NULL && sj_rerun_sees_hidden_rows(rerun, lfirst(lc)))
			return true;
	}
	return false;
}

static bool
scans_hidden_rows(const PlannedStmt *stmt, List *plans)
{
	ListCell *lc;

	check_stack_depth();
	foreach (lc, plans)
	{
		Plan *plan = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (plan != NULL &&
			((sj_scanned_relid(plan) != 0 &&
			  sj_scan_sees_hidden_rows(stmt, sj_scanned_relid(plan))) ||
			 scans_hidden_rows(stmt, sj_plan_children(plan))))
			return true;
	}
	return false;
}

/* The part of a node's description that depends only on the place. */
static SjWrapperSpec
describe_place(const SjRerun *rerun, const SjKeeping *keeping)
{
	SjAttaching *attaching = rerun->attaching;
	PlannedStmt *stmt = attaching->stmt;

	if (attaching->next_node_id == 0)
	{
		attaching->next_node_id = sj_unused_node_id(stmt);
		attaching->hides_rows = scans_hidden_rows(
			stmt, lcons(stmt->planTree, list_copy(stmt->subplans)));
	}
	return (SjWrapperSpec){.lifetime = !keeping->calls_stable ? SJ_FOR_STATEMENT
									   : rerun->may_pause ? SJ_FOR_LAST_FETCH
														  : SJ_FOR_FETCH,
						   .forced = attaching->forced,
						   .near_hidden_rows = attaching->hides_rows};
}

static Plan *
wrap_plan(const SjRerun *rerun, Plan *input, const CustomScanMethods *methods,
		  List *private)
{
	CustomScan *node =
		sj_wrap_plan(input, methods, rerun->attaching->next_node_id++);

	node->custom_private = private;
	return &node->scan.plan;
}

Plan *
sj_wrap_in_cache(const SjRerun *rerun, Plan *input, const SjKeeping *keeping,
				 SjCacheSpec *spec)
{
	spec->common = describe_place(rerun, keeping);
	return wrap_plan(rerun, input, &sj_cache_methods, sj_encode_cache(spec));
}

/* The rows are filed by their keys, which may read parameters of their own. */
Plan *
sj_wrap_in_lookup(const SjRerun *rerun, Plan *input, const SjKeeping *keeping,
				  SjLookupSpec *spec)
{
	Bitmapset *params = NULL;
	Plan *plan;
	ListCell *lc;

	foreach (lc, spec->keys)
		params = bms_join(
			params,
			sj_params_in(rerun->attaching->stmt,
						 (Node *) ((SjLookupKey *) lfirst(lc))->row_value));

	spec->common = describe_place(rerun, keeping);
	spec->expected_runs = (int) Min(rerun->runs, PG_INT32_MAX);
	spec->memory_share = rerun->siblings;
	spec->input_params = bms_union(spec->input_params, params);
	plan = wrap_plan(rerun, input,
					 spec->kind == SJ_LOOKUP_EVERY_ROW ? &sj_materialize_methods
													   : &sj_lookup_methods,
					 sj_encode_lookup(spec));
	plan->extParam = bms_add_members(plan->extParam, params);
	plan->allParam = bms_add_members(plan->allParam, params);
	return plan;
}
