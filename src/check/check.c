/*
 * check.c
 *		Is a finished plan as safe to run as the one that stock makes?
 *
 *		WHERE code NOT IN (SELECT code FROM malformed) AND code::int > 5
 *
 * As written, NOT IN may keep the malformed codes from the cast.  As an anti
 * join it runs after the cast.  Only the finished plans show such things, since
 * the planner inlines functions, moves conditions and orders joins.
 *
 * Each expression of our plan that can fail may be evaluated only for rows for
 * which stock's plan surely evaluates it.  There are two ways to show that:
 *
 *	From below.  Our rows have each fact that stock's have, and perhaps more.
 *	Whatever may keep a row from the expression, such as an empty hash table or
 *	a LIMIT above it, counts as a fact too.
 *
 *	From above.  No join lies between the expression and the result, in either
 *	plan, and stock runs it to the end.  Each qual that our rows have yet to
 *	pass, stock's have too.  Both plans give one result, so stock needs each
 *	value that we compute.
 *
 * A side effect must also happen as often, so for it both sets must be equal.
 * README.md defines the words.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "check/check.h"
#include "check/collations.h"
#include "check/evaluations.h"
#include "check/operators.h"
#include "check/describe.h"
#include "common/compat.h"
#include "common/finder.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/keeping.h"
#include "plantree/walk.h"

typedef struct Check
{
	SjFingerprints *numbering;
	SjFingerprints *known; /* lists the other plan's SjEvaluations */
	SjCheckOptions how;
} Check;

/* ---- Expressions that can fail ---- */

static void
remember(const Check *check, SjFingerprint fingerprint,
		 SjEvaluation *evaluation)
{
	SjFingerprintEntry *entry = sj_entry_for(check->known, fingerprint);

	entry->list = lappend(entry->list, evaluation);
}

static void learn_all(const Check *check, List *evaluations);

/* Note what stock surely evaluates when it evaluates the term. */
static void
learn(const Check *check, const SjTerm *term, SjEvaluation *at)
{
	check_stack_depth();
	if (!term->is_risky)
		return;

	remember(check, term->exact, at);
	remember(check, sj_mix(0, term->loose), at);

	for (int i = 0; i < term->sure_args; i++)
		learn(check, list_nth(term->args, i), at);
	if (term->is_first_call)
		learn_all(check, sj_evaluations_in_call(check->numbering, term, at));
}

static void
learn_all(const Check *check, List *evaluations)
{
	ListCell *lc;

	foreach (lc, evaluations)
		learn(check, ((SjEvaluation *) lfirst(lc))->site->term, lfirst(lc));
}

static bool
covers_from_below(const SjEvaluation *stock, const SjEvaluation *ours)
{
	return bms_is_subset(stock->demand.facts, ours->demand.facts) &&
		   bms_is_subset(stock->demand.stops, ours->demand.stops) &&
		   (bms_is_subset(stock->demand.skipping_joins,
						  ours->demand.skipping_joins) ||
			bms_is_subset(stock->demand.other_side_facts,
						  ours->demand.facts)) &&
		   (stock->site->in_its_order == 0 ||
			stock->site->in_its_order == ours->site->in_its_order ||
			stock->site->in_any_order == ours->site->in_its_order);
}

static bool
covers_from_above(const SjEvaluation *stock, const SjEvaluation *ours)
{
	return stock->demand.leads_to_result && ours->demand.leads_to_result &&
		   stock->demand.stops == NULL &&
		   bms_is_subset(ours->demand.ahead, stock->demand.ahead);
}

static bool
is_known(const Check *check, SjFingerprint fingerprint,
		 const SjEvaluation *ours,
		 bool (*covers)(const SjEvaluation *stock, const SjEvaluation *ours))
{
	ListCell *lc;

	foreach (lc, sj_entry_for(check->known, fingerprint)->list)
	{
		CHECK_FOR_INTERRUPTS();
		if (covers(lfirst(lc), ours))
			return true;
	}
	return false;
}

static bool all_are_safe(const Check *check, List *evaluations);

/*
 * If stock has no exact match for the term, its own operation must match
 * loosely, and its arguments and its subplan must each be safe.
 */
static bool
is_safe(const Check *check, const SjTerm *term, const SjEvaluation *at)
{
	ListCell *lc;

	check_stack_depth();
	if (!term->is_risky ||
		is_known(check, term->exact, at, covers_from_below) ||
		is_known(check, term->exact, at, covers_from_above))
		return true;
	if (term->can_fail &&
		!is_known(check, sj_mix(0, term->loose), at, covers_from_above))
		return false;

	foreach (lc, term->args)
		if (!is_safe(check, lfirst(lc), at))
			return false;
	return term->callee == NULL || !term->callee->is_risky ||
		   (term->callee->callers == 1 &&
			all_are_safe(check,
						 sj_evaluations_in_call(check->numbering, term, at)));
}

static bool
all_are_safe(const Check *check, List *evaluations)
{
	ListCell *lc;

	foreach (lc, evaluations)
		if (!is_safe(check, ((SjEvaluation *) lfirst(lc))->site->term,
					 lfirst(lc)))
			return false;
	return true;
}

/* ---- Side effects ---- */

/*
 * For two evaluations of one term.  Below an Agg or a Unique, the same result
 * does not show the same number of rows: a rewrite may drop duplicates there.
 */
static bool
runs_as_often(const Check *check, const SjEvaluation *a, const SjEvaluation *b)
{
	if (covers_from_above(a, b) && covers_from_above(b, a) &&
		a->site->in_its_order == 0 && b->site->in_its_order == 0 &&
		!(check->how.is_rewritten &&
		  (a->demand.is_merged || b->demand.is_merged)))
		return true;
	return a->node->shape == b->node->shape &&
		   a->demand.rescans == b->demand.rescans && covers_from_below(a, b) &&
		   covers_from_below(b, a);
}

/*
 * Does each side effect among the evaluations have its equal among the others?
 */
static bool
has_each_effect(Check check, List *evaluations, List *others)
{
	ListCell *lc;

	check.known = sj_new_fingerprints();
	foreach (lc, others)
		remember(&check, ((SjEvaluation *) lfirst(lc))->site->term->exact,
				 lfirst(lc));
	foreach (lc, evaluations)
	{
		const SjEvaluation *evaluation = lfirst(lc);
		List *like =
			sj_entry_for(check.known, evaluation->site->term->exact)->list;
		bool found = !evaluation->site->has_effects;

		for (int i = 0; i < list_length(like) && !found; i++)
			found = runs_as_often(&check, evaluation, list_nth(like, i));
		if (!found)
			return false;
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

/* ---- Stable functions ---- */

static bool
calls_stable(const PlannedStmt *stmt, Plan *plan, List *exprs)
{
	return sj_judge_keeping(stmt, NULL, plan, (Node *) exprs).calls_stable;
}

/* Does it hand on each row of its inputs, as soon as it has fetched it? */
static bool
streams_rows(const Plan *plan)
{
	return IsA(plan, ModifyTable) || IsA(plan, Result) ||
		   IsA(plan, SubqueryScan) || IsA(plan, Limit) || IsA(plan, Append);
}

/*
 * Anywhere but in the target list for a row that goes straight to the result?
 */
static bool
has_early_stable_call(const PlannedStmt *stmt, List *plans, bool streams)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach (lc, plans)
	{
		Plan *plan = lfirst(lc);

		if (plan == NULL)
			continue;
		if (!streams ? calls_stable(stmt, plan, NIL)
					 : (!IsA(plan, ModifyTable) &&
						calls_stable(stmt, NULL, sj_input_expressions(plan))) ||
						   has_early_stable_call(stmt, sj_plan_children(plan),
												 streams_rows(plan)))
			return true;
	}
	return false;
}

/*
 * If a setting can change while the statement runs, a stable function's result
 * depends on when it is called, which differs from plan to plan.
 */
static bool
reads_changing_settings(const PlannedStmt *stmt, SjCheckOptions how)
{
	return (how.is_cursor || sj_stable_calls_may_change(stmt)) &&
		   (has_early_stable_call(stmt, list_make1(stmt->planTree), true) ||
			has_early_stable_call(stmt, stmt->subplans, false));
}

/* ---- Outer values in a window's run condition ---- */

static bool
is_unlisted_param(Node *node, SjFinder *finder)
{
	return IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC &&
		   !bms_is_member(((Param *) node)->paramid, finder->arg);
}

/*
 * Unless it is in extParam, no node above hears that the value has changed.
 * Each hash table or sort above goes stale, so the answer depends on the plan.
 */
static bool
changes_unannounced(Plan *plan)
{
	return sj_has_run_condition(plan) &&
		   sj_find_in_expr(sj_run_condition((WindowAgg *) plan),
						   is_unlisted_param, plan->extParam);
}

/* ---- The whole plan ---- */

/* Stock's plan is judged once, however many of ours it is compared with. */
static SjVerdict
judge_alone(SjCheckedPlan *plan, bool is_ours)
{
	const PlannedStmt *stmt = plan->stmt;

	if (plan->is_judged)
		return plan->verdict;

	if (stmt->paramExecTypes != NIL &&
		sj_count_plan_nodes(stmt, changes_unannounced) > 0)
		plan->verdict = SJ_REFUSE_UNREPEATABLE_INPUT;
	else if (sj_has_unfit_collation(stmt))
		plan->verdict = SJ_REFUSE_UNFIT_COLLATION;
	else if (is_ours && !sj_rely_on_public_operators(stmt))
		plan->verdict = SJ_REFUSE_FUNCTION_PRIVILEGE;
	plan->is_judged = true;
	return plan->verdict;
}

/* The description of a plan takes more memory than the plan. */
static MemoryContext
enter_scratch_memory(void)
{
	return MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "pg_semijoin check", ALLOCSET_DEFAULT_SIZES));
}

bool
sj_plan_is_risky(SjCheckedPlan *ours)
{
	const PlannedStmt *stmt = ours->stmt;
	bool is_risky = judge_alone(ours, true) != SJ_ACCEPT ||
					calls_stable(stmt, stmt->planTree, NIL);
	MemoryContext outer = enter_scratch_memory();
	ListCell *lc;

	foreach (lc, is_risky ? NIL : sj_describe_plan(stmt, NULL, NULL))
		is_risky |= ((SjCheckNode *) lfirst(lc))->is_risky;
	MemoryContextDelete(MemoryContextSwitchTo(outer));
	return is_risky;
}

static SjVerdict
compare_plans(const PlannedStmt *ours, const PlannedStmt *stock,
			  SjCheckOptions how, List **startup_values)
{
	Check check = {sj_new_fingerprints(), NULL, how};
	bool may_try = !how.is_cursor && !sj_stable_calls_may_change(stock);
	List *unused = NIL;
	List *in_ours = sj_evaluations_of(check.numbering, ours, how.may_be_stopped,
									  may_try ? startup_values : NULL);
	List *in_stock;

	if (in_ours == NIL && !sj_statement_has_effects(stock))
		return SJ_ACCEPT;

	in_stock = sj_evaluations_of(check.numbering, stock, how.may_be_stopped,
								 may_try ? &unused : NULL);
	if ((sj_statement_has_effects(ours) &&
		 !has_each_effect(check, in_ours, in_stock)) ||
		(sj_statement_has_effects(stock) &&
		 !has_each_effect(check, in_stock, in_ours)))
		return SJ_REFUSE_VOLATILE;

	check.known = sj_new_fingerprints();
	learn_all(&check, in_stock);
	return all_are_safe(&check, in_ours) &&
				   !sj_has_too_many_facts(check.numbering)
			   ? SJ_ACCEPT
			   : SJ_REFUSE_MAY_RAISE_ERROR;
}

SjVerdict
sj_check_plan(SjCheckedPlan *ours, SjCheckedPlan *stock, SjCheckOptions how)
{
	SjVerdict verdict = judge_alone(stock, false);
	List *values = NIL;
	MemoryContext outer;
	MemoryContext scratch;

	if (verdict == SJ_ACCEPT)
		verdict = judge_alone(ours, true);
	if (verdict != SJ_ACCEPT)
		return verdict;
	if (reads_changing_settings(ours->stmt, how) ||
		reads_changing_settings(stock->stmt, how))
		return SJ_REFUSE_VOLATILE;

	outer = enter_scratch_memory();
	verdict = compare_plans(ours->stmt, stock->stmt, how, &values);
	scratch = MemoryContextSwitchTo(outer);
	ours->startup_values = copyObject(values);
	MemoryContextDelete(scratch);
	return verdict;
}
