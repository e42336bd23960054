/*
 * meetings.c
 *		Which rows meet each site, given how the nodes above it run.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "check/meetings.h"
#include "check/steps.h"
#include "nodes/join.h"
#include "plantree/node_traits.h"
#include "plantree/walk.h"

/* A Sort is finished once it is begun, but a stop can keep it from that. */
static void
may_never_begin(SjDemand *demand)
{
	demand->facts = sj_unite_facts(demand->facts, demand->stops);
	demand->leads_to_result &= demand->stops == NULL;
}

/* A set could not show that only one of two like conditions has been passed. */
static void
add_later(SjDemand *demand, Bitmapset *conditions)
{
	demand->leads_to_result &= !bms_overlap(demand->later, conditions);
	demand->later = sj_unite_facts(demand->later, conditions);
}

/* Is the input begun exactly when the join's outer side has a row? */
static bool
waits_for_outer_row(const Plan *join, int input, const SjDemand *demand)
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
enter_join(SjNumbering *numbering, const SjStep *join, int input,
		   SjInputTraits traits, SjDemand *demand)
{
	const SjStep *other = list_nth(join->inputs, 1 - input);

	demand->leads_to_result = false;
	if (waits_for_outer_row(join->plan, input, demand))
	{
		demand->facts = sj_unite_facts(demand->facts, other->facts);
		if (sj_is_join_plan(join->plan) &&
			(sj_plan_flags((CustomScan *) join->plan) & SJ_FLAG_BUILD_LEFT))
			demand->facts = sj_unite_facts(demand->facts, other->usable);
	}
	else if (traits & (SJ_INPUT_SKIPPED_IF_EMPTY | SJ_INPUT_STOPPED_IF_EMPTY))
	{
		SjPrint kind = sj_mix(sj_mix(nodeTag(join->plan), traits), input);
		Bitmapset *needed = sj_unite_facts(other->facts, other->usable);

		/* The row that it reads before it stops goes by the input's order. */
		if (traits & SJ_INPUT_STOPPED_IF_EMPTY)
			kind =
				sj_mix(kind, ((SjStep *) list_nth(join->inputs, input))->shape);
		sj_add_fact(numbering, &demand->guards, sj_mix_facts(kind, needed));
		demand->guarding_facts = sj_unite_facts(demand->guarding_facts, needed);
	}
}

static SjDemand
input_demand(SjNumbering *numbering, const SjStep *step, int input,
			 SjDemand demand)
{
	const Plan *plan = step->plan;
	SjInputTraits traits =
		sj_input_traits(plan, ((SjStep *) list_nth(step->inputs, input))->plan,
						demand.reruns == 0);

	if ((input > 0 && !IsA(plan, HashJoin)) ||
		(IsA(plan, Append) && plan->parallel_aware))
		may_never_begin(&demand);
	if (sj_is_core_join(plan) || sj_is_join_plan(plan))
		enter_join(numbering, step, input, traits, &demand);
	else if (IsA(plan, SetOp))
		demand.leads_to_result = false;

	/* These skip their input by an expression; Memoize only its reruns. */
	if (IsA(plan, Limit) || IsA(plan, Result))
		traits &= ~SJ_INPUT_SKIPPED;
	if (IsA(plan, Limit) || (IsA(plan, Result) && step->conditions != NULL))
		sj_add_fact(numbering, &demand.facts, step->source);
	if ((traits & SJ_INPUT_SKIPPED && !IsA(plan, Memoize)) ||
		(traits & SJ_INPUT_SKIPPED_IF_EMPTY && IsA(plan, SetOp)))
	{
		sj_add_fact(numbering, &demand.facts, step->shape);
		demand.leads_to_result = false;
	}

	if (traits & SJ_INPUT_ALL_FIRST)
		demand.stops = NULL;
	else if (traits & SJ_INPUT_STOPPED)
		sj_add_fact(numbering, &demand.stops, step->shape);
	if (traits & (SJ_INPUT_RESCANNED | SJ_INPUT_MARKED))
		demand.reruns = sj_mix(demand.reruns, step->shape);
	add_later(&demand, step->conditions);
	return demand;
}

/*
 * How a subplan is run, given the rows that its call meets.  If it runs once,
 * that is for the first of them, which comes before any stop.  A join may have
 * returned rows before it tests a pair, though.
 */
static SjDemand
call_demand(SjNumbering *numbering, const SjTerm *term, const SjMeeting *at)
{
	const SubPlan *call = term->call;
	bool runs_once =
		call->parParam == NIL && (call->setParam != NIL || call->useHashTable);
	SjDemand demand = at->demand;

	if (call->subLinkType == CTE_SUBLINK)
		return demand;

	if (!runs_once || list_length(at->step->inputs) > 1 || demand.reruns != 0)
		may_never_begin(&demand);
	demand.stops = NULL;
	sj_add_fact(numbering, &demand.later, term->loose);
	if (at->site->in_its_order != 0)
		sj_add_fact(numbering, &demand.facts, at->site->in_its_order);
	if (!runs_once)
		demand.reruns = sj_mix(demand.reruns, term->exact);
	if (!call->useHashTable &&
		(call->subLinkType == EXISTS_SUBLINK ||
		 call->subLinkType == ANY_SUBLINK || call->subLinkType == ALL_SUBLINK))
		sj_add_fact(numbering, &demand.stops, term->exact);
	return demand;
}

static bool
merges_duplicates(const Plan *plan)
{
	return IsA(plan, Agg) || IsA(plan, Group) || IsA(plan, Unique) ||
		   (IsA(plan, ModifyTable) &&
			((const ModifyTable *) plan)->operation != CMD_INSERT);
}

/* Append a SjMeeting for each site of a node and its inputs, not subplans. */
static List *
find_meetings(SjNumbering *numbering, const SjStep *step, SjDemand demand,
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
		SjMeeting *meeting = palloc(sizeof(SjMeeting));

		*meeting = (SjMeeting){site, step, demand};
		meeting->demand.facts = sj_unite_facts(demand.facts, site->facts);
		add_later(&meeting->demand, site->later);
		meetings = lappend(meetings, meeting);
	}
	foreach (lc, step->inputs)
	{
		if (((SjStep *) lfirst(lc))->is_risky)
			meetings =
				find_meetings(numbering, lfirst(lc),
							  input_demand(numbering, step,
										   foreach_current_index(lc), demand),
							  meetings);
	}
	return meetings;
}

List *
sj_meetings_in_call(SjNumbering *numbering, const SjTerm *term,
					const SjMeeting *at)
{
	return find_meetings(numbering, term->callee,
						 call_demand(numbering, term, at), NIL);
}

List *
sj_meetings_of(SjNumbering *numbering, const PlannedStmt *stmt,
			   bool may_be_stopped, List **fixed_values)
{
	List *meetings = NIL;
	ListCell *lc;

	foreach (lc, sj_steps_of(stmt, numbering, fixed_values))
	{
		const SjStep *top = lfirst(lc);
		SjDemand demand = {.leads_to_result = true};

		if (may_be_stopped && top->plan == stmt->planTree &&
			!IsA(top->plan, ModifyTable))
			sj_add_fact(numbering, &demand.stops, top->shape);
		meetings = find_meetings(numbering, top, demand, meetings);
	}
	return meetings;
}
