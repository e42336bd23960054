/*
 * hidden_rows.c
 *		Where a finished plan has rows that a policy or a barrier view hides.
 *
 * Only leakproof functions may be called on such rows, and no count that we
 * show may include them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/policies.h"
#include "common/compat.h"
#include "nodes/filter.h"
#include "plantree/hidden_rows.h"
#include "plantree/memo.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

/* Its address stands for "the scans have no one barrier view in common". */
static const char no_common_barrier;

/* May the scan read such rows? */
bool
sj_scan_sees_hidden_rows(const PlannedStmt *stmt, Index scanrelid)
{
	const SjScanNote *note = sj_scan_note(stmt, scanrelid);

	return note == NULL || sj_rel_has_policy(note->root, note->rel) ||
		   sj_outermost_barrier(note->root) != NULL;
}

/* May any of its scans?  A Subquery Scan speaks for all that is below it. */
bool
sj_plan_sees_hidden_rows(const PlannedStmt *stmt, Plan *plan)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (sj_scanned_relid(plan) != 0)
		return sj_scan_sees_hidden_rows(stmt, sj_scanned_relid(plan));

	foreach (lc, sj_plan_children(plan))
	{
		if (sj_plan_sees_hidden_rows(stmt, lfirst(lc)))
			return true;
	}
	return false;
}

bool
sj_statement_hides_rows(const PlannedStmt *stmt)
{
	SjPlanMemo *memo = sj_plan_memo(stmt);
	ListCell *lc;

	if (memo->hides_rows == SJ_UNASKED)
	{
		memo->hides_rows = SJ_NO;
		foreach (lc, sj_plan_nodes(stmt))
		{
			Index relid = sj_scanned_relid(lfirst(lc));

			if (relid != 0 && sj_scan_sees_hidden_rows(stmt, relid))
				memo->hides_rows = SJ_YES;
		}
	}
	return memo->hides_rows == SJ_YES;
}

/* The view that all the scans in a plan belong to; NULL if it has no scan. */
static const void *
common_barrier(const PlannedStmt *stmt, Plan *plan)
{
	SjNodeMemo *memo = sj_node_memo(stmt, plan);
	const SjScanNote *note;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (memo->barrier_known)
		return memo->barrier;
	memo->barrier_known = true;

	if ((note = sj_scan_note(stmt, sj_scanned_relid(plan))) != NULL)
	{
		memo->barrier = sj_outermost_barrier(note->root);
		if (memo->barrier == NULL)
			memo->barrier = &no_common_barrier;
		return memo->barrier;
	}
	foreach (lc, sj_plan_children(plan))
	{
		const void *below = common_barrier(stmt, lfirst(lc));

		if (memo->barrier == NULL)
			memo->barrier = below;
		else if (below != NULL && below != memo->barrier)
			memo->barrier = &no_common_barrier;
	}
	return memo->barrier;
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
 * May the node be part of a security-barrier view?  The finished plan often has
 * no Subquery Scan to mark the top of a view, so only a scan from elsewhere
 * proves that a node is outside it.
 */
bool
sj_may_be_in_barrier(const PlannedStmt *stmt, Plan *plan)
{
	return sj_any_barrier_planned() &&
		   common_barrier(stmt, plan) != &no_common_barrier;
}

/* May it also be the one that removes rows which the view does not show? */
bool
sj_may_hide_input_rows(const PlannedStmt *stmt, Plan *plan)
{
	return !returns_every_row(plan) && sj_may_be_in_barrier(stmt, plan);
}
