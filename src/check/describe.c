/*
 * describe.c
 *		Describes each node of a finished plan, from the scans up.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "analyze/constants.h"
#include "check/joins.h"
#include "check/scans.h"
#include "check/describe.h"
#include "common/compat.h"
#include "nodes/join.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/node_traits.h"
#include "plantree/params.h"
#include "plantree/walk.h"

static SjCheckNode *visit_plan(const SjCheckVisit *parent, Plan *plan);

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

/* A scalar subquery fails on a second row, ARRAY() on arrays of two sizes. */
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
add_pick(SjCheckVisit *visit, SjFingerprint pick)
{
	sj_add_fact(visit->numbering, &visit->node->picks, pick);
	visit->node->has_picks = true;
}

/* Partitions share a subplan, so it is visited once, for its first call. */
static void
link_call(SjTermScope *scope, SjTerm *term, const SubPlan *call)
{
	SjCheckVisit *visit = (SjCheckVisit *) scope;
	SjCheckNode **callee = &visit->subplans[call->plan_id];
	SjFingerprint kind = sj_mix(call->subLinkType, call->useHashTable);

	term->is_first_call = *callee == NULL;
	if (*callee == NULL)
		*callee =
			visit_plan(visit, sj_subplan_tree(scope->stmt, call->plan_id));
	(*callee)->callers++;

	term->has_call = true;
	term->call = call;
	term->callee = *callee;
	term->exact = sj_mix(sj_mix(term->exact, kind), (*callee)->shape);
	term->loose = sj_mix_facts(sj_mix(term->loose, kind), (*callee)->picks);
	term->can_fail = call_can_fail(call, (*callee)->plan);
	term->is_risky |= term->can_fail || (*callee)->is_risky;

	/* What the subplan picks decides the caller's rows or values. */
	visit->node->picks = sj_unite_facts(visit->node->picks, (*callee)->picks);
	visit->node->has_picks |= (*callee)->has_picks;

	/* ARRAY() has its elements in the order in which the subplan gives them. */
	if (call->subLinkType == ARRAY_SUBLINK)
	{
		add_pick(visit, sj_mix(kind, (*callee)->shape));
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

static List *
appended_row(List *inputs)
{
	List *row = NIL;
	ListCell *column;
	ListCell *lc;

	foreach (column, ((SjCheckNode *) linitial(inputs))->columns)
	{
		SjTerm *term = sj_value_of(lfirst(column));

		for_each_from (lc, inputs, 1)
		{
			SjTerm *other = list_nth(((SjCheckNode *) lfirst(lc))->columns,
									 foreach_current_index(column));

			term->exact = sj_mix(term->exact, other->exact);
		}
		row = lappend(row, term);
	}
	return row;
}

/*
 * ExecutorStart evaluates the pruning steps that need no PARAM_EXEC, even if
 * the Append is never run.  One step can spare another, so these sites match
 * only those of the same list of steps.
 */
static void
prune_at_start(SjCheckVisit *visit)
{
	const PlannedStmt *stmt = visit->scope.stmt;
	SjFingerprint all_steps = T_PartitionPruneInfo;
	List *sites = NIL;
	ListCell *lc;

	foreach (lc, sj_pruning_steps(stmt, visit->node->plan))
	{
		if (sj_params_in(stmt, lfirst(lc)) != NULL ||
			sj_initplans_read(stmt, lfirst(lc)) != NIL)
			continue;
		sites =
			lappend(sites, sj_add_expression(visit, visit->start, lfirst(lc)));
		all_steps = sj_mix(all_steps, ((SjSite *) llast(sites))->term->exact);
	}
	foreach (lc, sites)
	{
		SjSite *site = lfirst(lc);

		sj_add_fact(visit->numbering, &site->facts, all_steps);
		sj_add_fact(visit->numbering, &site->ahead, all_steps);
	}
}

/* Any node but a scan or a join. */
static void
visit_other(SjCheckVisit *visit)
{
	SjCheckNode *node = visit->node;
	Plan *plan = node->plan;
	Bitmapset *conditions;
	SjFingerprint whole;
	ListCell *lc;

	if (IsA(plan, SubqueryScan))
		visit->scope.scanned = visit->scope.outer;
	else if (is_append(plan) && node->inputs != NIL)
		visit->scope.outer = appended_row(node->inputs);
	else if (IsA(plan, ModifyTable))
		visit->scope.inner = visit->scope.outer;

	prune_at_start(visit);
	sj_add_sort_columns(node);
	conditions = sj_add_special_site(visit);
	whole = node->operation;
	foreach (lc, node->inputs)
	{
		const SjCheckNode *input = lfirst(lc);

		node->facts = input->facts;
		whole = is_append(plan) ? sj_mix_facts(whole, input->facts)
								: sj_mix(whole, input->shape);
	}

	if (IsA(plan, Result))
		node->facts = sj_unite_facts(node->facts, conditions);
	else if (!passes_rows_on(plan))
	{
		node->facts = NULL;
		sj_add_fact(visit->numbering, &node->facts, whole);
	}
	if (IsA(plan, LockRows))
		sj_add_site(node, sj_new_term(T_LockRows), true);
}

static void
visit_inputs(SjCheckVisit *visit)
{
	SjCheckNode *node = visit->node;
	Plan *plan = node->plan;
	ListCell *param;
	ListCell *lc;

	foreach (lc, IsA(plan, BitmapHeapScan) ? NIL : sj_plan_children(plan))
	{
		SjCheckNode *input;

		if (lfirst(lc) == NULL)
			continue;
		input = visit_plan(visit, lfirst(lc));
		node->inputs = lappend(node->inputs, input);
		node->picks = sj_unite_facts(node->picks, input->picks);
		node->has_picks |= input->has_picks;
		if (foreach_current_index(lc) > 0)
		{
			visit->scope.inner = input->columns;
			continue;
		}

		visit->scope.outer = input->columns;
		foreach (param,
				 IsA(plan, NestLoop) ? ((NestLoop *) plan)->nestParams : NIL)
		{
			const NestLoopParam *passed = lfirst(param);

			visit->scope.params[passed->paramno] = sj_value_of(
				sj_term_of(&visit->scope, (Node *) passed->paramval));
		}
	}
}

/* Call before the node's own expressions, which see only the picked rows. */
static void
pick_among_rows(SjCheckVisit *visit)
{
	SjFingerprint pick = nodeTag(visit->node->plan);
	ListCell *lc;

	foreach (lc, visit->node->inputs)
		pick = sj_mix(pick, ((SjCheckNode *) lfirst(lc))->shape);
	add_pick(visit, pick);
}

static void
project(SjCheckVisit *visit)
{
	SjCheckNode *node = visit->node;
	ListCell *lc;

	foreach (lc, node->plan->targetlist)
	{
		Node *expr = (Node *) lfirst_node(TargetEntry, lc)->expr;
		SjTerm *term =
			IsA(expr, Var)
				? sj_term_of(&visit->scope, expr)
				: sj_value_of(sj_add_expression(visit, node, expr)->term);

		node->columns = lappend(node->columns, term);
		node->shape = sj_mix(node->shape, term->exact);
	}

	/* Whether a sum overflows depends on all of its rows, duplicates too. */
	foreach (lc, node->inputs != NIL ? visit->scope.aggregates : NIL)
	{
		SjCheckNode *input = linitial(node->inputs);

		sj_add_fact(visit->numbering,
					&sj_add_site(input, lfirst(lc), false)->facts,
					sj_mix(node->operation, input->shape));
	}
}

static SjCheckNode *
visit_plan(const SjCheckVisit *parent, Plan *plan)
{
	SjCheckNode *node = palloc0(sizeof(SjCheckNode));
	SjCheckVisit visit = *parent;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	node->plan = plan;
	visit.node = node;
	visit.qual_sites = NIL;
	visit.scope = (SjTermScope){parent->scope.stmt, parent->scope.params,
								parent->scope.startup_values, link_call};

	visit_inputs(&visit);
	if (sj_picks_among_rows(visit.scope.stmt, plan))
		pick_among_rows(&visit);

	if (sj_is_core_join(plan) || sj_is_join_plan(plan))
		sj_visit_join(&visit);
	else if (IsA(plan, ForeignScan) || IsA(plan, CustomScan) ||
			 (sj_scanned_relid(plan) != 0 && !IsA(plan, SubqueryScan)))
		sj_visit_scan(&visit);
	else
		visit_other(&visit);
	sj_add_quals(&visit, plan->qual);
	sj_note_quals_ahead(&visit);
	project(&visit);
	if (IsA(plan, ModifyTable))
		sj_add_write(node);

	/* plan_rows sizes hash tables, and so decides the order of their rows. */
	node->shape =
		sj_mix_facts(sj_mix(node->shape, node->operation), node->facts);
	node->shape = sj_mix(sj_mix(node->shape, nodeTag(plan)),
						 (uint64) Min(plan->plan_rows, 1e18));
	foreach (lc, node->inputs)
	{
		const SjCheckNode *input = lfirst(lc);

		node->shape = sj_mix(node->shape, input->shape);
		node->is_risky |= input->is_risky;
		node->has_effects |= input->has_effects;
	}
	return node;
}

List *
sj_describe_plan(const PlannedStmt *stmt, SjFingerprints *numbering,
				 List **startup_values)
{
	SjCheckVisit root = {
		.scope = {stmt,
				  palloc0(list_length(stmt->paramExecTypes) * sizeof(SjTerm *)),
				  startup_values},
		.numbering = numbering,
		.scans = sj_new_fingerprints(),
		.may_have_effects = sj_statement_has_effects(stmt),
		.start = palloc0(sizeof(SjCheckNode)),
		.subplans =
			palloc0((list_length(stmt->subplans) + 1) * sizeof(SjCheckNode *))};
	List *tops = list_make2(visit_plan(&root, stmt->planTree), root.start);

	root.start->plan = (Plan *) makeNode(Result);
	for (int id = 1; id <= list_length(stmt->subplans); id++)
	{
		Plan *plan = sj_subplan_tree(stmt, id);

		if (plan != NULL && IsA(plan, ModifyTable))
			tops = lappend(tops, root.subplans[id] != NULL
									 ? root.subplans[id]
									 : visit_plan(&root, plan));
	}
	return tops;
}
