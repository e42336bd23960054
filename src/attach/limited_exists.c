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

#include "attach/limited_exists.h"
#include "decision.h"
#include "settings.h"

/* The probes must be expected to be this many times cheaper. */
#define MARGIN 4

#define PROHIBITIVE_COST ((Cost) FLT_MAX)

static bool
probes_index(const PlannerInfo *root, const SubPlan *subplan)
{
	const Plan *plan = planner_subplan_get_plan(root, subplan);

	if (IsA(plan, IndexScan))
		return ((const IndexScan *) plan)->indexqual != NIL;
	if (IsA(plan, IndexOnlyScan))
		return ((const IndexOnlyScan *) plan)->indexqual != NIL;
	return IsA(plan, BitmapHeapScan);
}

static bool
prefer_probes(Node *node, PlannerInfo *root)
{
	SubPlan *probing;
	SubPlan *hashed;

	if (node == NULL || !IsA(node, AlternativeSubPlan))
		return expression_tree_walker(node, prefer_probes, root);

	probing = linitial(((AlternativeSubPlan *) node)->subplans);
	hashed = llast(((AlternativeSubPlan *) node)->subplans);
	if (hashed->useHashTable && hashed->startup_cost < PROHIBITIVE_COST &&
		probes_index(root, probing) &&
		MARGIN * root->limit_tuples * probing->per_call_cost <
			hashed->startup_cost)
	{
		hashed->startup_cost = PROHIBITIVE_COST;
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
			prefer_probes((Node *) target->expr, root);
	}
}
