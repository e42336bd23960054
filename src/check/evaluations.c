/*
 * evaluations.c
 *		Works out for which rows each site is evaluated, from the top down.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "check/evaluations.h"
#include "check/describe.h"
#include "nodes/join.h"
#include "plantree/node_traits.h"
#include "plantree/walk.h"

/*
 * A Sort that is begun is finished, so it clears the stops.  But a stop may
 * come before it is begun, so they stay as facts.
 */
static void
may_never_begin(SjDemand *demand)
{
	demand->facts = sj_unite_facts(demand->facts, demand->stops);
	demand->leads_to_result &= demand->stops == NULL;
}

/* If one qual is tested twice, a set cannot show which test is still ahead. */
static void
add_ahead(SjDemand *demand, Bitmapset *quals)
{
	demand->leads_to_result &= !bms_overlap(demand->ahead, quals);
	demand->ahead = sj_unite_facts(demand->ahead, quals);
}

/* Is the input begun exactly when the join's outer side has a row? */
static bool
waits_for_outer_row(const Plan *join, int input, const SjDemand *demand)
{
	if (input == 0)
		return false;
	return sj_is_join_plan(join) || IsA(join, NestLoop) ||
		   (IsA(join, HashJoin) && !join->parallel_aware &&
			demand->rescans == 0 &&
			sj_reads_outer_row_first((const Join *) join));
}

/* Add what the join's other side must be like for the input to be read. */
static void
enter_join(SjFingerprints *numbering, const SjCheckNode *join, int input,
		   SjInputTraits traits, SjDemand *demand)
{
	const SjCheckNode *other = list_nth(join->inputs, 1 - input);

	demand->leads_to_result = false;
	if (waits_for_outer_row(join->plan, input, demand))
	{
		demand->facts = sj_unite_facts(demand->facts, other->facts);
		if (sj_is_join_plan(join->plan) &&
			(sj_plan_flags((CustomScan *) join->plan) & SJ_FLAG_BUILD_LEFT))
			demand->facts = sj_unite_facts(demand->facts, other->key_facts);
	}
	else if (traits & (SJ_INPUT_SKIPPED_IF_EMPTY | SJ_INPUT_STOPPED_IF_EMPTY))
	{
		SjFingerprint kind = sj_mix(sj_mix(nodeTag(join->plan), traits), input);
		Bitmapset *needed = sj_unite_facts(other->facts, other->key_facts);

		/* Which row it reads before it stops depends on the input's order. */
		if (traits & SJ_INPUT_STOPPED_IF_EMPTY)
			kind = sj_mix(
				kind, ((SjCheckNode *) list_nth(join->inputs, input))->shape);
		sj_add_fact(numbering, &demand->skipping_joins,
					sj_mix_facts(kind, needed));
		demand->other_side_facts =
			sj_unite_facts(demand->other_side_facts, needed);
	}
}

static SjDemand
input_demand(SjFingerprints *numbering, const SjCheckNode *node, int input,
			 SjDemand demand)
{
	const Plan *plan = node->plan;
	SjInputTraits traits = sj_input_traits(
		plan, ((SjCheckNode *) list_nth(node->inputs, input))->plan,
		demand.rescans == 0);

	if ((input > 0 && !IsA(plan, HashJoin)) ||
		(IsA(plan, Append) && plan->parallel_aware))
		may_never_begin(&demand);
	if (sj_is_core_join(plan) || sj_is_join_plan(plan))
		enter_join(numbering, node, input, traits, &demand);
	else if (IsA(plan, SetOp))
		demand.leads_to_result = false;

	/* Limit and Result skip by an expression; Memoize skips only rescans. */
	if (IsA(plan, Limit) || IsA(plan, Result))
		traits &= ~SJ_INPUT_SKIPPED;
	if (IsA(plan, Limit) || (IsA(plan, Result) && node->quals != NULL))
		sj_add_fact(numbering, &demand.facts, node->operation);
	if ((traits & SJ_INPUT_SKIPPED && !IsA(plan, Memoize)) ||
		(traits & SJ_INPUT_SKIPPED_IF_EMPTY && IsA(plan, SetOp)))
	{
		sj_add_fact(numbering, &demand.facts, node->shape);
		demand.leads_to_result = false;
	}

	if (traits & SJ_INPUT_ALL_FIRST)
		demand.stops = NULL;
	else if (traits & SJ_INPUT_STOPPED)
		sj_add_fact(numbering, &demand.stops, node->shape);
	if (traits & (SJ_INPUT_RESCANNED | SJ_INPUT_MARKED))
		demand.rescans = sj_mix(demand.rescans, node->shape);
	add_ahead(&demand, node->quals);
	return demand;
}

/*
 * How a subplan is run, given the rows for which its call is evaluated.  An
 * InitPlan or a hashed SubPlan runs for the first of them, which comes before
 * any stop.  But a join may have returned rows before it first tests a pair.
 */
static SjDemand
call_demand(SjFingerprints *numbering, const SjTerm *term,
			const SjEvaluation *at)
{
	const SubPlan *call = term->call;
	bool runs_once =
		call->parParam == NIL && (call->setParam != NIL || call->useHashTable);
	SjDemand demand = at->demand;

	if (call->subLinkType == CTE_SUBLINK)
		return demand;

	if (!runs_once || list_length(at->node->inputs) > 1 || demand.rescans != 0)
		may_never_begin(&demand);
	demand.stops = NULL;
	sj_add_fact(numbering, &demand.ahead, term->loose);
	if (at->site->in_its_order != 0)
		sj_add_fact(numbering, &demand.facts, at->site->in_its_order);
	if (!runs_once)
		demand.rescans = sj_mix(demand.rescans, term->exact);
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

/*
 * Append an SjEvaluation for each site of a node and its inputs, not subplans.
 */
static List *
find_evaluations(SjFingerprints *numbering, const SjCheckNode *node,
				 SjDemand demand, List *evaluations)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	demand.is_merged |= merges_duplicates(node->plan);

	/* A plain aggregate has one row, so nothing can end it early. */
	if (IsA(node->plan, Agg) &&
		((Agg *) node->plan)->aggstrategy == AGG_PLAIN &&
		((Agg *) node->plan)->groupingSets == NIL)
		demand.stops = NULL;

	foreach (lc, node->sites)
	{
		const SjSite *site = lfirst(lc);
		SjEvaluation *evaluation = palloc(sizeof(SjEvaluation));

		*evaluation = (SjEvaluation){site, node, demand};
		evaluation->demand.facts = sj_unite_facts(demand.facts, site->facts);
		add_ahead(&evaluation->demand, site->ahead);
		evaluations = lappend(evaluations, evaluation);
	}
	foreach (lc, node->inputs)
	{
		if (((SjCheckNode *) lfirst(lc))->is_risky)
			evaluations = find_evaluations(
				numbering, lfirst(lc),
				input_demand(numbering, node, foreach_current_index(lc),
							 demand),
				evaluations);
	}
	return evaluations;
}

List *
sj_evaluations_in_call(SjFingerprints *numbering, const SjTerm *term,
					   const SjEvaluation *at)
{
	return find_evaluations(numbering, term->callee,
							call_demand(numbering, term, at), NIL);
}

List *
sj_evaluations_of(SjFingerprints *numbering, const PlannedStmt *stmt,
				  bool may_be_stopped, List **startup_values)
{
	List *evaluations = NIL;
	ListCell *lc;

	foreach (lc, sj_describe_plan(stmt, numbering, startup_values))
	{
		const SjCheckNode *top = lfirst(lc);
		SjDemand demand = {.leads_to_result = true};

		if (may_be_stopped && top->plan == stmt->planTree &&
			!IsA(top->plan, ModifyTable))
			sj_add_fact(numbering, &demand.stops, top->shape);
		evaluations = find_evaluations(numbering, top, demand, evaluations);
	}
	return evaluations;
}
