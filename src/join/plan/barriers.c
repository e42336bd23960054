/*
 * barriers.c
 *		Whether a join meets row security or a security-barrier view.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/policies.h"
#include "join/plan/barriers.h"
#include "join/plan/join_notes.h"

/* A key filter may not get below the conditions that hide a side's rows. */
bool
sj_has_barrier(const SjCandidate *join, SjSideId side)
{
	Relids relids = sj_parent_relids(join->rels[side]);

	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
	{
		/* An outer join has a number, but no relation. */
		RelOptInfo *rel = join->root->simple_rel_array[relid];

		if (rel != NULL &&
			(sj_rel_has_policy(join->root, rel) ||
			 join->root->simple_rte_array[relid]->security_barrier))
			return true;
	}
	return false;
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
			const RangeTblEntry *entry = lfirst(lc);

			if (entry->security_barrier || entry->securityQuals != NIL)
				return true;
		}
	}
	return false;
}
