/*
 * level.c
 *		What is remembered about one query level while its joins are planned.
 */
#include "postgres.h"

#include "context.h"
#include "plan/level.h"

SjPlanLevel *
sj_plan_level(PlannerInfo *root)
{
	MemoryContext old;
	SjPlanLevel *level;

	/* Levels are planned one after another, so it is usually the last. */
	for (int i = list_length(sj_context->planning.join_levels) - 1; i >= 0; i--)
	{
		level = list_nth(sj_context->planning.join_levels, i);
		if (level->root == root)
			return level;
	}

	old = MemoryContextSwitchTo(root->planner_cxt);
	level = palloc0(sizeof(SjPlanLevel));
	level->root = root;
	sj_context->planning.join_levels =
		lappend(sj_context->planning.join_levels, level);
	MemoryContextSwitchTo(old);
	return level;
}
