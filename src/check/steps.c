/*
 * steps.c
 *		Describes each node of a finished plan, from the scans up.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "analyze/constants.h"
#include "check/joins.h"
#include "check/scans.h"
#include "check/steps.h"
#include "common/compat.h"
#include "nodes/join.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/node_traits.h"
#include "plantree/params.h"
#include "plantree/walk.h"

typedef struct Walk
{
	const PlannedStmt *stmt;
	SjNumbering *numbering;
	SjNumbering *scans;
	bool may_have_effects;
	List **fixed_values;
	SjTerm **params;
	SjStep *start;	   /* what is evaluated when the executor starts */
	SjStep **subplans; /* by plan_id, once they have been visited */
} Walk;

static SjStep *visit_plan(Walk *walk, Plan *plan);

static bool
returns_one_row_at_most(const Plan *plan)
{
	for (; IsA(plan, Result) || IsA(plan, Material); plan = outerPlan(plan))
		if (outerPlan(plan) == NULL)
			return true;
	if (IsA(plan, Limit))
		return sj_literal_limit(((const Limit *) plan)->limitCount) == 1 &&
			   ((const Limit *) plan)->limitOption != LIMIT_OPTION_WITH_TIES;
	return IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_PLAIN &&
		   ((const Agg *) plan)->groupingSets == NIL;
}

/* A second row is an error for a value; so are arrays that do not stack. */
static bool
call_can_fail(const SubPlan *call, const Plan *plan)
{
	switch (call->subLinkType)
	{
		case EXISTS_SUBLINK:
		case ANY_SUBLINK:
		case ALL_SUBLINK:
		case CTE_SUBLINK:
			return false;
		case ARRAY_SUBLINK:
			return type_is_array_domain(call->firstColType);
		default:
			return !returns_one_row_at_most(plan);
	}
}

static void
add_choice(SjVisit *visit, SjPrint choice)
{
	sj_add_fact(visit->numbering, &visit->step->choices, choice);
	visit->step->has_choices = true;
}

/* Partitions share a subplan, so it is visited once, for its first call. */
static void
link_call(SjNames *names, SjTerm *term, const SubPlan *call)
{
	SjVisit *visit = names->link_state;
	Walk *walk = visit->walk;
	SjStep **callee = &walk->subplans[call->plan_id];
	SjPrint kind = sj_mix(call->subLinkType, call->useHashTable);

	term->is_first_call = *callee == NULL;
	if (*callee == NULL)
		*callee = visit_plan(walk, sj_subplan_tree(walk->stmt, call->plan_id));
	(*callee)->callers++;

	term->has_call = true;
	term->call = call;
	term->callee = *callee;
	term->exact = sj_mix(sj_mix(term->exact, kind), (*callee)->shape);
	term->loose = sj_mix_facts(sj_mix(term->loose, kind), (*callee)->choices);
	term->can_fail = call_can_fail(call, (*callee)->plan);
	term->is_risky |= term->can_fail || (*callee)->is_risky;

	/* What the subplan picks decides the caller's rows or values. */
	visit->step->choices =
		sj_unite_facts(visit->step->choices, (*callee)->choices);
	visit->step->has_choices |= (*callee)->has_choices;

	/* ARRAY() has its elements in the order in which the subplan gives them. */
	if (call->subLinkType == ARRAY_SUBLINK)
	{
		add_choice(visit, sj_mix(kind, (*callee)->shape));
		term->loose = sj_mix(term->loose, (*callee)->shape);
	}
}

/* Does it return its input's rows, give or take their order? */
static bool
passes_rows_on(const Plan *plan)
{
	return IsA(plan, Sort) || IsA(plan, IncrementalSort) || IsA(plan, Hash) ||
		   IsA(plan, Material) || IsA(plan, Memoize) || IsA(plan, Result) ||
		   IsA(plan, Gather) || IsA(plan, GatherMerge) ||
		   IsA(plan, SubqueryScan);
}

static bool
is_append(const Plan *plan)
{
	return IsA(plan, Append) || IsA(plan, MergeAppend);
}

static SjRow *
appended_row(List *inputs)
{
	SjRow *row = NIL;
	ListCell *column;
	ListCell *lc;

	foreach (column, ((SjStep *) linitial(inputs))->columns)
	{
		SjTerm *term = sj_value_of(lfirst(column));

		for_each_from (lc, inputs, 1)
		{
			SjTerm *other = list_nth(((SjStep *) lfirst(lc))->columns,
									 foreach_current_index(column));

			term->exact = sj_mix(term->exact, other->exact);
		}
		row = lappend(row, term);
	}
	return row;
}

/*
 * Partitions are pruned by what is known then, even if they are never read.
 * One step can spare another, so they vouch only for the same list of steps.
 */
static void
prune_at_start(SjVisit *visit)
{
	const Walk *walk = visit->walk;
	SjPrint all_steps = T_PartitionPruneInfo;
	List *sites = NIL;
	ListCell *lc;

	foreach (lc, sj_pruning_steps(walk->stmt, visit->step->plan))
	{
		if (sj_params_in(walk->stmt, lfirst(lc)) != NULL ||
			sj_initplans_read(walk->stmt, lfirst(lc)) != NIL)
			continue;
		sites =
			lappend(sites, sj_add_expression(visit, walk->start, lfirst(lc)));
		all_steps = sj_mix(all_steps, ((SjSite *) llast(sites))->term->exact);
	}
	foreach (lc, sites)
	{
		SjSite *site = lfirst(lc);

		sj_add_fact(visit->numbering, &site->facts, all_steps);
		sj_add_fact(visit->numbering, &site->later, all_steps);
	}
}

static void
visit_other(SjVisit *visit)
{
	SjStep *step = visit->step;
	Plan *plan = step->plan;
	Bitmapset *conditions;
	SjPrint whole;
	ListCell *lc;

	if (IsA(plan, SubqueryScan))
		visit->names.scanned = visit->names.outer;
	else if (is_append(plan) && step->inputs != NIL)
		visit->names.outer = appended_row(step->inputs);
	else if (IsA(plan, ModifyTable))
		visit->names.inner = visit->names.outer;

	prune_at_start(visit);
	sj_add_sort_keys(step);
	conditions = sj_add_source(visit);
	whole = step->source;
	foreach (lc, step->inputs)
	{
		const SjStep *input = lfirst(lc);

		step->facts = input->facts;
		whole = is_append(plan) ? sj_mix_facts(whole, input->facts)
								: sj_mix(whole, input->shape);
	}

	if (IsA(plan, Result))
		step->facts = sj_unite_facts(step->facts, conditions);
	else if (!passes_rows_on(plan))
	{
		step->facts = NULL;
		sj_add_fact(visit->numbering, &step->facts, whole);
	}
	if (IsA(plan, LockRows))
		sj_add_site(step, sj_new_term(T_LockRows), true);
}

static void
visit_inputs(SjVisit *visit)
{
	SjStep *step = visit->step;
	Plan *plan = step->plan;
	ListCell *param;
	ListCell *lc;

	foreach (lc, IsA(plan, BitmapHeapScan) ? NIL : sj_plan_children(plan))
	{
		SjStep *input;

		if (lfirst(lc) == NULL)
			continue;
		input = visit_plan(visit->walk, lfirst(lc));
		step->inputs = lappend(step->inputs, input);
		step->choices = sj_unite_facts(step->choices, input->choices);
		step->has_choices |= input->has_choices;
		if (foreach_current_index(lc) > 0)
		{
			visit->names.inner = input->columns;
			continue;
		}

		visit->names.outer = input->columns;
		foreach (param,
				 IsA(plan, NestLoop) ? ((NestLoop *) plan)->nestParams : NIL)
		{
			const NestLoopParam *passed = lfirst(param);

			visit->names.params[passed->paramno] = sj_value_of(
				sj_term_of(&visit->names, (Node *) passed->paramval));
		}
	}
}

/* The node's own expressions already see what it picks. */
static void
pick_among_rows(SjVisit *visit)
{
	SjPrint choice = nodeTag(visit->step->plan);
	ListCell *lc;

	foreach (lc, visit->step->inputs)
		choice = sj_mix(choice, ((SjStep *) lfirst(lc))->shape);
	add_choice(visit, choice);
}

static void
project(SjVisit *visit)
{
	SjStep *step = visit->step;
	ListCell *lc;

	foreach (lc, step->plan->targetlist)
	{
		Node *expr = (Node *) lfirst_node(TargetEntry, lc)->expr;
		SjTerm *term =
			IsA(expr, Var)
				? sj_term_of(&visit->names, expr)
				: sj_value_of(sj_add_expression(visit, step, expr)->term);

		step->columns = lappend(step->columns, term);
		step->shape = sj_mix(step->shape, term->exact);
	}

	/* Whether a sum overflows depends on all of its rows, duplicates too. */
	foreach (lc, step->inputs != NIL ? visit->names.aggregates : NIL)
	{
		SjStep *input = linitial(step->inputs);

		sj_add_fact(visit->numbering,
					&sj_add_site(input, lfirst(lc), false)->facts,
					sj_mix(step->source, input->shape));
	}
}

static SjStep *
visit_plan(Walk *walk, Plan *plan)
{
	SjStep *step = palloc0(sizeof(SjStep));
	SjVisit visit = {step,
					 walk,
					 {walk->stmt, walk->params, .link_call = link_call,
					  .link_state = &visit, .fixed_values = walk->fixed_values},
					 walk->numbering,
					 walk->scans,
					 walk->may_have_effects};
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	step->plan = plan;
	visit_inputs(&visit);
	if (sj_picks_among_rows(walk->stmt, plan))
		pick_among_rows(&visit);

	if (sj_is_core_join(plan) || sj_is_join_plan(plan))
		sj_visit_join(&visit);
	else if (IsA(plan, ForeignScan) || IsA(plan, CustomScan) ||
			 (sj_scanned_relid(plan) != 0 && !IsA(plan, SubqueryScan)))
		sj_visit_scan(&visit);
	else
		visit_other(&visit);
	sj_add_conditions(&visit, plan->qual);
	sj_note_later_conditions(&visit);
	project(&visit);
	if (IsA(plan, ModifyTable))
		sj_add_write(step);

	/* The estimate sizes hash tables, which decides the order of their rows. */
	step->shape = sj_mix_facts(sj_mix(step->shape, step->source), step->facts);
	step->shape = sj_mix(sj_mix(step->shape, nodeTag(plan)),
						 (uint64) Min(plan->plan_rows, 1e18));
	foreach (lc, step->inputs)
	{
		const SjStep *input = lfirst(lc);

		step->shape = sj_mix(step->shape, input->shape);
		step->is_risky |= input->is_risky;
		step->has_effects |= input->has_effects;
	}
	return step;
}

List *
sj_steps_of(const PlannedStmt *stmt, SjNumbering *numbering,
			List **fixed_values)
{
	Walk walk = {stmt,
				 numbering,
				 sj_new_numbering(),
				 sj_statement_has_effects(stmt),
				 fixed_values,
				 palloc0(list_length(stmt->paramExecTypes) * sizeof(SjTerm *)),
				 palloc0(sizeof(SjStep)),
				 palloc0((list_length(stmt->subplans) + 1) * sizeof(SjStep *))};
	List *steps = list_make2(visit_plan(&walk, stmt->planTree), walk.start);

	walk.start->plan = (Plan *) makeNode(Result);
	for (int id = 1; id <= list_length(stmt->subplans); id++)
	{
		Plan *plan = sj_subplan_tree(stmt, id);

		if (plan != NULL && IsA(plan, ModifyTable))
			steps = lappend(steps, walk.subplans[id] != NULL
									   ? walk.subplans[id]
									   : visit_plan(&walk, plan));
	}
	return steps;
}
