/*
 * recheck.c
 *		Finds the join that stands for a USING or FROM list of a write.
 *
 * When a row was updated concurrently, stock's EvalPlanQual tests the new
 * version against every row that joined the old one.  Core's semi join tests
 * one right row at most.  Only our node can do more, so rewrite/write_join.c
 * asks for it, and keeps the plan only if the join got it.
 */
#include "postgres.h"

#include "optimizer/clauses.h"

#include "common/context.h"
#include "join/plan/recheck.h"
#include "plantree/exprs.h"
#include "plantree/walk.h"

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

/* Given the same input, does a second copy of the node return the same rows? */
static bool
repeats_its_rows(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
		case T_BitmapAnd:
		case T_BitmapHeapScan:
		case T_BitmapIndexScan:
		case T_BitmapOr:
		case T_Hash:
		case T_HashJoin:
		case T_IncrementalSort:
		case T_IndexOnlyScan:
		case T_IndexScan:
		case T_Material:
		case T_Memoize:
		case T_MergeAppend:
		case T_MergeJoin:
		case T_NestLoop:
		case T_Result:
		case T_SeqScan:
		case T_Sort:
		case T_SubqueryScan:
		case T_ValuesScan:
			return true;
		default:
			return sj_is_join_plan(plan);
	}
}

static bool
may_give_other_rows(Plan *plan, const void *unused)
{
	if (!repeats_its_rows(plan) || plan->initPlan != NIL ||
		contain_subplans((Node *) plan->targetlist))
		return true;
	return contain_subplans((Node *) sj_input_expressions(plan));
}

/*
 * Under EvalPlanQual the node reads the whole right side again, in a second
 * copy of its plan, where stock only fetches the rows that it had joined.
 * Would that give the same rows?  The rewrite has ruled out side effects.
 */
bool
sj_recheck_may_read_again(Plan *plan)
{
	return sj_find_in_plan(plan, may_give_other_rows, NULL) == NULL;
}
