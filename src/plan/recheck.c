/*
 * recheck.c
 *		Finds the join that stands for a USING or FROM list of a write.
 *
 * When a row has changed under it, stock rechecks the new version against every
 * row that joined the old one.  A stock semi join rechecks one right row at
 * most.  Only our node can do more, so rewrite/write_join.c asks for it, and
 * keeps the plan only if the join got it.
 */
#include "postgres.h"

#include "context.h"
#include "plan/recheck.h"

/* The whole statement is its target, semi joined to what was the USING list. */
static bool
is_using_join(const SjCandidate *join)
{
	const PlannerInfo *root = join->root;

	return sj_context->planning.recheck_using && root->parent_root == NULL &&
		   join->jointype == JOIN_SEMI &&
		   (int) join->rels[SJ_LEFT]->relid == root->parse->resultRelation &&
		   bms_is_subset(root->all_baserels, join->joinrel->relids);
}

/* Give a join the recheck that it needs, if any, and say whether it does. */
bool
sj_flag_recheck(SjCandidate *join)
{
	if (!is_using_join(join))
		return false;
	join->flags |= SJ_FLAG_RECHECK_USING;
	return true;
}
