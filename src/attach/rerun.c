/*
 * rerun.c
 *		A place in the finished plan, and what it is safe to do there.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"

#include "analyze/effects.h"
#include "analyze/failures.h"
#include "attach/plan_exprs.h"
#include "attach/rerun.h"
#include "attach/scan_notes.h"
#include "compat.h"
#include "plan_tree.h"
#include "spec/nodes.h"

/* NULL if the planner was not seen to make any scan. */
static PlannerInfo *
top_root(SjAttaching *attaching)
{
	for (int i = list_length(attaching->stmt->rtable);
		 i > 0 && attaching->root == NULL; i--)
	{
		const SjScanNote *note = sj_scan_note(attaching->stmt, i);

		for (PlannerInfo *root = note ? note->root : NULL; root != NULL;
			 root = root->parent_root)
			attaching->root = root;
	}
	return attaching->root;
}

bool
sj_rerun_has_effects(const SjRerun *rerun, Node *expr)
{
	PlannerInfo *root = top_root(rerun->attaching);

	return root == NULL ||
		   sj_planned_has_effects(
			   root,
			   (Node *) list_make2(
				   expr, sj_initplans_read(rerun->attaching->stmt, expr)));
}

static bool
may_give_other_rows(const PlannedStmt *stmt, const Plan *plan)
{
	if (IsA(plan, SampleScan))
		return ((const SampleScan *) plan)->tablesample->repeatable == NULL;
	if (IsA(plan, SeqScan))
		return rt_fetch(sj_scanned_relid(plan), stmt->rtable)->relkind ==
			   RELKIND_SEQUENCE;
	return IsA(plan, ForeignScan) ||
		   (IsA(plan, CustomScan) && !sj_is_our_node(plan));
}

/* Would a second run with the same parameters be a mere repetition? */
SjVerdict
sj_rerun_gives_same_rows(const SjRerun *rerun, Plan *plan)
{
	const PlannedStmt *stmt = rerun->attaching->stmt;
	Node *exprs = (Node *) list_make3(
		plan->targetlist, sj_input_expressions(plan), plan->initPlan);
	List *below = list_copy(sj_plan_children(plan));
	ListCell *lc;

	check_stack_depth();
	if (IsA(plan, LockRows) || IsA(plan, ModifyTable) ||
		sj_rerun_has_effects(rerun, exprs))
		return SJ_REFUSE_VOLATILE;
	if (may_give_other_rows(stmt, plan))
		return SJ_REFUSE_UNREPEATABLE_INPUT;

	foreach (lc, sj_subplans_in(exprs))
		below = list_append_unique_ptr(
			below, sj_subplan_tree(stmt, lfirst_node(SubPlan, lc)->plan_id));
	foreach (lc, below)
	{
		SjVerdict verdict = lfirst(lc) == NULL
								? SJ_ACCEPT
								: sj_rerun_gives_same_rows(rerun, lfirst(lc));

		if (verdict != SJ_ACCEPT)
			return verdict;
	}
	return SJ_ACCEPT;
}

bool
sj_rerun_can_fail(const SjRerun *rerun, Node *expr)
{
	return sj_planned_can_fail(NULL, expr) ||
		   sj_initplans_read(rerun->attaching->stmt, expr) != NIL;
}

/* May it be evaluated on rows that stock spares it, hidden ones perhaps? */
bool
sj_rerun_is_harmless(const SjRerun *rerun, Node *expr, bool hidden)
{
	return !sj_rerun_can_fail(rerun, expr) &&
		   !(hidden && contain_leaked_vars(expr));
}

/* Could the plan's output hold rows that a condition above it will hide? */
bool
sj_rerun_sees_hidden_rows(const SjRerun *rerun, Plan *plan)
{
	ListCell *lc;

	check_stack_depth();
	if (sj_scanned_relid(plan) != 0)
		return sj_scan_sees_hidden_rows(rerun->attaching->stmt,
										sj_scanned_relid(plan));

	foreach (lc, sj_plan_children(plan))
	{
		if (lfirst(lc) != NULL && sj_rerun_sees_hidden_rows(rerun, lfirst(lc)))
			return true;
	}
	return false;
}

static List *
same_columns(List *targets, int varno)
{
	List *result = NIL;
	ListCell *lc;

	foreach (lc, targets)
	{
		TargetEntry *target = flatCopyTargetEntry(lfirst(lc));

		target->expr = (Expr *) makeVarFromTargetEntry(varno, target);
		result = lappend(result, target);
	}
	return result;
}

/* A node that has its input's columns, estimates and parameters. */
Plan *
sj_wrap_plan(const SjRerun *rerun, Plan *input,
			 const CustomScanMethods *methods, List *private)
{
	SjAttaching *attaching = rerun->attaching;
	CustomScan *node = makeNode(CustomScan);
	Plan *plan = &node->scan.plan;

	if (attaching->next_node_id == 0)
		attaching->next_node_id = sj_unused_node_id(attaching->stmt);

	*plan = *input;
	plan->type = T_CustomScan;
	plan->plan_node_id = attaching->next_node_id++;
	plan->parallel_aware = plan->async_capable = false;
	plan->targetlist = same_columns(input->targetlist, INDEX_VAR);
	plan->qual = plan->initPlan = NIL;
	plan->lefttree = input;
	plan->righttree = NULL;
	plan->extParam = bms_copy(input->extParam);
	plan->allParam = bms_copy(input->extParam);

	node->custom_scan_tlist = same_columns(input->targetlist, OUTER_VAR);
	node->custom_private = private;
	node->methods = methods;
	return plan;
}

/* Completes the parts of the description that depend only on the place. */
Plan *
sj_wrap_in_lookup(const SjRerun *rerun, Plan *input, SjLookupSpec *spec)
{
	ListCell *lc;

	spec->forced = rerun->attaching->forced;
	spec->expected_runs = (int) Min(rerun->runs, PG_INT32_MAX);
	spec->memory_share = rerun->siblings;
	foreach (lc, spec->keys)
		spec->input_params = bms_add_members(
			spec->input_params,
			sj_params_in(rerun->attaching->stmt,
						 (Node *) ((SjLookupKey *) lfirst(lc))->row_value));
	return sj_wrap_plan(rerun, input, &sj_lookup_methods,
						sj_encode_lookup(spec));
}
