/*
 * stock_path.c
 *		How the stock server would run a join, and how much of it.
 *
 * The plan above the join does not exist yet, so these go by the statement, and
 * by the paths that core has found so far.
 */
#include "postgres.h"

#include "common/compat.h"
#include "common/finder.h"
#include "join/plan/join_notes.h"
#include "join/plan/path_node.h"
#include "join/plan/stock_path.h"

/* An aggregate without GROUP BY reads all rows before it returns one. */
static bool
aggregates_all_rows(const PlannerInfo *root)
{
	return root->parse->hasAggs && root->parse->groupClause == NIL;
}

/*
 * Does the query level return a path's first rows before it has read the last?
 * The first column of its order is enough for an incremental sort.
 */
static bool
is_streamed(const PlannerInfo *root, const Path *path)
{
	if (aggregates_all_rows(root))
		return false;
	return root->query_pathkeys == NIL ||
		   (path->pathkeys != NIL &&
			linitial(path->pathkeys) == linitial(root->query_pathkeys));
}

/*
 * The share of the join's rows that core expects a LIMIT or a cursor to take.
 */
static double
wanted_share(const SjCandidate *join)
{
	double wanted = join->root->tuple_fraction;

	if (wanted <= 0)
		return 1;
	return Min(wanted < 1 ? wanted : wanted / join->joinrel->rows, 1);
}

/* The cost of the rows that the query level will fetch, in its order. */
static Cost
cost_to_consumer(const SjCandidate *join, const Path *path)
{
	Path sorted;

	if (is_streamed(join->root, path))
		return path->startup_cost +
			   wanted_share(join) * (path->total_cost - path->startup_cost);
	if (aggregates_all_rows(join->root))
		return path->total_cost;

	sj_cost_sort(&sorted, join->root, path);
	return sorted.total_cost;
}

/* The best of core's serial or partial paths for the join, or NULL. */
const Path *
sj_stock_path(const SjCandidate *join, bool parallel)
{
	const Path *best = NULL;
	Cost best_cost = 0;
	ListCell *lc;

	foreach (lc, parallel ? join->joinrel->partial_pathlist
						  : join->joinrel->pathlist)
	{
		const Path *path = lfirst(lc);
		Cost cost;

		if (path->param_info != NULL || sj_is_join_path(path) ||
			(best != NULL && sj_disabled_nodes(path) > sj_disabled_nodes(best)))
			continue;

		cost = cost_to_consumer(join, path);
		if (best == NULL || cost < best_cost)
		{
			best = path;
			best_cost = cost;
		}
	}
	return best;
}

/* Is it a nested loop over the whole right side, with no index probes? */
bool
sj_is_plain_nested_loop(const Path *path, const SjCandidate *join)
{
	const JoinPath *loop = (const JoinPath *) path;

	return path != NULL && IsA(path, NestPath) && path->param_info == NULL &&
		   loop->innerjoinpath->parent == join->rels[SJ_RIGHT] &&
		   loop->innerjoinpath->param_info == NULL;
}

/* Does the join hold all the relations of its query level? */
bool
sj_is_last_join(const SjCandidate *join)
{
	return bms_is_subset(join->root->all_baserels,
						 sj_parent_relids(join->joinrel));
}

/*
 * A merge join ends with either of its inputs.  A semi or anti join may loop
 * over its right side, and leave it at the first match.
 */
static bool
later_join_may_stop(const SjCandidate *join, const Path *stock)
{
	ListCell *lc;

	if (sj_is_last_join(join))
		return false;

	foreach (lc, join->root->join_info_list)
	{
		const SpecialJoinInfo *later = lfirst(lc);

		if ((later->jointype == JOIN_SEMI || later->jointype == JOIN_ANTI) &&
			bms_is_subset(sj_parent_relids(join->joinrel),
						  later->syn_righthand))
			return true;
	}
	return stock->pathkeys != NIL;
}

/*
 * Might whatever reads a subquery leave it before its end?  Its readers are
 * known only if it is alone in a FROM list.  A CTE or a sublink is planned
 * before its parent's relations exist.
 */
static bool
parent_may_stop(const PlannerInfo *subquery)
{
	const PlannerInfo *parent = subquery->parent_root;

	/* WHERE row_number <= 20 ends a window function's input. */
	return subquery->parse->hasWindowFuncs ||
		   parent->simple_rel_array == NULL ||
		   bms_membership(parent->all_baserels) == BMS_MULTIPLE;
}

/* Might stock's path be left before it has returned all its rows? */
bool
sj_may_stop_early(const SjCandidate *join, const Path *stock)
{
	const PlannerInfo *root = join->root;

	if (later_join_may_stop(join, stock))
		return true;
	if (!is_streamed(root, stock))
		return false;

	/* The fraction is set by a LIMIT, a cursor, EXISTS and ANY. */
	while (root->tuple_fraction == 0)
	{
		if (root->parent_root == NULL)
			return false;
		if (parent_may_stop(root))
			return true;

		root = root->parent_root;
		if (aggregates_all_rows(root) ||
			(root->query_pathkeys != NIL && stock->pathkeys == NIL))
			return false;
	}
	return true;
}

/* The values that enclosing queries pass to a query level, by paramid. */
static Bitmapset *
outer_parameters(const PlannerInfo *root)
{
	Bitmapset *ids = NULL;
	ListCell *lc;

	while ((root = root->parent_root) != NULL)
	{
		foreach (lc, root->plan_params)
			ids =
				bms_add_member(ids, lfirst_node(PlannerParamItem, lc)->paramId);
		if (root->hasRecursion)
			ids = bms_add_member(ids, root->wt_param_id);
	}
	return ids;
}

static bool
is_parameter_among(Node *node, SjFinder *finder)
{
	return IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC &&
		   bms_is_member(((Param *) node)->paramid, finder->arg);
}

/*
 * Is the join in a correlated or recursive subquery, with a right side that is
 * not seen to change from one rescan to the next?
 */
bool
sj_is_rescanned_with_same_right(const SjCandidate *join)
{
	Relids right = join->rels[SJ_RIGHT]->relids;
	Bitmapset *ids = outer_parameters(join->root);

	for (int relid = -1; (relid = bms_next_member(right, relid)) >= 0;)
	{
		const RelOptInfo *rel = join->root->simple_rel_array[relid];

		if (rel != NULL &&
			sj_find_in_expr(rel->baserestrictinfo, is_parameter_among, ids))
			return false;
	}
	return !bms_is_empty(ids);
}
