/*
 * hazards.c
 *		What makes it unsafe to skip rows in part of a finished plan.
 *
 * Each join above a node asks about it again, so the answers are remembered.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/fallible.h"
#include "common/compat.h"
#include "nodes/filter.h"
#include "nodes/registry.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/keeping.h"
#include "plantree/node_traits.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

/* Which security-barrier view do all the scans in a plan belong to? */
typedef struct SjBarrier
{
	bool none;				 /* no single one */
	const PlannerInfo *view; /* else NULL only if there is no scan */
} SjBarrier;

typedef struct SjNodeHazards
{
	bool effects_known;
	bool effects;
	bool can_fail_known;
	bool can_fail;
	bool picks_known;
	bool picks;
	bool barrier_known;
	SjBarrier barrier;
} SjNodeHazards;

static SjNodeHazards *
hazards_of(SjHazards *hazards, const Plan *plan)
{
	int id = plan->plan_node_id;

	CHECK_FOR_INTERRUPTS();
	if (id >= hazards->nnodes)
	{
		int nnodes = 2 * (id + 8);
		SjNodeHazards **nodes = palloc0(nnodes * sizeof(SjNodeHazards *));

		for (int i = 0; i < hazards->nnodes; i++)
			nodes[i] = hazards->nodes[i];
		hazards->nodes = nodes;
		hazards->nnodes = nnodes;
	}
	if (hazards->nodes[id] == NULL)
		hazards->nodes[id] = palloc0(sizeof(SjNodeHazards));
	return hazards->nodes[id];
}

/* Another extension's scan may keep expressions where we cannot see them. */
static bool
node_has_effects(SjHazards *hazards, Plan *plan)
{
	const PlannedStmt *stmt = hazards->stmt;

	if (IsA(plan, LockRows) ||
		(IsA(plan, NestLoop) && sj_runs_show(stmt, innerPlan(plan))) ||
		sj_evaluation_shows(stmt, (Node *) sj_plan_expressions(stmt, plan)))
		return true;
	if (IsA(plan, CteScan))
		return sj_plan_has_effects(
			hazards, sj_subplan_tree(stmt, ((CteScan *) plan)->ctePlanId));
	if (IsA(plan, CustomScan) && !sj_is_our_node(plan))
	{
		const SjScanNote *note = sj_scan_note(stmt, sj_scanned_relid(plan));

		return note != NULL &&
			   contain_volatile_functions((Node *) list_make2(
				   note->rel->baserestrictinfo, note->rel->reltarget->exprs));
	}
	return false;
}

/*
 * A skipped row spares more than the nodes that it would have passed.  A nested
 * loop runs its inner side less often, and a hash join may never build.  So
 * this is asked of a node and all below it.
 */
bool
sj_plan_has_effects(SjHazards *hazards, Plan *plan)
{
	SjNodeHazards *node;
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return false;

	node = hazards_of(hazards, plan);
	if (!node->effects_known)
	{
		node->effects = node_has_effects(hazards, plan);
		foreach (lc, sj_plan_children(plan))
			node->effects =
				node->effects || sj_plan_has_effects(hazards, lfirst(lc));
		node->effects_known = true;
	}
	return node->effects;
}

/* Any subquery counts, and so does reading the result of one. */
bool
sj_expr_can_fail(const SjHazards *hazards, Node *expr)
{
	return sj_can_fail(NULL, expr) ||
		   sj_initplans_read(hazards->stmt, expr) != NIL;
}

/* The node itself, whatever its inputs do. */
bool
sj_plan_node_can_fail(SjHazards *hazards, Plan *plan)
{
	SjNodeHazards *node = hazards_of(hazards, plan);

	if (!node->can_fail_known)
		node->can_fail = sj_expr_can_fail(
			hazards, (Node *) sj_plan_expressions(hazards->stmt, plan));
	node->can_fail_known = true;
	return node->can_fail;
}

bool
sj_plan_node_picks(SjHazards *hazards, Plan *plan)
{
	SjNodeHazards *node = hazards_of(hazards, plan);

	if (!node->picks_known)
		node->picks = sj_picks_among_rows(plan);
	node->picks_known = true;
	return node->picks;
}

static SjBarrier
common_barrier(SjHazards *hazards, Plan *plan)
{
	SjNodeHazards *node = hazards_of(hazards, plan);
	SjBarrier *common = &node->barrier;
	const SjScanNote *note;
	ListCell *lc;

	check_stack_depth();
	if (node->barrier_known)
		return *common;
	node->barrier_known = true;

	if ((note = sj_scan_note(hazards->stmt, sj_scanned_relid(plan))) != NULL)
	{
		common->view = sj_outermost_barrier(note->root);
		common->none = common->view == NULL;
		return *common;
	}
	foreach (lc, sj_plan_children(plan))
	{
		SjBarrier below = lfirst(lc) != NULL
							  ? common_barrier(hazards, lfirst(lc))
							  : (SjBarrier){0};

		if (common->view == NULL)
			common->view = below.view;
		common->none |=
			below.none || (below.view != NULL && below.view != common->view);
	}
	return *common;
}

static bool
returns_every_row(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
		case T_Gather:
		case T_GatherMerge:
		case T_Hash:
		case T_IncrementalSort:
		case T_Material:
		case T_MergeAppend:
		case T_Result:
		case T_Sort:
		case T_SubqueryScan:
			return plan->qual == NIL;
		default:
			return sj_is_custom_plan(plan, &sj_collector_methods);
	}
}

/*
 * May the node be part of a security-barrier view, and read rows that the view
 * does not show?  The finished plan often has no Subquery Scan to mark the top
 * of a view, so only a scan from elsewhere proves that a node is outside it.
 */
bool
sj_may_hide_input_rows(SjHazards *hazards, Plan *plan)
{
	return sj_any_barrier_planned() && !returns_every_row(plan) &&
		   !common_barrier(hazards, plan).none;
}
