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
 * Each expression of our plan that can fail must meet only rows that it surely
 * meets in stock's.  There are two ways to show that:
 *
 *	From below.  Our rows have each fact that stock's have, and perhaps more.
 *	Whatever may keep a row from the expression, such as an empty hash table or
 *	a LIMIT above it, counts as a fact too.
 *
 *	From above.  No join lies between the expression and the result, in either
 *	plan, and stock runs it to the end.  Each condition that our rows have yet
 *	to pass, stock's have too.  Both plans give one result, so stock needs each
 *	value that we compute.
 *
 * A side effect must also happen as often, so for it both sets must be equal.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "check/check.h"
#include "check/collations.h"
#include "check/meetings.h"
#include "check/operators.h"
#include "check/steps.h"
#include "common/compat.h"
#include "nodes/join.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/keeping.h"
#include "plantree/walk.h"

typedef struct Known
{
	SjPrint print;
	List *meetings;
} Known;

typedef struct Check
{
	SjNumbering *numbering;
	HTAB *known; /* stock's SjMeetings, by the exact and the loose print */
	SjChecking how;
} Check;

/* ---- Expressions that can fail ---- */

static List **
known_meetings(const Check *check, SjPrint print)
{
	bool found;
	Known *known = hash_search(check->known, &print, HASH_ENTER, &found);

	if (!found)
		known->meetings = NIL;
	return &known->meetings;
}

static void learn_all(const Check *check, List *meetings);

/* Note what stock surely evaluates when it evaluates the term. */
static void
learn(const Check *check, const SjTerm *term, SjMeeting *at)
{
	List **by_exact;
	List **by_loose;

	check_stack_depth();
	if (!term->is_risky)
		return;

	by_exact = known_meetings(check, term->exact);
	*by_exact = lappend(*by_exact, at);
	by_loose = known_meetings(check, sj_mix(0, term->loose));
	*by_loose = lappend(*by_loose, at);

	for (int i = 0; i < term->sure_args; i++)
		learn(check, list_nth(term->args, i), at);
	if (term->is_first_call)
		learn_all(check, sj_meetings_in_call(check->numbering, term, at));
}

static void
learn_all(const Check *check, List *meetings)
{
	ListCell *lc;

	foreach (lc, meetings)
		learn(check, ((SjMeeting *) lfirst(lc))->site->term, lfirst(lc));
}

static bool
covers_from_below(const SjMeeting *stock, const SjMeeting *ours)
{
	return bms_is_subset(stock->demand.facts, ours->demand.facts) &&
		   bms_is_subset(stock->demand.stops, ours->demand.stops) &&
		   (bms_is_subset(stock->demand.guards, ours->demand.guards) ||
			bms_is_subset(stock->demand.guarding_facts, ours->demand.facts)) &&
		   (stock->site->in_its_order == 0 ||
			stock->site->in_its_order == ours->site->in_its_order ||
			stock->site->in_any_order == ours->site->in_its_order);
}

static bool
covers_from_above(const SjMeeting *stock, const SjMeeting *ours)
{
	return stock->demand.leads_to_result && ours->demand.leads_to_result &&
		   stock->demand.stops == NULL &&
		   bms_is_subset(ours->demand.later, stock->demand.later);
}

static bool
is_known(const Check *check, SjPrint print, const SjMeeting *ours,
		 bool (*covers)(const SjMeeting *stock, const SjMeeting *ours))
{
	ListCell *lc;

	foreach (lc, *known_meetings(check, print))
	{
		CHECK_FOR_INTERRUPTS();
		if (covers(lfirst(lc), ours))
			return true;
	}
	return false;
}

static bool all_are_safe(const Check *check, List *meetings);

/* What does not match as a whole may match part by part. */
static bool
is_safe(const Check *check, const SjTerm *term, const SjMeeting *at)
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
						 sj_meetings_in_call(check->numbering, term, at)));
}

static bool
all_are_safe(const Check *check, List *meetings)
{
	ListCell *lc;

	foreach (lc, meetings)
		if (!is_safe(check, ((SjMeeting *) lfirst(lc))->site->term, lfirst(lc)))
			return false;
	return true;
}

/* ---- Side effects ---- */

/*
 * For two meetings of one term.  A rewrite may drop the duplicates that
 * something above it would merge.
 */
static bool
runs_as_often(const Check *check, const SjMeeting *a, const SjMeeting *b)
{
	if (covers_from_above(a, b) && covers_from_above(b, a) &&
		a->site->in_its_order == 0 && b->site->in_its_order == 0 &&
		!(check->how.is_rewritten &&
		  (a->demand.is_merged || b->demand.is_merged)))
		return true;
	return a->step->shape == b->step->shape &&
		   a->demand.reruns == b->demand.reruns && covers_from_below(a, b) &&
		   covers_from_below(b, a);
}

static HTAB *
new_table(void)
{
	HASHCTL layout = {.keysize = sizeof(SjPrint),
					  .entrysize = sizeof(Known),
					  .hcxt = CurrentMemoryContext};

	return hash_create("pg_semijoin meetings", 32, &layout,
					   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static List **
like_meetings(const Check *check, const SjMeeting *meeting)
{
	return known_meetings(check, meeting->site->term->exact);
}

static bool
has_each_effect(Check check, List *meetings, List *others)
{
	ListCell *lc;

	check.known = new_table();
	foreach (lc, others)
	{
		List **like = like_meetings(&check, lfirst(lc));

		*like = lappend(*like, lfirst(lc));
	}
	foreach (lc, meetings)
	{
		const SjMeeting *meeting = lfirst(lc);
		List *like = *like_meetings(&check, meeting);
		bool found = !meeting->site->has_effects;

		for (int i = 0; i < list_length(like) && !found; i++)
			found = runs_as_often(&check, meeting, list_nth(like, i));
		if (!found)
			return false;
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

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

/* Anywhere but in the output of a row that goes straight to the result? */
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

/* Then it matters at which moment a call is made, and a plan decides that. */
static bool
reads_changing_settings(const PlannedStmt *stmt, SjChecking how)
{
	return (how.is_cursor || sj_stable_calls_may_change(stmt)) &&
		   (has_early_stable_call(stmt, list_make1(stmt->planTree), true) ||
			has_early_stable_call(stmt, stmt->subplans, false));
}

/* ---- Outer values in a window's run condition ---- */

static bool
reads_unlisted_param(Node *node, Bitmapset *listed)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXEC &&
			   !bms_is_member(((Param *) node)->paramid, listed);
	return expression_tree_walker(node, reads_unlisted_param, listed);
}

/*
 * Unless it is in extParam, no node above hears that the value has changed.
 * Each hash table or sort above goes stale, so the answer depends on the plan.
 */
static bool
changes_unannounced(Plan *plan)
{
	return sj_has_run_condition(plan) &&
		   reads_unlisted_param((Node *) sj_run_condition((WindowAgg *) plan),
								plan->extParam);
}

static bool
may_go_stale(const PlannedStmt *stmt)
{
	return stmt->paramExecTypes != NIL &&
		   sj_count_plan_nodes(stmt, changes_unannounced) > 0;
}

/* ---- The whole plan ---- */

/* The description of a plan takes more memory than the plan. */
static MemoryContext
enter_scratch_memory(void)
{
	return MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "pg_semijoin check", ALLOCSET_DEFAULT_SIZES));
}

bool
sj_plan_is_risky(const PlannedStmt *stmt)
{
	bool is_risky = may_go_stale(stmt) || sj_has_unfit_collation(stmt) ||
					!sj_rely_on_public_operators(stmt) ||
					calls_stable(stmt, stmt->planTree, NIL);
	MemoryContext outer = enter_scratch_memory();
	ListCell *lc;

	foreach (lc, is_risky ? NIL : sj_steps_of(stmt, NULL, NULL))
		is_risky |= ((SjStep *) lfirst(lc))->is_risky;
	MemoryContextDelete(MemoryContextSwitchTo(outer));
	return is_risky;
}

static SjVerdict
compare_plans(const PlannedStmt *ours, const PlannedStmt *stock, SjChecking how,
			  List **values_to_try)
{
	Check check = {sj_new_numbering(), NULL, how};
	bool may_try = !how.is_cursor && !sj_stable_calls_may_change(stock);
	List *unused = NIL;
	List *in_ours = sj_meetings_of(check.numbering, ours, how.may_be_stopped,
								   may_try ? values_to_try : NULL);
	List *in_stock;

	if (in_ours == NIL && !sj_statement_has_effects(stock))
		return SJ_ACCEPT;

	in_stock = sj_meetings_of(check.numbering, stock, how.may_be_stopped,
							  may_try ? &unused : NULL);
	if ((sj_statement_has_effects(ours) &&
		 !has_each_effect(check, in_ours, in_stock)) ||
		(sj_statement_has_effects(stock) &&
		 !has_each_effect(check, in_stock, in_ours)))
		return SJ_REFUSE_VOLATILE;

	check.known = new_table();
	learn_all(&check, in_stock);
	return all_are_safe(&check, in_ours) &&
				   !sj_has_too_many_facts(check.numbering)
			   ? SJ_ACCEPT
			   : SJ_REFUSE_MAY_RAISE_ERROR;
}

SjVerdict
sj_check_plan(const PlannedStmt *ours, const PlannedStmt *stock, SjChecking how,
			  List **values_to_try)
{
	List *values = NIL;
	MemoryContext outer;
	MemoryContext scratch;
	SjVerdict verdict;

	*values_to_try = NIL;
	if (may_go_stale(ours) || may_go_stale(stock))
		return SJ_REFUSE_UNREPEATABLE_INPUT;
	if (sj_has_unfit_collation(ours) || sj_has_unfit_collation(stock))
		return SJ_REFUSE_UNFIT_COLLATION;
	if (!sj_rely_on_public_operators(ours))
		return SJ_REFUSE_FUNCTION_PRIVILEGE;
	if (reads_changing_settings(ours, how) ||
		reads_changing_settings(stock, how))
		return SJ_REFUSE_VOLATILE;

	outer = enter_scratch_memory();
	verdict = compare_plans(ours, stock, how, &values);
	scratch = MemoryContextSwitchTo(outer);
	*values_to_try = copyObject(values);
	MemoryContextDelete(scratch);
	return verdict;
}
