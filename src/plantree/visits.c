/*
 * visits.c
 *		The one walk that says how each node of a finished plan is run.
 *
 * A node's visit follows from its parent's and from the parent's traits.  That
 * of a subplan's top node follows from all of its calls, so a subplan is walked
 * once, however many partitions share it.  The planner numbers a subplan before
 * any that calls it, so going from the last to the first finds every call in
 * time.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"

#include "analyze/row_bounds.h"
#include "common/compat.h"
#include "common/context.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/memo.h"
#include "plantree/node_traits.h"
#include "plantree/params.h"
#include "plantree/scan_notes.h"
#include "plantree/visits.h"
#include "plantree/walk.h"

/* May the plan give other rows from one run of the visited node to the next? */
bool
sj_changes_between_runs(const PlannedStmt *stmt, const SjVisit *visit,
						Plan *plan)
{
	return visit->varying != NULL &&
		   bms_overlap(sj_params_below(stmt, plan), visit->varying);
}

/* Does the node return a row as soon as an input does, whatever that holds? */
static bool
passes_any_row(const PlannedStmt *stmt, Plan *plan)
{
	if (IsA(plan, Append))
		return true;
	if (IsA(plan, Limit))
		return ((Limit *) plan)->limitOffset == NULL &&
			   ((Limit *) plan)->limitOption != LIMIT_OPTION_WITH_TIES;
	return (IsA(plan, Result) || IsA(plan, SubqueryScan)) &&
		   plan->qual == NIL && !sj_expr_can_fail(stmt, plan->targetlist) &&
		   !sj_skipping_shows(stmt, plan->targetlist);
}

static void
add_changing_params(SjVisit *visit, Bitmapset *params)
{
	if (params == NULL)
		return;
	visit->varying = bms_union(visit->varying, params);
	visit->innermost = params;
}

/* The parameters that a node sets before it rescans its inner input. */
static Bitmapset *
rescan_params(const Plan *plan)
{
	Bitmapset *params = NULL;
	ListCell *lc;

	if (IsA(plan, RecursiveUnion))
		return bms_make_singleton(((const RecursiveUnion *) plan)->wtParam);
	foreach (lc, IsA(plan, NestLoop) ? ((NestLoop *) plan)->nestParams : NIL)
		params =
			bms_add_member(params, lfirst_node(NestLoopParam, lc)->paramno);
	return params;
}

static void
start_runs(SjVisit *visit, double runs, double most_runs, bool repeated)
{
	visit->runs = runs;
	visit->most_runs = most_runs;
	visit->repeated = repeated;
	visit->limited = false;
	visit->fraction = 1;
	visit->siblings = 1;
}

/* Of a node's runs, the share that reaches one of its inputs. */
static double
share_of_runs(const SjVisit *parent, const Plan *input)
{
	Plan *plan = parent->plan;

	/* Pruning may leave one partition, and more likely a large one. */
	if (sj_prunes_partitions(plan))
		return Min(input->total_cost / Max(plan->total_cost, DBL_EPSILON), 1);
	if (IsA(plan, Memoize) && ((Memoize *) plan)->est_entries > 0)
		return Min(((Memoize *) plan)->est_entries / Max(parent->runs, 1), 1);
	return 1;
}

/* The input's estimates begin as copies of its parent's. */
static void
estimate_input(SjVisit *input, const SjVisit *parent)
{
	const Plan *plan = parent->plan;
	double share = share_of_runs(parent, input->plan);

	input->runs *= share;
	input->most_runs *= share;
	if (sj_is_loop_inner(input))
		start_runs(input,
				   input->runs * input->fraction * outerPlan(plan)->plan_rows,
				   input->most_runs * outerPlan(plan)->plan_rows, true);
	else if (input->repeated && (input->traits & SJ_INPUT_KEPT) &&
			 bms_is_empty(input->plan->extParam))
	{
		start_runs(input, 1, 1, false);
		input->leeway = 1;
	}
	else if (input->traits & (SJ_INPUT_ALL_FIRST | SJ_INPUT_RESCANNED))
	{
		input->limited = false;
		input->fraction = 1;
	}
	else if (IsA(plan, Append) || IsA(plan, MergeAppend))
		input->siblings *= list_length(sj_plan_children(parent->plan));
	else if (IsA(plan, Limit) && ((const Limit *) plan)->limitCount != NULL)
	{
		/* The rows that an OFFSET skips are missing from plan_rows. */
		input->limited = true;
		input->fraction = ((const Limit *) plan)->limitOffset != NULL
							  ? 1
							  : Min(input->fraction * plan->plan_rows /
										Max(input->plan->plan_rows, 1),
									1);
	}
	else if (IsA(plan, WindowAgg))
	{
		/* With OVER (), an aggregate needs all rows for the first. */
		input->limited |= sj_has_run_condition(plan);
		if (((const WindowAgg *) plan)->partNumCols == 0 &&
			((const WindowAgg *) plan)->ordNumCols == 0)
			input->fraction = 1;
	}
}

SjVisit
sj_visit_input(const PlannedStmt *stmt, const SjVisit *parent, Plan *plan)
{
	SjInputTraits traits = sj_input_traits(parent->plan, plan, parent->once);
	SjVisit input = *parent;

	input.plan = plan;
	input.slot = NULL;
	input.parent = parent;
	input.traits = traits;

	if (traits & SJ_INPUT_ALL_FIRST)
		input.extent = SJ_FINISHED;
	else if (traits & (SJ_INPUT_STOPPED | SJ_INPUT_STOPPED_IF_EMPTY))
		input.extent = SJ_UNFINISHED;
	input.once &= !(traits & SJ_INPUT_RESCANNED);
	input.marked = (traits & SJ_INPUT_MARKED) ||
				   (parent->marked && IsA(parent->plan, Result));
	input.only_tested =
		parent->only_tested && passes_any_row(stmt, parent->plan);

	/* A Material goes on with one run of its input over many of its own. */
	input.may_pause |= IsA(parent->plan, Material);
	if (traits & SJ_INPUT_RESCANNED)
		add_changing_params(&input, rescan_params(parent->plan));
	estimate_input(&input, parent);
	return input;
}

/* About how many rows a run of the node tests its quals on. */
double
sj_rows_tested(const PlannedStmt *stmt, const Plan *plan)
{
	const SjScanNote *note = sj_scan_note(stmt, sj_scanned_relid(plan));

	if (note != NULL && note->rel->tuples > 0)
		return sj_rows_before_subplans(sj_note_root(note), note->rel, false)
				   .estimated *
			   Min(plan->plan_rows / Max(note->rel->rows, 1), 1);
	return Max(plan->plan_rows,
			   outerPlan(plan) != NULL ? outerPlan(plan)->plan_rows : 0);
}

typedef struct Walk
{
	PlannedStmt *stmt;
	SjSubplanUse *uses; /* by plan_id - 1 */
	List *visits;		/* of the tree being walked */
} Walk;

static void
add_calls(Walk *walk, const SjVisit *host, List *subplans, SjCallPlace place,
		  double rows)
{
	ListCell *lc;

	/* The planner leaves in place some subplans that nothing calls. */
	if (host->subplan != NULL && host->subplan->calls == NIL)
		return;

	foreach (lc, subplans)
	{
		SubPlan *subplan = lfirst(lc);
		SjSubplanUse *use = &walk->uses[subplan->plan_id - 1];
		SjSubplanCall *call = palloc(sizeof(SjSubplanCall));

		Assert(use->plan_id == 0);
		*call = (SjSubplanCall){host, subplan, place, rows};
		use->calls = lappend(use->calls, call);
	}
}

/* A hashed SubPlan of a node that is not repeated runs once, for any rows. */
static bool
runs_depend_on_rows(const SjVisit *host, List *subplans)
{
	ListCell *lc;

	foreach (lc, subplans)
		if (host->repeated || !lfirst_node(SubPlan, lc)->useHashTable)
			return true;
	return false;
}

static void
note_uses(Walk *walk, SjVisit *visit)
{
	Plan *plan = visit->plan;
	List *in_quals = sj_subplans_in(sj_input_expressions(plan));
	List *in_output = sj_subplans_in(plan->targetlist);
	double tested = runs_depend_on_rows(visit, in_quals) || IsA(plan, Agg)
						? sj_rows_tested(walk->stmt, plan)
						: 0;

	add_calls(walk, visit, plan->initPlan, SJ_CALL_INITPLAN, 1);
	add_calls(walk, visit, in_quals, SJ_CALL_IN_QUAL, tested);
	add_calls(walk, visit, in_output, SJ_CALL_IN_TLIST,
			  IsA(plan, Agg) ? tested : plan->plan_rows);
	if (IsA(plan, CteScan))
	{
		SjSubplanUse *use = &walk->uses[((CteScan *) plan)->ctePlanId - 1];

		use->cte_scans = lappend(use->cte_scans, visit);
	}
}

static void
walk_node(Walk *walk, SjVisit here, Plan **slot)
{
	SjVisit *visit = palloc(sizeof(SjVisit));
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	*visit = here;
	visit->slot = slot;
	visit->under_recheck |= IsA(here.plan, LockRows) &&
							sj_changes_between_runs(walk->stmt, visit, *slot);
	if (walk->uses != NULL)
		note_uses(walk, visit);

	foreach (lc, sj_plan_child_slots(here.plan))
	{
		Plan **input = lfirst(lc);

		walk_node(walk, sj_visit_input(walk->stmt, visit, *input), input);
	}
	walk->visits = lappend(walk->visits, visit);
}

/* The selectivity of the quals before a SubPlan is often a guess. */
static double
call_leeway(const PlannedStmt *stmt, const SjSubplanCall *call)
{
	const Plan *host = call->host->plan;
	const SjScanNote *note = sj_scan_note(stmt, sj_scanned_relid(host));

	if (call->place != SJ_CALL_IN_QUAL || note == NULL ||
		!(IsA(host, SeqScan) || IsA(host, CteScan)))
		return 1;
	return note->rel->tuples / Max(call->rows, 1);
}

/* An InitPlan or a hashed SubPlan runs again only when a parameter changes. */
static void
add_call(const PlannedStmt *stmt, SjVisit *top, const SjSubplanCall *call)
{
	const SjVisit *host = call->host;
	Bitmapset *passed = NULL;
	ListCell *lc;

	foreach (lc, call->subplan->parParam)
		passed = bms_add_member(passed, lfirst_int(lc));
	top->varying = bms_join(top->varying, bms_union(host->varying, passed));
	top->innermost =
		bms_union(top->innermost, passed != NULL ? passed : host->innermost);
	top->under_recheck |= host->under_recheck;
	top->once &= call->place == SJ_CALL_INITPLAN;

	if (call->place != SJ_CALL_INITPLAN && !call->subplan->useHashTable)
	{
		top->runs += host->runs * host->fraction * call->rows;
		top->most_runs += host->most_runs * call->rows;
		top->leeway = Max(top->leeway, host->leeway * call_leeway(stmt, call));
		top->repeated = true;
	}
	else if (sj_changes_between_runs(stmt, host, top->plan))
	{
		top->runs += host->runs;
		top->most_runs += host->most_runs;
		top->leeway = Max(top->leeway, host->leeway);
		top->repeated |= host->repeated;
	}
	else
	{
		top->runs += Min(host->runs, 1);
		top->most_runs += Min(host->most_runs, 1);
	}
}

/* Nothing is known about a subplan without calls. */
static SjVisit
visit_subplan(const PlannedStmt *stmt, SjSubplanUse *use, Plan *plan)
{
	SjVisit top = {.plan = plan,
				   .subplan = use,
				   .leeway = 1,
				   .fraction = 1,
				   .siblings = 1};
	const SjSubplanCall *first;
	SubLinkType type;
	ListCell *lc;

	if (use->calls == NIL)
		return top;

	top.once = true;
	foreach (lc, use->calls)
		add_call(stmt, &top, lfirst(lc));

	/* Last, since the first such question reads all of the plan. */
	top.once = top.once && bms_is_empty(sj_params_below(stmt, plan));

	first = linitial(use->calls);
	type = first->subplan->subLinkType;
	top.may_pause = type == CTE_SUBLINK;
	top.only_tested = type == EXISTS_SUBLINK && !first->subplan->useHashTable;
	top.limited =
		top.only_tested || (type == CTE_SUBLINK && first->host->limited);
	if (top.only_tested && !top.repeated)
		top.fraction = 1 / Max(plan->plan_rows, 1);
	return top;
}

static List *
walk_statement(PlannedStmt *stmt)
{
	int nsubplans = list_length(stmt->subplans);
	Walk walk = {stmt};
	List *trees;
	List *visits = NIL;
	ListCell *lc;

	if (nsubplans > 0)
		walk.uses = palloc0(nsubplans * sizeof(SjSubplanUse));
	walk_node(&walk,
			  (SjVisit){.plan = stmt->planTree,
						.once = true,
						.extent = SJ_FINISHED_WITH_STATEMENT,
						.may_pause = true,
						.limited = sj_context->is_cursor,
						.runs = 1,
						.most_runs = 1,
						.leeway = 1,
						.fraction = 1,
						.siblings = 1},
			  &stmt->planTree);
	trees = list_make1(walk.visits);

	for (int i = nsubplans - 1; i >= 0; i--)
	{
		Plan **slot = (Plan **) &lfirst(list_nth_cell(stmt->subplans, i));

		if (*slot == NULL)
			continue;
		walk.uses[i].plan_id = i + 1;
		walk.visits = NIL;
		walk_node(&walk, visit_subplan(stmt, &walk.uses[i], *slot), slot);
		trees = lcons(walk.visits, trees);
	}

	foreach (lc, trees)
		visits = list_concat(visits, lfirst(lc));
	foreach (lc, visits)
		((SjVisit *) lfirst(lc))->position = foreach_current_index(lc);
	return visits;
}

List *
sj_plan_visits(PlannedStmt *stmt)
{
	SjPlanMemo *memo = sj_plan_memo(stmt);

	if (memo->visits == NIL)
	{
		MemoryContext outer = MemoryContextSwitchTo(sj_context->memory);

		memo->visits = walk_statement(stmt);
		MemoryContextSwitchTo(outer);
	}
	return memo->visits;
}
