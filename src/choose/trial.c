/*
 * trial.c
 *		Planning one variant of a statement.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/privileges.h"
#include "choose/compare.h"
#include "choose/cursor.h"
#include "choose/filtered_ctes.h"
#include "choose/neighbours.h"
#include "choose/trial.h"
#include "plan_tree.h"
#include "rewrite/cte_copies.h"
#include "rewrite/hashed_tests.h"

/* The planner scribbles on the query. */
static SjTrial
call_planner(const SjRequest *request, Query *query, SjVariant *variant)
{
	SjTrial trial = {variant};

	sj_context->planning = (SjPlanning){0};
	if (variant != NULL)
		sj_context->planning.recheck_using = variant->needs.recheck_using;

	trial.stmt = request->next(query, request->query_string,
							   request->cursor_options, request->params);
	trial.planning = sj_context->planning;
	trial.decisions = sj_take_decisions(&trial.tally);
	return trial;
}

static SjTrial
call_and_charge(SjRequest *request, Query *query, SjVariant *variant)
{
	SjTrial trial;

	sj_begin_planning(&request->budget, request->query_string);
	trial = call_planner(request, query, variant);
	sj_charge_planning(&request->budget, trial.planning.steps);
	return trial;
}

/* Variants can be made afterwards only if the statement is kept. */
void
sj_plan_as_written(SjRequest *request, bool keep_statement)
{
	request->written =
		keep_statement
			? call_and_charge(request, copyObject(request->statement), NULL)
			: call_planner(request, request->statement, NULL);
}

bool
sj_beats(const SjRequest *request, const SjTrial *challenger,
		 const SjTrial *holder)
{
	if (holder->stmt == request->written.stmt &&
		challenger->stmt != holder->stmt && request->unseen.cost > 0)
		return sj_beats_unseen_cost(&request->unseen, challenger->variant,
									challenger->stmt, holder->stmt,
									request->cursor_options);
	return sj_is_clearly_cheaper(challenger->stmt, holder->stmt,
								 request->cursor_options);
}

/* Where the planner hashes an EXISTS, only IN gets that plan's true cost. */
static SjTrial
plan_tests(SjRequest *request, SjVariant *variant)
{
	List *tests = variant->needs.hashable_tests;
	Query *with_in =
		tests != NIL ? sj_copy_with_in(variant->query, tests) : NULL;
	SjTrial exists = call_and_charge(request, variant->query, variant);
	SjTrial in;

	if (with_in == NULL ||
		sj_count_plan_nodes(exists.stmt, sj_has_hashed_test) == 0)
		return exists;

	in = call_and_charge(request, with_in, variant);
	if (sj_count_plan_nodes(in.stmt, sj_has_unhashed_in) >
			sj_count_plan_nodes(exists.stmt, sj_has_unhashed_in) &&
		sj_beats(request, &exists, &in))
		return exists;
	return in;
}

/* Plan a variant that differs from the statement, its CTEs shared or not. */
static SjTrial
plan_changed(SjRequest *request, SjVariant *variant)
{
	List *ctes = variant->needs.copyable_ctes;
	SjTrial copied;
	SjTrial shared;

	/* pg_stat_statements counts a plan for each call with an id. */
	if (!sj_hints_go_by_query_id())
		variant->query->queryId = 0;

	if (ctes == NIL)
		return plan_tests(request, variant);

	copied =
		call_and_charge(request, sj_copy_ctes(variant->query, ctes), variant);
	if (sj_copies_are_filtered(copied.stmt, ctes))
		return copied;

	shared = call_and_charge(request, variant->query, variant);
	return sj_beats(request, &copied, &shared) ? copied : shared;
}

static void
veto_matches(SjLimits *limits, const SjVariant *variant,
			 const SjRewrite *rewrite, SjVerdict verdict)
{
	List *all = NIL;
	List *rechecked = NIL;
	ListCell *lc;

	foreach (lc, variant->matches)
	{
		SjMatchId *id = lfirst(lc);

		if (id->rewrite != rewrite)
			continue;
		id->veto.verdict = verdict;
		all = lappend(all, id);
		if (id->match->needs_recheck)
			rechecked = lappend(rechecked, id);
	}
	limits->vetoed =
		list_concat_copy(limits->vetoed, rechecked != NIL ? rechecked : all);
}

static bool
each_match_gains(const SjRequest *request, const SjTrial *trial,
				 SjLimits *limits)
{
	List *losers = NIL;
	ListCell *lc;

	foreach (lc, trial->variant->matches)
	{
		SjMatchId *id = lfirst(lc);
		SjVerdict verdict = SJ_ACCEPT;

		if (id->rewrite->check_gain != NULL && !sj_is_forced(id->rewrite))
			verdict = id->rewrite->check_gain(id->match, request->written.stmt,
											  trial->stmt);
		if (verdict != SJ_ACCEPT)
		{
			id->veto = (SjVeto){verdict};
			losers = lappend(losers, id);
		}
	}
	limits->vetoed = list_concat_copy(limits->vetoed, losers);
	return losers == NIL;
}

/* If the plan is not safe, narrow the limits so that the next one may be. */
static bool
passes_checks(const SjRequest *request, const SjTrial *trial, SjLimits *limits)
{
	PlannedStmt *written = request->written.stmt;
	ListCell *lc;

	if (!each_match_gains(request, trial, limits))
		return false;

	foreach (lc, trial->variant->rewrites)
	{
		const SjRewrite *rewrite = lfirst(lc);
		SjVerdict verdict = rewrite->check_plan == NULL
								? SJ_ACCEPT
								: rewrite->check_plan(&trial->variant->needs,
													  written, trial->stmt);

		if (verdict != SJ_ACCEPT)
		{
			veto_matches(limits, trial->variant, rewrite, verdict);
			return false;
		}
	}

	if (sj_cursor_loses_ability(written, trial->stmt, request->cursor_options))
		limits->all.verdict = SJ_REFUSE_CURSOR;
	return limits->all.verdict == SJ_ACCEPT;
}

/*
 * Plan the statement with as many matches as the limits allow and are safe.
 * Each failed check vetoes at least one more match, so the loop ends.
 */
SjTrial
sj_plan_variant(SjRequest *request, SjLimits *limits)
{
	List *written_functions = sj_called_functions(request->statement);

	for (;;)
	{
		SjVariant *variant = sj_make_variant(request->written.variant, limits);
		SjTrial trial = request->written;
		List *functions;

		CHECK_FOR_INTERRUPTS();
		trial.variant = variant;
		if (variant->matches == NIL)
			return trial;

		/* Ask before the planner scribbles on the query. */
		functions = sj_called_functions(variant->query);
		if (!sj_keeps_function_privileges(written_functions, functions))
		{
			limits->all.verdict = SJ_REFUSE_FUNCTION_PRIVILEGE;
			continue;
		}

		trial = plan_changed(request, variant);
		sj_depend_on_privileges(trial.stmt, request->written.stmt,
								written_functions, functions);
		if (passes_checks(request, &trial, limits))
			return trial;
	}
}
