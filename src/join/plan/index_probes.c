/*
 * index_probes.c
 *		Whether the node's scan may replace a nested loop's index probes.
 */
#include "postgres.h"

#include "analyze/row_bounds.h"
#include "common/work_units.h"
#include "join/plan/inputs.h"
#include "join/plan/join_notes.h"
#include "join/plan/index_probes.h"
#include "join/plan/stock_path.h"

/* A way to fetch one side's rows for a row of the other, or NULL. */
const Path *
sj_probing_path(const SjCandidate *join, SjSideId probed)
{
	Relids driver = sj_parent_relids(join->rels[sj_other_side(probed)]);
	ListCell *lc;

	/* The right side can come first only if its keys can be made distinct. */
	if (probed == SJ_LEFT &&
		(join->jointype == JOIN_ANTI ||
		 (join->jointype == JOIN_SEMI && join->residual != NIL)))
		return NULL;

	foreach (lc, join->rels[probed]->cheapest_parameterized_paths)
	{
		const Path *path = lfirst(lc);

		if (path->param_info != NULL &&
			bms_is_subset(PATH_REQ_OUTER(path), driver))
			return path;
	}
	return NULL;
}

static double
estimated_probes(const SjCandidate *join, SjSideId probed)
{
	return probed == SJ_RIGHT ? join->rels[SJ_LEFT]->rows
							  : join->distinct[SJ_RIGHT];
}

/*
 * Might probes of one side be too fast to give up?
 *
 * Without a residual a scan gains a constant factor at best, which is not worth
 * a bet that the statistics are fresh.  With one, each probe may read all its
 * key's rows, and the join be quadratic.
 */
bool
sj_probes_may_win(const SjCandidate *join, SjSideId probed)
{
	const RelOptInfo *driver = join->rels[sj_other_side(probed)];
	SjRowBounds bounds;
	double probes = estimated_probes(join, probed);
	double fewest;
	double driving;
	double scanning;

	if (sj_probing_path(join, probed) == NULL)
		return false;

	bounds = sj_row_bounds(join->root, driver);
	fewest =
		Min(join->residual != NIL ? bounds.fewest : bounds.certain, probes);
	driving = sj_scan_size(driver->cheapest_total_path).sequential;
	scanning =
		driving + sj_scan_size(join->rels[probed]->cheapest_total_path).rows;
	return !sj_keeps_loss_bounded(
		(SjAmount){scanning, scanning},
		(SjAmount){driving + probes * SJ_PROBE, driving + fewest * SJ_PROBE});
}

/* A merge join reads an index only as far as the other side's last key. */
static bool
reads_by_index(const Path *path, const RelOptInfo *rel)
{
	const MergePath *merge = (const MergePath *) path;
	const JoinPath *join = (const JoinPath *) path;

	if (path != NULL && IsA(path, NestPath))
		return bms_overlap(join->innerjoinpath->parent->relids, rel->relids) &&
			   join->innerjoinpath->param_info != NULL;
	if (path != NULL && IsA(path, MergePath))
		return (join->innerjoinpath->parent == rel &&
				merge->innersortkeys == NIL) ||
			   (join->outerjoinpath->parent == rel &&
				merge->outersortkeys == NIL);
	return false;
}

/*
 * Would stock read one side through its index?  Core tries the right side as
 * the outer one only after we are asked, so that path's cost is estimated here.
 */
bool
sj_stock_probes(const SjCandidate *join, SjSideId probed)
{
	const Path *probe = sj_probing_path(join, probed);
	const Path *stock = sj_stock_path(join, false);
	const RelOptInfo *driver = join->rels[sj_other_side(probed)];

	if (probe == NULL)
		return false;
	if (reads_by_index(stock, join->rels[probed]) ||
		reads_by_index(sj_stock_path(join, true), join->rels[probed]))
		return true;
	return stock != NULL &&
		   driver->cheapest_total_path->total_cost +
				   estimated_probes(join, probed) * probe->total_cost <
			   stock->total_cost;
}
