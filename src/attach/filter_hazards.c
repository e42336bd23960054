/*
 * filter_hazards.c
 *		What makes it unsafe to skip rows in part of a finished plan.
 *
 * A skipped row spares more than the nodes that it would have passed.  A nested
 * loop runs its inner side less often, and a hash join may never build.  So
 * these questions are asked of a whole input of the join.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/effects.h"
#include "attach/filter_hazards.h"
#include "attach/plan_exprs.h"
#include "attach/scan_notes.h"
#include "compat.h"
#include "plan_tree.h"

/*
 * The PlannerInfo of some scan in a plan, or NULL.  It or one of its parents is
 * that of the plan's top node, and so knows the subqueries which that can read.
 */
PlannerInfo *
sj_root_below(const PlannedStmt *stmt, Plan *plan)
{
	const SjScanNote *note;
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return NULL;
	if ((note = sj_scan_note(stmt, sj_scanned_relid(plan))) != NULL)
		return note->root;

	foreach (lc, sj_plan_children(plan))
	{
		PlannerInfo *root = sj_root_below(stmt, lfirst(lc));

		if (root != NULL)
			return root;
	}
	return NULL;
}

static bool
node_has_effects(const PlannedStmt *stmt, PlannerInfo *root, Plan *plan)
{
	Index relid = sj_scanned_relid(plan);
	const SjScanNote *note = sj_scan_note(stmt, relid);

	if (IsA(plan, LockRows) || (relid > 0 && note == NULL))
		return true;
	if (note != NULL && sj_planned_has_effects(note->root, (Node *) note->rel))
		return true;
	return sj_planned_has_effects(
		root, (Node *) list_make3(plan->targetlist, plan->initPlan,
								  sj_input_expressions(plan)));
}

/* The partitioned or inherited table that a plan scans a part of, or NULL. */
static const RelOptInfo *
whole_table(const PlannedStmt *stmt, const Plan *plan)
{
	const SjScanNote *note =
		plan != NULL ? sj_scan_note(stmt, sj_scanned_relid(plan)) : NULL;
	const RelOptInfo *top;

	if (note == NULL || note->rel->top_parent_relids == NULL)
		return NULL;
	top = note->root->simple_rel_array[bms_singleton_member(
		note->rel->top_parent_relids)];
	return top->rtekind == RTE_RELATION ? top : NULL;
}

/* The ids of nodes that have none are remembered, for the next join up. */
bool
sj_plan_has_effects(const PlannedStmt *stmt, PlannerInfo *root, Plan *plan,
					Bitmapset **harmless)
{
	const RelOptInfo *cleared = NULL;
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL ||
		(IsA(plan, HashJoin) && bms_is_member(plan->plan_node_id, *harmless)))
		return false;
	if (node_has_effects(stmt, root, plan))
		return true;

	foreach (lc, sj_plan_children(plan))
	{
		const RelOptInfo *table = whole_table(stmt, lfirst(lc));

		/* The parts of a table all compute the same expressions. */
		if (table != NULL && table == cleared)
			continue;
		if (sj_plan_has_effects(stmt, root, lfirst(lc), harmless))
			return true;
		cleared = table;
	}
	if (IsA(plan, HashJoin))
		*harmless = bms_add_member(*harmless, plan->plan_node_id);
	return false;
}

bool
sj_plan_sees_hidden_rows(const PlannedStmt *stmt, Plan *plan)
{
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return false;
	if (sj_scanned_relid(plan) > 0 &&
		sj_scan_sees_hidden_rows(stmt, sj_scanned_relid(plan)))
		return true;

	foreach (lc, sj_plan_children(plan))
	{
		if (sj_plan_sees_hidden_rows(stmt, lfirst(lc)))
			return true;
	}
	return false;
}
