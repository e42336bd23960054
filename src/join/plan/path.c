/*
 * path.c
 *		Making the join node's paths.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"

#include "common/compat.h"
#include "common/context.h"
#include "join/plan/cost.h"
#include "join/plan/create.h"
#include "join/plan/inputs.h"
#include "join/plan/path.h"

static const CustomPathMethods path_methods = {
	.CustomName = SJ_NODE_NAME,
	.PlanCustomPath = sj_create_plan,
};

/* Have an input also compute the keys that it lacks. */
static Path *
with_computed_columns(const SjCandidate *join, SjSideId side, Path *input)
{
	List *exprs = sj_candidate_key_exprs(join, side);
	PathTarget *target = NULL;
	ListCell *lc;

	foreach (lc, exprs)
	{
		if (sj_is_column(lfirst(lc)))
			continue;
		if (target == NULL)
			target = copy_pathtarget(input->pathtarget);
		add_new_column_to_pathtarget(target, lfirst(lc));
	}

	if (target == NULL)
		return input;
	return (Path *) create_projection_path(
		join->root, input->parent, input,
		set_pathtarget_cost_width(join->root, target));
}

/* The cheapest unparameterized path, less what a key filter would save it. */
static Path *
cheapest_input(const SjCandidate *join, List *paths, bool filtered,
			   bool parallel)
{
	Path *best = NULL;
	Cost best_cost = 0;
	ListCell *lc;

	foreach (lc, paths)
	{
		Path *path = lfirst(lc);
		Cost cost;

		if (path->param_info != NULL || (parallel && !path->parallel_safe) ||
			(best != NULL && sj_disabled_nodes(path) > sj_disabled_nodes(best)))
			continue;

		cost = path->total_cost -
			   (filtered ? sj_cost_saved_by_filter(join, path) : 0);
		if (best == NULL || cost < best_cost)
		{
			best = path;
			best_cost = cost;
		}
	}
	return best;
}

/*
 * Should participants share the build side's scan?  Its best partial path can
 * cost far more than a whole one that uses an index.
 */
static bool
is_better_shared(const RelOptInfo *rel)
{
	Path *whole = get_cheapest_parallel_safe_total_inner(rel->pathlist);

	return rel->partial_pathlist != NIL &&
		   (whole == NULL || compare_path_costs(linitial(rel->partial_pathlist),
												whole, TOTAL_COST) <= 0);
}

/*
 * In parallel, the side that is streamed must be partial.  The other need not
 * be; then one participant reads it for all.  Returns NULL for want of inputs.
 */
SjPath *
sj_path_create(const SjCandidate *join, SjSideId build, bool parallel,
			   bool count_on_filter)
{
	SjPath *result = (SjPath *) newNode(sizeof(SjPath), T_CustomPath);
	Path *path = &result->custom.path;
	bool filtered = count_on_filter && build == SJ_LEFT &&
					(join->flags & SJ_FLAG_FILTER_RIGHT);

	result->join = join;
	result->flags = join->flags | (build == SJ_LEFT ? SJ_FLAG_BUILD_LEFT : 0);
	result->custom.methods = &path_methods;
	result->custom.flags = CUSTOMPATH_SUPPORT_PROJECTION;
	sj_set_custom_restrictinfo(&result->custom, join->restrictlist);
	path->pathtype = T_CustomScan;
	path->parent = join->joinrel;
	path->pathtarget = join->target;
	path->parallel_aware = parallel;
	path->parallel_safe = join->joinrel->consider_parallel;

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		const RelOptInfo *rel = join->rels[side];
		bool partial = parallel && (side != build || is_better_shared(rel));
		Path *input = cheapest_input(
			join, partial ? rel->partial_pathlist : rel->pathlist,
			filtered && side == SJ_RIGHT, parallel);

		if (input == NULL)
			return NULL;
		if (partial && side == build)
			result->flags |= SJ_FLAG_PARTIAL_BUILD;

		/* Either side may be the larger, and each is priced for its workers. */
		path->parallel_workers =
			Max(path->parallel_workers, partial ? input->parallel_workers : 0);

		input = with_computed_columns(join, side, input);
		path->parallel_safe &= input->parallel_safe;
		sj_add_disabled_nodes(path, input);
		result->custom.custom_paths =
			lappend(result->custom.custom_paths, input);
	}

	if (parallel && !path->parallel_safe)
		return NULL;
	path->rows = clamp_row_est(join->joinrel->rows / sj_parallel_divisor(path));
	sj_cost_path(result, filtered);
	return result;
}

/*
 * Above the node, the plan expects ROWID_VARs, for which the node has the
 * result relation's own columns; see sj_identity_column().  An Append matches
 * its child's columns by position, so put one on top.  As it has one child,
 * setrefs.c removes it again.
 */
static Path *
hide_identities(const SjCandidate *join, Path *path)
{
	PathTarget *target;
	ListCell *lc;

	if (join->root->row_identity_vars == NIL)
		return path;

	target = copy_pathtarget(join->target);
	foreach (lc, target->exprs)
		lfirst(lc) = sj_identity_column(join->root, lfirst(lc));
	if (equal(target->exprs, join->target->exprs))
		return path;

	path->pathtarget = target;
	return (Path *) create_append_path(join->root, join->joinrel,
									   list_make1(path), NIL, NIL, NULL, 0,
									   false, -1);
}

/* add_path() may free the path. */
void
sj_path_add(SjPath *path)
{
	sj_context->planning.steered = true;
	if (path->custom.path.parallel_aware)
		add_partial_path(path->join->joinrel, &path->custom.path);
	else
		add_path(path->join->joinrel,
				 hide_identities(path->join, &path->custom.path));
}
