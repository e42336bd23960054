/*
 * attach.c
 *		Adds lookups and result caches to a finished plan.
 *
 * This walks the plan, knowing at each node how it is rerun, and offers each
 * place to the file that knows what fits there.  Estimates only save effort: a
 * node builds nothing until the runs that really happen have paid for it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"

#include "common/compat.h"
#include "common/decision.h"
#include "lookup/plan/any.h"
#include "lookup/plan/attach.h"
#include "lookup/plan/hash_join.h"
#include "lookup/plan/nested_loop.h"
#include "lookup/plan/result_cache.h"
#include "lookup/plan/scan.h"
#include "nodes/registry.h"
#include "plantree/exprs.h"
#include "plantree/node_traits.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

typedef struct Walk
{
	SjRerun rerun;
	SjVerdict barred;	 /* why nothing may be attached here, if so */
	bool marked;		 /* a merge join will return to places in its output */
	SjVerdict *outcome;	 /* for the subquery that this is part of */
	Bitmapset **visited; /* plan ids */
} Walk;

static void walk_plan(Walk walk, Plan *parent, Plan **slot);

/* The name of the first table that a plan reads, or NULL. */
static const char *
first_table(const PlannedStmt *stmt, Plan *plan)
{
	const char *name = NULL;
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return NULL;
	if (sj_scanned_relid(plan) != 0 && !IsA(plan, SubqueryScan))
		return rt_fetch(sj_scanned_relid(plan), stmt->rtable)->eref->aliasname;

	foreach (lc, sj_plan_children(plan))
		name = name != NULL ? name : first_table(stmt, lfirst(lc));
	return name;
}

static void
decide(const Walk *walk, SjVerdict verdict, const char *what, Plan *plan)
{
	const char *table =
		sj_log_active() ? first_table(walk->rerun.attaching->stmt, plan) : NULL;

	if (table == NULL)
		sj_decide(SJ_SUBQUERY_LOOKUP, verdict, "%s", what);
	else
		sj_decide(SJ_SUBQUERY_LOOKUP, verdict, "%s on %s", what, table);
}

static void
keep_most_telling(SjVerdict *outcome, SjVerdict verdict)
{
	if (*outcome == SJ_REFUSE_NO_LOOKUP_KEY ||
		sj_reason(verdict)->kind > sj_reason(*outcome)->kind)
		*outcome = verdict;
}

/* A subquery is reported by what it got, or by its most telling refusal. */
static void
note_verdict(const Walk *walk, SjVerdict verdict, const char *what, Plan *plan)
{
	if (verdict == SJ_ACCEPT)
		decide(walk, verdict, what, plan);
	keep_most_telling(walk->outcome, verdict);
}

static Bitmapset *
param_set(List *ids)
{
	Bitmapset *set = NULL;
	ListCell *lc;

	foreach (lc, ids)
		set = bms_add_member(set, lfirst_int(lc));
	return set;
}

/* The place is run so many times, each time with these parameters changed. */
static void
enter_reruns(SjRerun *rerun, Bitmapset *params, double runs)
{
	rerun->runs = Max(runs, 1);
	rerun->fraction = 1;
	rerun->siblings = 1;
	rerun->only_tested = false;
	rerun->left_keys = NIL;
	if (params == NULL)
		return;
	rerun->varying = bms_union(rerun->varying, params);
	rerun->innermost = params;
}

static bool
varies(const SjRerun *rerun, Plan *plan)
{
	return rerun->varying != NULL &&
		   bms_overlap(sj_params_below(rerun->attaching->stmt, plan),
					   rerun->varying);
}

static void
attach_above(const Walk *inner, const SjRerun *outer, const Plan *host,
			 SubPlan *subplan, Plan **slot)
{
	SjVerdict verdict;

	if (subplan->parParam == NIL)
	{
		verdict = sj_attach_any_lookup(&inner->rerun, subplan, slot);
		note_verdict(inner, verdict, "lookup for IN, ANY or ALL", *slot);
	}
	else if (!sj_hand_left_values(outer, subplan) &&
			 (outer->attaching->forced ||
			  !sj_arguments_are_unique(outer, host, subplan)))
	{
		verdict = sj_attach_subquery_cache(&inner->rerun, subplan, slot);
		note_verdict(inner, verdict, "result cache for a subquery", *slot);
	}
}

/* Calls is how often the host is expected to need it, or 0 for an InitPlan. */
static void
walk_subplan(const Walk *outer, const Plan *host, SubPlan *subplan,
			 double calls)
{
	PlannedStmt *stmt = outer->rerun.attaching->stmt;
	Plan **slot =
		(Plan **) &lfirst(list_nth_cell(stmt->subplans, subplan->plan_id - 1));
	SubLinkType type = subplan->subLinkType;
	bool per_row = subplan->parParam != NIL ||
				   ((type == ANY_SUBLINK || type == ALL_SUBLINK) &&
					!subplan->useHashTable);
	bool rerun;
	SjVerdict outcome = SJ_REFUSE_NO_LOOKUP_KEY;
	Walk walk = *outer;

	if (bms_is_member(subplan->plan_id, *walk.visited))
	{
		if (per_row)
			sj_hand_left_values(&outer->rerun, subplan);
		return;
	}
	*walk.visited = bms_add_member(*walk.visited, subplan->plan_id);

	rerun = per_row || varies(&outer->rerun, *slot);
	walk.outcome = &outcome;
	walk.rerun.may_pause = type == CTE_SUBLINK;
	enter_reruns(&walk.rerun, param_set(subplan->parParam),
				 subplan->parParam != NIL ? calls
				 : rerun				  ? outer->rerun.runs
										  : 1);
	walk.rerun.only_tested = type == EXISTS_SUBLINK && !subplan->useHashTable;
	if (subplan->parParam != NIL &&
		(type == ANY_SUBLINK || type == ALL_SUBLINK))
		sj_offer_left_keys(&walk.rerun, subplan, *slot);
	walk.marked = false;
	walk_plan(walk, NULL, slot);

	walk.rerun.runs = calls;
	if (per_row && walk.barred == SJ_ACCEPT)
		attach_above(&walk, &outer->rerun, host, subplan, slot);

	/* What is rerun with an enclosing subquery also speaks for that. */
	if (rerun && !per_row)
		keep_most_telling(outer->outcome, outcome);

	if (subplan->useHashTable)
		outcome = SJ_REFUSE_SUBQUERY_HASHED;
	else if (!rerun)
		outcome = SJ_REFUSE_SUBQUERY_RUNS_ONCE;
	else if (walk.barred != SJ_ACCEPT)
		outcome = walk.barred;
	if (outcome != SJ_ACCEPT && type != CTE_SUBLINK)
		decide(&walk, outcome, "subquery", *slot);
}

/* About how many rows a run of the node looks at. */
static double
input_rows(const PlannedStmt *stmt, const Plan *plan)
{
	const SjScanNote *note = sj_scan_note(stmt, sj_scanned_relid(plan));

	if (note != NULL && (IsA(plan, SeqScan) || IsA(plan, CteScan)))
		return note->rel->tuples;
	return Max(plan->plan_rows,
			   outerPlan(plan) ? outerPlan(plan)->plan_rows : 0);
}

static void
walk_subplans(const Walk *walk, Plan *plan)
{
	const SjRerun *rerun = &walk->rerun;
	double share = rerun->runs * rerun->fraction;
	double inputs = share * input_rows(rerun->attaching->stmt, plan);
	ListCell *lc;

	foreach (lc, plan->initPlan)
		walk_subplan(walk, plan, lfirst(lc), 0);
	foreach (lc, sj_subplans_in((Node *) sj_input_expressions(plan)))
		walk_subplan(walk, plan, lfirst(lc), inputs);
	foreach (lc, sj_subplans_in((Node *) plan->targetlist))
		walk_subplan(walk, plan, lfirst(lc),
					 IsA(plan, Agg) ? inputs : share * plan->plan_rows);
}

/* Does the node return a row as soon as an input does, whatever that holds? */
static bool
only_tests_input(const SjRerun *rerun, Plan *plan)
{
	if (IsA(plan, Append))
		return true;
	if (IsA(plan, Limit))
		return ((Limit *) plan)->limitOffset == NULL &&
			   ((Limit *) plan)->limitOption != LIMIT_OPTION_WITH_TIES;
	return (IsA(plan, Result) || IsA(plan, SubqueryScan)) &&
		   plan->qual == NIL &&
		   !sj_rerun_can_fail(rerun, (Node *) plan->targetlist) &&
		   !sj_rerun_has_effects(rerun, (Node *) plan->targetlist);
}

static Bitmapset *
loop_params(const NestLoop *loop)
{
	Bitmapset *params = NULL;
	ListCell *lc;

	foreach (lc, loop->nestParams)
		params =
			bms_add_member(params, lfirst_node(NestLoopParam, lc)->paramno);
	return params;
}

/* How a node runs one of its inputs. */
static SjRerun
enter_input(SjRerun rerun, Plan *plan, Plan *input)
{
	rerun.only_tested = rerun.only_tested && only_tests_input(&rerun, plan);

	/* It goes on with one run of its input over many of its own. */
	rerun.may_pause |= IsA(plan, Material);

	if (IsA(plan, NestLoop) && input == innerPlan(plan))
		enter_reruns(&rerun, loop_params((NestLoop *) plan),
					 rerun.runs * rerun.fraction * outerPlan(plan)->plan_rows);
	else if (IsA(plan, RecursiveUnion) && input == innerPlan(plan))
		enter_reruns(&rerun,
					 bms_make_singleton(((RecursiveUnion *) plan)->wtParam),
					 rerun.runs);
	else if (IsA(plan, Limit))
		rerun.fraction *= Min(plan->plan_rows / Max(input->plan_rows, 1), 1);
	else if (sj_input_traits(plan, input, false) & SJ_INPUT_ALL_FIRST)
		rerun.fraction = 1;
	else if (IsA(plan, Append) || IsA(plan, MergeAppend))
		rerun.siblings *= list_length(sj_plan_children(plan));
	return rerun;
}

/*
 * Does a loop of a rewritten statement probe an index only to see whether a row
 * is there?  As written, the statement may have read that table just once.
 */
static bool
probes_for_rewrite(const SjRerun *rerun, Plan *plan, Plan *input)
{
	const NestLoop *loop = (NestLoop *) plan;
	Bitmapset *read = NULL;

	return rerun->attaching->rewritten && IsA(plan, NestLoop) &&
		   input == innerPlan(plan) && loop->nestParams != NIL &&
		   (loop->join.jointype == JOIN_SEMI ||
			loop->join.jointype == JOIN_ANTI) &&
		   loop->join.joinqual == NIL && sj_index_conditions(input) != NIL &&
		   sj_columns_read(plan, input, &read) && bms_is_empty(read);
}

static void
attach_to_loop(const Walk *walk, NestLoop *loop)
{
	Plan *plan = &loop->join.plan;
	SjRerun inner = enter_input(walk->rerun, plan, innerPlan(plan));

	if (loop->nestParams == NIL ? sj_attach_loop_lookup(&inner, loop)
								: sj_attach_lateral_cache(&inner, loop))
		note_verdict(walk, SJ_ACCEPT,
					 loop->nestParams == NIL ? "lookup for a nested loop"
											 : "result cache for LATERAL",
					 innerPlan(plan));
}

/* Another extension's node may expect its inputs to be as it left them. */
static bool
may_replace(const Plan *parent, const Plan *scan)
{
	if (parent == NULL)
		return true;
	if (IsA(parent, CustomScan))
		return sj_is_our_node(parent);
	return !IsA(parent, ForeignScan) && !IsA(scan, BitmapIndexScan);
}

static void
walk_plan(Walk walk, Plan *parent, Plan **slot)
{
	Plan *plan = *slot;
	PlannedStmt *stmt = walk.rerun.attaching->stmt;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	/* A recheck gets new values of parameters without being told of them. */
	if (IsA(plan, LockRows) && varies(&walk.rerun, plan) &&
		walk.barred == SJ_ACCEPT)
		walk.barred = SJ_REFUSE_VOLATILE;

	if (stmt->subplans != NIL)
		walk_subplans(&walk, plan);

	foreach (lc, sj_plan_child_slots(plan))
	{
		Plan **input = lfirst(lc);
		Walk below = walk;

		if (*input == NULL)
			continue;
		below.rerun = enter_input(walk.rerun, plan, *input);
		if (probes_for_rewrite(&walk.rerun, plan, *input))
		{
			/* Whatever was estimated, let the probes be counted. */
			below.rerun.only_tested = true;
			below.rerun.runs = PG_INT32_MAX;
		}
		below.marked =
			(sj_input_traits(plan, *input, false) & SJ_INPUT_MARKED) ||
			(walk.marked && IsA(plan, Result));
		walk_plan(below, plan, input);
	}

	if (walk.barred != SJ_ACCEPT)
		return;
	if (IsA(plan, NestLoop))
		attach_to_loop(&walk, (NestLoop *) plan);
	else if (IsA(plan, HashJoin) &&
			 sj_attach_hash_lookup(&walk.rerun, (HashJoin *) plan))
		note_verdict(&walk, SJ_ACCEPT, "lookup for a hash join",
					 outerPlan(plan));
	else if (sj_scanned_relid(plan) != 0 && !walk.marked &&
			 varies(&walk.rerun, plan) && may_replace(parent, plan))
		note_verdict(&walk, sj_attach_scan_lookup(&walk.rerun, parent, slot),
					 "lookup", plan);
}

void
sj_attach_lookups(PlannedStmt *stmt, bool rewritten)
{
	SjMode mode = sj_feature_mode(SJ_SUBQUERY_LOOKUP);
	SjAttaching attaching = {
		.stmt = stmt, .forced = mode == SJ_MODE_FORCE, .rewritten = rewritten};
	SjVerdict outcome = SJ_REFUSE_NO_LOOKUP_KEY;
	Bitmapset *visited = NULL;
	Walk walk = {.rerun = {.attaching = &attaching, .may_pause = true},
				 .barred =
					 mode == SJ_MODE_OFF ? SJ_REFUSE_SETTING_OFF : SJ_ACCEPT,
				 .outcome = &outcome,
				 .visited = &visited};

	if (mode == SJ_MODE_OFF && !sj_log_active())
		return;
	enter_reruns(&walk.rerun, NULL, 1);
	walk_plan(walk, NULL, &stmt->planTree);
}
