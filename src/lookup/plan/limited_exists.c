/*
 * limited_exists.c
 *		Index probes, not a hash table, for an EXISTS that a LIMIT cuts short.
 *
 *		SELECT id, EXISTS (SELECT FROM r WHERE r.k = l.id) FROM l LIMIT 50
 *
 * The server plans such an EXISTS both ways.  It picks one at the very end, as
 * if every row of l were to be returned, and so hashes all of r for 50 rows.
 * Only that choice reads the cost of the hashed plan, so raising it is enough.
 */
#include "postgres.h"

#include <float.h>

#include "nodes/nodeFuncs.h"
#include "nodes/plannodes.h"
#include "utils/lsyscache.h"

#include "analyze/fallible.h"
#include "common/context.h"
#include "common/decision.h"
#include "common/finder.h"
#include "common/settings.h"
#include "lookup/plan/limited_exists.h"
#include "plantree/walk.h"

/* The probes must be expected to be this many times cheaper. */
#define MARGIN 4

#define PROHIBITIVE_COST ((Cost) FLT_MAX)

/* Does one descent of the index find a row, or show that there is none? */
static bool
decides_at_once(const Plan *plan)
{
	ListCell *lc;

	if (IsA(plan, BitmapHeapScan) || plan->qual != NIL)
		return false;

	foreach (lc, sj_index_conditions(plan))
	{
		OpExpr *test = lfirst(lc);
		Var *column = IsA(test, OpExpr) ? linitial(test->args) : NULL;

		if (column == NULL || !IsA(column, Var) ||
			column->varattno != foreach_current_index(lc) + 1 ||
			!op_mergejoinable(test->opno, column->vartype))
			return false;
	}
	return true;
}

/*
 * The server's cost of a call assumes an early match, so any other probe is
 * charged in full.  Even that is for an average key.  A frequent one costs at
 * most the table, which is no loss if hashing would read all of that too.
 */
static bool
probes_are_cheaper(const PlannerInfo *root, const SubPlan *probing,
				   const SubPlan *hashed)
{
	const Plan *plan = planner_subplan_get_plan(root, probing);
	Cost each = probing->per_call_cost;

	if (!decides_at_once(plan))
	{
		const Plan *read = planner_subplan_get_plan(root, hashed);

		if (!IsA(read, SeqScan))
			return false;
		each = plan->total_cost;
	}
	return MARGIN * root->limit_tuples * each < hashed->startup_cost;
}

/*
 * Stock computes the outer value only if it has hashed a row, and may test the
 * conditions in another order.
 */
static bool
probes_safely(PlannerInfo *root, const SubPlan *probing, const SubPlan *hashed)
{
	const Plan *plan = planner_subplan_get_plan(root, probing);

	return sj_index_conditions(plan) != NIL &&
		   !sj_can_fail(root, hashed->testexpr) &&
		   !sj_can_fail(root, (Node *) plan->qual);
}

static bool
prefer_probes(Node *node, SjFinder *finder)
{
	PlannerInfo *root = finder->arg;
	SubPlan *probing;
	SubPlan *hashed;

	/* A PlaceHolderVar is computed below an outer join, for all of its rows. */
	finder->skip_children =
		IsA(node, PlaceHolderVar) || IsA(node, AlternativeSubPlan);
	if (!IsA(node, AlternativeSubPlan))
		return false;

	probing = linitial(((AlternativeSubPlan *) node)->subplans);
	hashed = llast(((AlternativeSubPlan *) node)->subplans);
	if (hashed->useHashTable && hashed->startup_cost < PROHIBITIVE_COST &&
		probes_safely(root, probing, hashed) &&
		probes_are_cheaper(root, probing, hashed))
	{
		hashed->startup_cost = PROHIBITIVE_COST;
		sj_context->planning.steered = true;
		sj_decide(SJ_SUBQUERY_LOOKUP, SJ_ACCEPT,
				  "index probes for an EXISTS under LIMIT");
	}
	return false;
}

/*
 * A subquery may be rerun, and a sort key is computed for every row.  Any other
 * dear output waits until after a sort.  The planner leaves limit_tuples unset
 * where rows are grouped.
 */
void
sj_prefer_probes_under_limit(PlannerInfo *root)
{
	ListCell *lc;

	if (root->limit_tuples <= 0 || root->parent_root != NULL ||
		!root->parse->hasSubLinks ||
		sj_feature_mode(SJ_SUBQUERY_LOOKUP) == SJ_MODE_OFF)
		return;

	foreach (lc, root->processed_tlist)
	{
		TargetEntry *target = lfirst(lc);

		if (target->ressortgroupref == 0)
			sj_find_in_expr(target->expr, prefer_probes, root);
	}
}
