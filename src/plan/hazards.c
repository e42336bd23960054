/*
 * hazards.c
 *		Finding what makes it unsafe to skip rows or to read them out of turn.
 *
 * The node reads fewer rows than stock and compares them in another order.
 * That changes how often a volatile function runs, and which rows a subquery
 * locks.  A key filter also sees rows before the quals that would hide them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/effects.h"
#include "analyze/policies.h"
#include "analyze/search.h"
#include "plan/hazards.h"
#include "plan/join_notes.h"

static bool
is_barrier(Node *node, const Node *parent)
{
	const RangeTblEntry *entry = (RangeTblEntry *) node;

	return IsA(node, RangeTblEntry) &&
		   (entry->security_barrier || entry->securityQuals != NIL);
}

static bool
hides_rows(PlannerInfo *root, RelOptInfo *rel)
{
	return sj_rel_has_policy(root, rel) ||
		   sj_search(NULL, root, (Node *) root->simple_rte_array[rel->relid],
					 is_barrier);
}

static void
inspect_relation(SjJoinNotes *notes, int relid)
{
	PlannerInfo *root = notes->root;
	RelOptInfo *rel = root->simple_rel_array[relid];

	/* An outer join has a number, but no relation. */
	bool effects = rel != NULL && sj_planned_has_effects(root, (Node *) rel);
	bool barrier = rel != NULL && hides_rows(root, rel);
	MemoryContext old = MemoryContextSwitchTo(root->planner_cxt);

	notes->inspected = bms_add_member(notes->inspected, relid);
	if (effects)
		notes->volatile_rels = bms_add_member(notes->volatile_rels, relid);
	if (barrier)
		notes->barrier_rels = bms_add_member(notes->barrier_rels, relid);
	MemoryContextSwitchTo(old);
}

static const SjJoinNotes *
inspect_relations(PlannerInfo *root, Relids relids)
{
	SjJoinNotes *notes = sj_join_notes(root);

	if (bms_is_subset(relids, notes->inspected))
		return notes;
	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
	{
		if (!bms_is_member(relid, notes->inspected))
			inspect_relation(notes, relid);
	}
	return notes;
}

/* In either side, or in a clause that joins them to anything. */
bool
sj_has_side_effects(const SjCandidate *join)
{
	Relids relids = sj_parent_relids(join->joinrel);

	return bms_overlap(relids,
					   inspect_relations(join->root, relids)->volatile_rels);
}

/* Does row security or a security-barrier view hide some of a side's rows? */
bool
sj_has_barrier(const SjCandidate *join, SjSideId side)
{
	Relids relids = sj_parent_relids(join->rels[side]);

	return bms_overlap(relids,
					   inspect_relations(join->root, relids)->barrier_rels);
}

/* Could the join be part of a policy or of a security-barrier view? */
bool
sj_may_be_behind_barrier(const SjCandidate *join)
{
	ListCell *lc;

	for (PlannerInfo *up = join->root->parent_root; up != NULL;
		 up = up->parent_root)
	{
		CHECK_FOR_INTERRUPTS();
		foreach (lc, up->parse->rtable)
		{
			if (is_barrier(lfirst(lc), NULL))
				return true;
		}
	}
	return false;
}
