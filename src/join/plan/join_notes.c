/*
 * join_notes.c
 *		What is remembered about one query level while its joins are planned.
 */
#include "postgres.h"

#include "common/context.h"
#include "join/plan/join_notes.h"

SjJoinNotes *
sj_join_notes(PlannerInfo *root)
{
	MemoryContext old;
	SjJoinNotes *notes;

	/* Levels are planned one after another, so it is usually the last. */
	for (int i = list_length(sj_context->planning.join_notes) - 1; i >= 0; i--)
	{
		notes = list_nth(sj_context->planning.join_notes, i);
		if (notes->root == root)
			return notes;
	}

	old = MemoryContextSwitchTo(root->planner_cxt);
	notes = palloc0(sizeof(SjJoinNotes));
	notes->root = root;
	sj_context->planning.join_notes =
		lappend(sj_context->planning.join_notes, notes);
	MemoryContextSwitchTo(old);
	return notes;
}
