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
#include "utils/memutils.h"

#include "attach/node_traits.h"
#include "check/check.h"
#include "check/steps.h"
#include "plan_tree.h"
#include "spec/join.h"

/* How a node is run, or which rows a site meets. */
typedef struct Demand
{
	Bitmapset *facts;
	Bitmapset *stops; /* facts: the nodes that may end it before its last row */

	/*
	 * The joins that read it only if their other side has a usable row; and the
	 * facts of such rows.  Some of those joins fetch one row in any case.
	 */
	Bitmapset *guards;
	Bitmapset *guarding_facts;

	Bitmapset *later;	  /* conditions between it and the result */
	bool leads_to_result; /* and nothing else drops its rows */
	bool is_merged;		  /* something above may ignore duplicates */
	SjPrint reruns;		  /* the nodes that run it again; zero for none */
} Demand;

typedef struct Meeting
{
	const SjSite *site;
	const SjStep *step;
	Demand demand;
} Meeting;

typedef struct Known
{
	SjPrint print;
	List *meetings;
} Known;

typedef struct Check
{
	SjNumbering *numbering;
	HTAB *known; /* stock's Meetings, by the exact and the loose print */
	SjChecking how;
} Check;

static void
add_fact(const Check *check, Bitmapset **facts, SjPrint fact)
{
	*facts = sj_with_fact(check->numbering, *facts, fact);
}

/* A Sort is finished once it is begun, but a stop can keep it from that. */
static void
may_never_begin(Demand *demand)
{
	demand->facts = bms_union(demand->facts, demand->stops);
	demand->leads_to_result &= demand->stops == NULL;
}

/* Is the input begun exactly when the join's outer side has a row? */
static bool
waits_for_outer_row(const Plan *join, int input, const Demand *demand)
{
	if (input == 0)
		return false;
	return sj_is_join_plan(join) || IsA(join, NestLoop) ||
		   (IsA(join, HashJoin) && !join->parallel_aware &&
			demand->reruns == 0 &&
			sj_reads_outer_row_first((const Join *) join));
}

/* Add what the join's other side must be like for the input to be read. */
static void
enter_join(const Check *check, const SjStep *join, int input,
		   SjInputTraits traits, Demand *demand)
{
	const SjStep *other = list_nth(join->inputs, 1 - input);

	demand->leads_to_result = false;
	if (waits_for_outer_row(join->plan, input, demand))
	{
		demand->facts = bms_union(demand->facts, other->facts);
		if (sj_is_join_plan(join->plan) &&
			(sj_plan_flags((CustomScan *) join->plan) & SJ_FLAG_BUILD_LEFT))
			demand->facts = bms_union(demand->facts, other->usable);
	}
	else if (traits & (SJ_INPUT_SKIPPED_IF_EMPTY | SJ_INPUT_STOPPED_IF_EMPTY))
	{
		SjPrint kind = sj_mix(sj_mix(nodeTag(join->plan), traits), input);
		Bitmapset *needed = bms_union(other->facts, other->usable);

		add_fact(check, &demand->guards, sj_mix_facts(kind, needed));
		demand->guarding_facts = bms_union(demand->guarding_facts, needed);
	}
}

static Demand
input_demand(const Check *check, const SjStep *step, int input, Demand demand)
{
	const Plan *plan = step->plan;
	SjInputTraits traits =
		sj_input_traits(plan, ((SjStep *) list_nth(step->inputs, input))->plan,
						demand.reruns == 0);

	if ((input > 0 && !IsA(plan, HashJoin)) ||
		(IsA(plan, Append) && plan->parallel_aware))
		may_never_begin(&demand);
	if (sj_is_core_join(plan) || sj_is_join_plan(plan))
		enter_join(check, step, input, traits, &demand);
	else if (IsA(plan, SetOp))
		demand.leads_to_result = false;

	/* These skip their input by an expression; Memoize only its reruns. */
	if (IsA(plan, Limit) || IsA(plan, Result))
		traits &= ~SJ_INPUT_SKIPPED;
	if (IsA(plan, Limit) || (IsA(plan, Result) && step->conditions != NULL))
		add_fact(check, &demand.facts, step->source);
	if ((traits & SJ_INPUT_SKIPPED && !IsA(plan, Memoize)) ||
		(traits & SJ_INPUT_SKIPPED_IF_EMPTY && IsA(plan, SetOp)))
	{
		add_fact(check, &demand.facts, step->shape);
		demand.leads_to_result = false;
	}

	if (traits & SJ_INPUT_ALL_FIRST)
		demand.stops = NULL;
	else if (traits & SJ_INPUT_STOPPED)
		add_fact(check, &demand.stops, step->shape);
	if (traits & (SJ_INPUT_RESCANNED | SJ_INPUT_MARKED))
		demand.reruns = sj_mix(demand.reruns, step->shape);
	demand.later = bms_union(demand.later, step->conditions);
	return demand;
}

/*
 * How a subplan is run, given the rows that its call meets.  If it runs once,
 * that is for the first of them, which comes before any stop.  A join may have
 * returned rows before it tests a pair, though.
 */
static Demand
call_demand(const Check *check, const SjTerm *term, const Meeting *at)
{
	const SubPlan *call = term->call;
	bool runs_once =
		call->parParam == NIL && (call->setParam != NIL || call->useHashTable);
	Demand demand = at->demand;

	if (call->subLinkType == CTE_SUBLINK)
		return demand;

	if (!runs_once || list_length(at->step->inputs) > 1 || demand.reruns != 0)
		may_never_begin(&demand);
	demand.stops = NULL;
	add_fact(check, &demand.later, term->loose);
	if (at->site->in_its_order != 0)
		add_fact(check, &demand.facts, at->site->in_its_order);
	if (!runs_once)
		demand.reruns = sj_mix(demand.reruns, term->exact);
	if (!call->useHashTable &&
		(call->subLinkType == EXISTS_SUBLINK ||
		 call->subLinkType == ANY_SUBLINK || call->subLinkType == ALL_SUBLINK))
		add_fact(check, &demand.stops, term->exact);
	return demand;
}

static bool
merges_duplicates(const Plan *plan)
{
	return IsA(plan, Agg) || IsA(plan, Group) || IsA(plan, Unique) ||
		   (IsA(plan, ModifyTable) &&
			((const ModifyTable *) plan)->operation != CMD_INSERT);
}

/* Append a Meeting for each site of a node and its inputs, but not subplans. */
static List *
find_meetings(const Check *check, const SjStep *step, Demand demand,
			  List *meetings)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	demand.is_merged |= merges_duplicates(step->plan);

	/* To stop after its only row is no stop. */
	if (IsA(step->plan, Agg) &&
		((Agg *) step->plan)->aggstrategy == AGG_PLAIN &&
		((Agg *) step->plan)->groupingSets == NIL)
		demand.stops = NULL;

	foreach (lc, step->sites)
	{
		const SjSite *site = lfirst(lc);
		Meeting *meeting = palloc(sizeof(Meeting));

		*meeting = (Meeting){site, step, demand};
		meeting->demand.facts = bms_union(demand.facts, site->facts);
		meeting->demand.later = bms_union(demand.later, site->later);
		meetings = lappend(meetings, meeting);
	}
	foreach (lc, step->inputs)
	{
		if (((SjStep *) lfirst(lc))->is_risky)
			meetings = find_meetings(
				check, lfirst(lc),
				input_demand(check, step, foreach_current_index(lc), demand),
				meetings);
	}
	return meetings;
}

static List *
meetings_in_call(const Check *check, const SjTerm *term, const Meeting *at)
{
	return find_meetings(check, term->callee, call_demand(check, term, at),
						 NIL);
}

static List *
meetings_of(const Check *check, const PlannedStmt *stmt, List **fixed_values)
{
	List *meetings = NIL;
	ListCell *lc;

	foreach (lc, sj_steps_of(stmt, check->numbering, fixed_values))
	{
		const SjStep *top = lfirst(lc);
		Demand demand = {.leads_to_result = true};

		if (check->how.may_be_stopped && !IsA(top->plan, ModifyTable))
			add_fact(check, &demand.stops, top->shape);
		meetings = find_meetings(check, top, demand, meetings);
	}
	return meetings;
}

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
learn(const Check *check, const SjTerm *term, Meeting *at)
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
		learn_all(check, meetings_in_call(check, term, at));
}

static void
learn_all(const Check *check, List *meetings)
{
	ListCell *lc;

	foreach (lc, meetings)
		learn(check, ((Meeting *) lfirst(lc))->site->term, lfirst(lc));
}

static bool
covers_from_below(const Meeting *stock, const Meeting *ours)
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
covers_from_above(const Meeting *stock, const Meeting *ours)
{
	return stock->demand.leads_to_result && ours->demand.leads_to_result &&
		   stock->demand.stops == NULL &&
		   bms_is_subset(ours->demand.later, stock->demand.later);
}

static bool
is_known(const Check *check, SjPrint print, const Meeting *ours,
		 bool (*covers)(const Meeting *stock, const Meeting *ours))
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
is_safe(const Check *check, const SjTerm *term, const Meeting *at)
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
			all_are_safe(check, meetings_in_call(check, term, at)));
}

static bool
all_are_safe(const Check *check, List *meetings)
{
	ListCell *lc;

	foreach (lc, meetings)
		if (!is_safe(check, ((Meeting *) lfirst(lc))->site->term, lfirst(lc)))
			return false;
	return true;
}

/* ---- Side effects ---- */

/* A rewrite may drop the duplicates that something above it would merge. */
static bool
runs_as_often(const Check *check, const Meeting *a, const Meeting *b)
{
	if (a->site->term->exact != b->site->term->exact)
		return false;
	if (covers_from_above(a, b) && covers_from_above(b, a) &&
		a->site->in_its_order == 0 && b->site->in_its_order == 0 &&
		!(check->how.is_rewritten &&
		  (a->demand.is_merged || b->demand.is_merged)))
		return true;
	return a->step->shape == b->step->shape &&
		   a->demand.reruns == b->demand.reruns && covers_from_below(a, b) &&
		   covers_from_below(b, a);
}

static bool
has_each_effect(const Check *check, List *meetings, List *others)
{
	ListCell *lc;

	foreach (lc, meetings)
	{
		const Meeting *meeting = lfirst(lc);
		bool found = !meeting->site->has_effects;

		for (int i = 0; i < list_length(others) && !found; i++)
			found = runs_as_often(check, meeting, list_nth(others, i));
		if (!found)
			return false;
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

bool
sj_plan_is_risky(const PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, sj_steps_of(stmt, sj_new_numbering(), NULL))
		if (((SjStep *) lfirst(lc))->is_risky)
			return true;
	return false;
}

static bool
has_effects(const List *meetings)
{
	ListCell *lc;

	foreach (lc, meetings)
		if (((Meeting *) lfirst(lc))->site->has_effects)
			return true;
	return false;
}

SjVerdict
sj_check_plan(const PlannedStmt *ours, const PlannedStmt *stock, SjChecking how,
			  List **values_to_try)
{
	HASHCTL table = {.keysize = sizeof(SjPrint),
					 .entrysize = sizeof(Known),
					 .hcxt = CurrentMemoryContext};
	Check check = {sj_new_numbering(),
				   hash_create("pg_semijoin meetings", 32, &table,
							   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT),
				   how};
	List *unused = NIL;
	List *in_stock = meetings_of(&check, stock, how.is_cursor ? NULL : &unused);
	List *in_ours;

	/* A volatile function, or a command between FETCHes, can change a setting.
	 */
	*values_to_try = NIL;
	if (has_effects(in_stock) && unused != NIL)
		in_stock = meetings_of(&check, stock, NULL);
	in_ours = meetings_of(
		&check, ours,
		how.is_cursor || has_effects(in_stock) ? NULL : values_to_try);

	if (!has_each_effect(&check, in_ours, in_stock) ||
		!has_each_effect(&check, in_stock, in_ours))
		return SJ_REFUSE_VOLATILE;

	learn_all(&check, in_stock);
	return all_are_safe(&check, in_ours) ? SJ_ACCEPT
										 : SJ_REFUSE_MAY_RAISE_ERROR;
}
