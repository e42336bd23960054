/*
 * probes.c
 *		When a scan may take the place of index probes.
 *
 * Costs do not decide this.  Core prices a probe as reads from disk, though
 * repeated probes are mostly cached.  Probes also take time in proportion to
 * their true number, and a scan does not: if 66,000 are expected and 100 are
 * needed, the scan is a hundred times slower.  So rows read are compared.
 */
#include "postgres.h"

#include "plan/inputs.h"
#include "plan/join_notes.h"
#include "plan/probes.h"
#include "plan/row_bounds.h"
#include "plan/stock_path.h"

/* A cached probe takes about as long as a filtered scan of this many rows. */
#define ROWS_PER_PROBE 80

/* Would the scan keep within the promised loss, whatever the estimate is worth?
 */
bool
sj_scan_may_replace_probes(double scanned_rows, SjProbes probes)
{
	double scanning = probes.other_rows + scanned_rows;
	double expected = probes.other_rows + probes.estimated * ROWS_PER_PROBE;
	double least = probes.other_rows + probes.fewest * ROWS_PER_PROBE;

	return scanning <= SJ_LOSS_IF_RIGHT * expected &&
		   scanning <= SJ_LOSS_IF_WRONG * least;
}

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
	SjProbes probes;

	if (sj_probing_path(join, probed) == NULL)
		return false;

	bounds = sj_row_bounds(join->root, driver);
	probes.estimated = estimated_probes(join, probed);
	probes.fewest = Min(join->residual != NIL ? bounds.fewest : bounds.certain,
						probes.estimated);
	probes.other_rows = sj_scan_size(driver->cheapest_total_path).sequential;
	return !sj_scan_may_replace_probes(
		sj_scan_size(join->rels[probed]->cheapest_total_path).rows, probes);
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
