/*
 * memo.c
 *		What has been found out about a finished plan, while planning lasts.
 *
 * Memos are kept in the statement's context, since they outlast the memory of
 * whoever asks first.
 */
#include "postgres.h"

#include "common/context.h"
#include "plantree/memo.h"
#include "plantree/walk.h"

SjPlanMemo *
sj_plan_memo(const PlannedStmt *stmt)
{
	MemoryContext outer;
	SjPlanMemo *memo;
	ListCell *lc;

	foreach (lc, sj_context->plan_memos)
	{
		if (((SjPlanMemo *) lfirst(lc))->stmt == stmt)
			return lfirst(lc);
	}

	outer = MemoryContextSwitchTo(sj_context->memory);
	memo = palloc0(sizeof(SjPlanMemo));
	memo->stmt = stmt;
	sj_context->plan_memos = lcons(memo, sj_context->plan_memos);
	MemoryContextSwitchTo(outer);
	return memo;
}

SjNodeMemo *
sj_node_memo(const PlannedStmt *stmt, const Plan *plan)
{
	SjPlanMemo *memo = sj_plan_memo(stmt);
	int id = plan->plan_node_id;

	if (id >= memo->node_slots)
	{
		int slots = 2 * (id + 8);
		SjNodeMemo **nodes = MemoryContextAllocZero(
			sj_context->memory, slots * sizeof(SjNodeMemo *));

		for (int i = 0; i < memo->node_slots; i++)
			nodes[i] = memo->nodes[i];
		memo->nodes = nodes;
		memo->node_slots = slots;
	}
	if (memo->nodes[id] == NULL || memo->nodes[id]->plan != plan)
	{
		memo->nodes[id] =
			MemoryContextAllocZero(sj_context->memory, sizeof(SjNodeMemo));
		memo->nodes[id]->plan = plan;
	}
	return memo->nodes[id];
}

/*
 * The plan_node_id for a node that is being added to the plan.  Parallel query
 * finds a node's shared memory and its counters by that number.  The plan's
 * shape changes, so the next sj_plan_visits() walks it anew.
 */
int
sj_new_node_id(PlannedStmt *stmt)
{
	SjPlanMemo *memo = sj_plan_memo(stmt);
	ListCell *lc;

	foreach (lc, memo->next_node_id == 0 ? sj_plan_nodes(stmt) : NIL)
		memo->next_node_id =
			Max(memo->next_node_id, ((Plan *) lfirst(lc))->plan_node_id + 1);
	memo->visits = NIL;
	return memo->next_node_id++;
}
