/*
 * trial.c
 *		Planning one variant of a statement.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/privileges.h"
#include "common/subtransaction.h"
#include "planner/compare.h"
#include "planner/cursor.h"
#include "planner/filtered_ctes.h"
#include "planner/neighbours.h"
#include "planner/trial.h"
#include "plantree/walk.h"
#include "rewrite/cte_copies.h"
#include "rewrite/exists_as_in.h"
#include "verify/query.h"

/* Under force, no budget limits the search for an unsafe match. */
#define MOST_FORCED_RETRIES 4

/* pg_stat_statements counts a plan for each call with an id. */
static Query *
anonymous(Query *query)
{
	if (!sj_hints_go_by_query_id())
		query->queryId = 0;
	return query;
}

/* The planner scribbles on the query. */
static SjTrial
call_planner(const SjRequest *request, Query *query, SjVariant *variant,
			 bool hands_off)
{
	SjTrial trial = {variant};

	sj_context->planning = (SjPlanning){.hands_off = hands_off};
	if (variant != NULL)
	{
		sj_verify_query(query);
		sj_context->planning.recheck_using = variant->needs.recheck_using;
	}

	trial.stmt = request->next(query, request->query_string,
							   request->cursor_options, request->params);
	trial.checked.stmt = trial.stmt;
	trial.planning = sj_context->planning;
	trial.decisions = sj_take_decisions(&trial.tally);
	return trial;
}

static SjTrial
call_and_charge(SjRequest *request, Query *query, SjVariant *variant)
{
	SjTrial trial;

	sj_begin_planning(&request->budget, request->query_string);
	trial = call_planner(request, query, variant, false);
	sj_charge_planning(&request->budget, trial.planning.steps);
	return trial;
}

static SjVerdict
check_against_stock(SjRequest *request, SjTrial *trial, bool is_rewritten)
{
	return sj_check_plan(&trial->checked, &request->stock.checked,
						 (SjCheckOptions){is_rewritten, request->may_be_stopped,
										  sj_context->is_cursor});
}

/* Give stock's plan the log of our unsafe one, with each success revised. */
static void
inherit_refusal(SjTrial *heir, const SjTrial *unsafe, SjVerdict verdict)
{
	ListCell *lc;

	heir->decisions = unsafe->decisions;
	for (int i = 0; i < SJ_NUM_FEATURES; i++)
		heir->tally.refusals[i] = unsafe->tally.applied & SJ_FEATURE_BIT(i)
									  ? verdict
									  : unsafe->tally.refusals[i];
	foreach (lc, heir->decisions)
	{
		SjDecision *decision = lfirst(lc);

		if (decision->verdict == SJ_ACCEPT)
			sj_revise(decision, verdict, "%s, but %s", decision->detail,
					  sj_reason(verdict)->obstacle);
	}
}

/*
 * Plan the statement without a rewrite.  The planner scribbles on its Query, so
 * only if the statement is kept, by planning a copy, can it be planned again.
 * Without that our join is not offered either: it can change the order of the
 * other joins, so the check may need stock's plan.
 */
void
sj_plan_as_written(SjRequest *request, bool keep_statement)
{
	SjTrial *written = &request->written;
	SjTrial *stock = &request->stock;
	SjVerdict verdict;

	*written =
		keep_statement
			? call_and_charge(request, copyObject(request->statement), NULL)
			: call_planner(request, request->statement, NULL, true);
	if (!written->planning.steered ||
		!(written->planning.trusts_key || sj_plan_is_risky(&written->checked)))
	{
		*stock = *written;
		return;
	}

	*stock = call_planner(request, anonymous(copyObject(request->statement)),
						  NULL, true);
	stock->stmt->queryId = written->stmt->queryId;
	verdict = check_against_stock(request, written, false);
	if (verdict != SJ_ACCEPT)
	{
		inherit_refusal(stock, written, verdict);
		*written = *stock;
	}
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

/*
 * An EXISTS that ends up as a hashed SubPlan is still priced as if it ran for
 * each row.  Written as IN it gets its true cost, so try that spelling too.
 */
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

	anonymous(variant->query);
	if (ctes == NIL)
		return plan_tests(request, variant);

	copied =
		call_and_charge(request, sj_copy_ctes(variant->query, ctes), variant);
	if (sj_copies_are_filtered(copied.stmt, ctes))
		return copied;

	shared = call_and_charge(request, variant->query, variant);
	return sj_beats(request, &copied, &shared) ? copied : shared;
}

/* Veto a rewrite's matches: those that need our join's recheck, or else all. */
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

typedef struct Attempt
{
	SjRequest *request;
	SjLimits *limits;
	SjTrial trial;
	bool limits_narrowed;
	SjVerdict danger; /* in the plan as a whole, so no match is to blame */
} Attempt;

static void
try_variant(void *state)
{
	Attempt *attempt = state;
	SjRequest *request = attempt->request;
	SjVariant *variant =
		sj_make_variant(request->written.variant, attempt->limits);
	List *written_functions;
	List *functions;

	attempt->trial = request->written;
	attempt->trial.variant = variant;
	if (variant->matches == NIL)
		return;

	/* Ask before the planner scribbles on the query. */
	written_functions = sj_called_functions(request->statement);
	functions = sj_called_functions(variant->query);
	if (!sj_keeps_function_privileges(written_functions, functions))
	{
		attempt->danger = SJ_REFUSE_FUNCTION_PRIVILEGE;
		return;
	}

	attempt->trial = plan_changed(request, variant);
	sj_depend_on_privileges(attempt->trial.stmt, request->written.stmt,
							written_functions, functions);
	attempt->limits_narrowed =
		!passes_checks(request, &attempt->trial, attempt->limits);
	if (!attempt->limits_narrowed)
		attempt->danger = check_against_stock(request, &attempt->trial, true);
}

/*
 * Planning a variant can fail where stock's planning does not.  Given "$1 <> 0
 * AND k NOT IN (SELECT 10 / $1 ...)", the planner may find the first condition
 * false and drop the second unseen.  Once a rewrite has put the two in
 * different clauses, it computes 10 / 0.  Hence the subtransaction.
 *
 * Each round vetoes at least one more match, so the loop ends.
 */
static Attempt
attempt_within(SjRequest *request, SjLimits *limits)
{
	Attempt attempt;

	do
	{
		SjTally discarded;

		CHECK_FOR_INTERRUPTS();
		attempt = (Attempt){request, limits};
		if (limits->all.verdict != SJ_ACCEPT)
			try_variant(&attempt);
		else if (!sj_succeeds(try_variant, &attempt))
		{
			sj_take_decisions(&discarded);
			attempt.danger = SJ_REFUSE_PLANNING_ERROR;
			break;
		}
	} while (attempt.limits_narrowed);
	return attempt;
}

/*
 * Plan the statement with as many matches as the limits allow.  If that is not
 * safe, leave out one match, or else all of them.
 */
SjTrial
sj_plan_variant(SjRequest *request, SjLimits *limits)
{
	Attempt all = attempt_within(request, limits);
	List *matches = all.trial.variant ? all.trial.variant->matches : NIL;
	ListCell *lc;

	if (all.danger == SJ_ACCEPT)
		return all.trial;

	foreach (lc, list_length(matches) > 1 ? matches : NIL)
	{
		SjMatchId *id = lfirst(lc);
		SjLimits fewer = *limits;
		Attempt without;

		if (sj_is_forced(id->rewrite)
				? foreach_current_index(lc) == MOST_FORCED_RETRIES
				: !sj_can_afford_planning(&request->budget,
										  request->written.stmt,
										  request->cursor_options))
			break;
		id->veto = (SjVeto){all.danger};
		fewer.vetoed = lappend(list_copy(limits->vetoed), id);
		without = attempt_within(request, &fewer);
		if (without.danger == SJ_ACCEPT &&
			without.trial.variant->matches != NIL)
		{
			*limits = fewer;
			return without.trial;
		}
	}

	limits->all.verdict = all.danger;
	return attempt_within(request, limits).trial;
}
