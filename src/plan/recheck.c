/*
 * recheck.c
 *		Keeps a rewritten write or row lock right under concurrent updates.
 *
 * A NOT IN is recognised by a number in the location field of its conjuncts.
 * The planner copies that field along, and nothing reads a negative one.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "plan/candidate.h"
#include "plan/recheck.h"
#include "plan_tree.h"

#define FIRST_MARK (-2)

void
sj_mark_not_in(SjRechecks *rechecks, List *conjuncts)
{
	ListCell *lc;

	foreach (lc, conjuncts)
		lfirst_node(BooleanTest, lc)->location = FIRST_MARK - rechecks->not_ins;
	rechecks->not_ins++;
}

static Bitmapset *
add_mark(Bitmapset *marks, const Expr *clause)
{
	if (IsA(clause, BooleanTest) &&
		((BooleanTest *) clause)->location <= FIRST_MARK)
		return bms_add_member(marks,
							  FIRST_MARK - ((BooleanTest *) clause)->location);
	return marks;
}

/* The whole statement is its target, semi joined to what was the USING list. */
static bool
is_using_join(const SjCandidate *join)
{
	const PlannerInfo *root = join->root;

	return sj_context->planning.rechecks->delete_using &&
		   root->parent_root == NULL && join->jointype == JOIN_SEMI &&
		   (int) join->rels[SJ_LEFT]->relid == root->parse->resultRelation &&
		   bms_is_subset(root->all_baserels, join->joinrel->relids);
}

bool
sj_flag_recheck(SjCandidate *join)
{
	ListCell *lc;

	/* The check below could not tell whether every partition got the node. */
	if (sj_context->planning.rechecks == NULL || IS_OTHER_REL(join->joinrel))
		return false;

	if (is_using_join(join))
		join->flags |= SJ_FLAG_RECHECK_USING;
	foreach (lc, join->jointype == JOIN_ANTI ? join->restrictlist : NIL)
	{
		if (add_mark(NULL, lfirst_node(RestrictInfo, lc)->clause) != NULL)
			join->flags |= SJ_FLAG_RECHECK_NOT_IN;
	}
	return (join->flags & (SJ_FLAG_RECHECK_NOT_IN | SJ_FLAG_RECHECK_USING)) !=
		   0;
}

/* Add the NOT INs that our nodes run within these plans. */
static Bitmapset *
collect_marks(Bitmapset *marks, List *plans)
{
	ListCell *plan_cell;
	ListCell *lc;

	check_stack_depth();
	foreach (plan_cell, plans)
	{
		Plan *plan = lfirst(plan_cell);

		if (plan == NULL)
			continue;
		if (sj_is_join_plan(plan) &&
			(sj_plan_flags((CustomScan *) plan) & SJ_FLAG_RECHECK_NOT_IN))
		{
			List *exprs = ((CustomScan *) plan)->custom_exprs;

			foreach (lc,
					 list_concat_copy(list_nth(exprs, SJ_EXPRS_NULL_AWARE_KEYS),
									  list_nth(exprs, SJ_EXPRS_RESIDUAL)))
				marks = add_mark(marks, lfirst(lc));
		}
		marks = collect_marks(marks, sj_plan_children(plan));
	}
	return marks;
}

bool
sj_plan_rechecks(const SjRechecks *rechecks, PlannedStmt *stmt)
{
	return rechecks->not_ins == 0 ||
		   bms_num_members(collect_marks(
			   NULL, lcons(stmt->planTree, list_copy(stmt->subplans)))) ==
			   rechecks->not_ins;
}
