/*
 * risks.c
 *		Where the node looks cheaper than stock's plan, but may be far slower.
 *
 * A cost is that of one whole run with the estimated rows.  Stock's plan can
 * take much less than its cost in four ways, and each has a rule:
 *
 *	It probes an index.		The fewest probes must pay for the scan.
 *	It is stopped early.	The node may do no more before its first row.
 *	It is rescanned.		The node must keep the right side if stock does.
 *	It meets a match soon.	The node's most comparisons must cost no more than
 *							hashing the right side.
 *
 * Force overrides them all.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "analyze/row_bounds.h"
#include "common/compat.h"
#include "common/work_units.h"
#include "join/plan/cost.h"
#include "join/plan/inputs.h"
#include "join/plan/index_probes.h"
#include "join/plan/risks.h"
#include "join/plan/stock_path.h"

/*
 * With this many right rows to each left row, loading the left side adds too
 * little to matter, so a summary join builds that side.
 */
#define SLIGHT_RATIO 50

/*
 * A parallel build-left join has too little to gain if the right side costs
 * less than this share of the left.
 */
#define MINOR_SHARE 0.1

/* The join is the form that a rewrite gave to a subquery, such as NOT IN. */
static bool
stands_for_subplan(const SjCandidate *join)
{
	return join->null_aware_keys > 0;
}

static bool
stock_loops(const SjCandidate *join)
{
	return !stands_for_subplan(join) &&
		   sj_is_plain_nested_loop(sj_stock_path(join, false), join);
}

/*
 * Without witnesses, each right row meets all unmatched left rows of its key.
 * A hash join may find each left row's match at once, as it tries the right
 * rows in the opposite order.  A nested loop tries them in ours.
 */
static bool
compares_too_many_pairs(const SjCandidate *join)
{
	double left_rows;
	double keys;

	if (join->residual == NIL || join->witnesses != NIL ||
		stands_for_subplan(join) || stock_loops(join))
		return false;

	left_rows = sj_row_bounds(join->root, join->rels[SJ_LEFT]).most;
	keys = Max(join->distinct[SJ_LEFT], join->distinct[SJ_RIGHT]);
	return left_rows > keys * SJ_TESTS_PER_STORED_ROW;
}

/* What rules the node out, whichever side it builds. */
SjVerdict
sj_risk_of_join(const SjCandidate *join)
{
	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		if (sj_stock_probes(join, side) && sj_probes_may_win(join, side))
			return SJ_REFUSE_INDEX_SERVES;
	}
	return compares_too_many_pairs(join) ? SJ_REFUSE_FEW_KEYS : SJ_ACCEPT;
}

/* Could core keep the right side in a hash table, without batches? */
static bool
core_can_hash_right(const SjCandidate *join)
{
	const RelOptInfo *right = join->rels[SJ_RIGHT];
	double rows =
		join->residual == NIL ? join->distinct[SJ_RIGHT] : right->rows;

	return rows * (right->reltarget->width + SizeofMinimalTupleHeader) <=
		   (double) get_hash_memory_limit();
}

/*
 * Where it can, core hashes the smaller side of a semi join.  It makes that
 * path only after we are asked.
 */
static bool
stock_hashes_left(const SjCandidate *join, const Path *stock)
{
	return SJ_CORE_HAS_RIGHT_SEMI_JOIN && join->jointype == JOIN_SEMI &&
		   IsA(stock, HashPath) &&
		   join->rels[SJ_LEFT]->rows < join->rels[SJ_RIGHT]->rows;
}

/* The least that stock's path costs if it is left after a few rows. */
static Cost
cost_of_first_rows(const SjCandidate *join, const Path *stock)
{
	const Path *right = join->rels[SJ_RIGHT]->cheapest_total_path;
	double rows = sj_is_last_join(join) ? Max(join->root->limit_tuples, 1) : 1;

	if (stands_for_subplan(join) && core_can_hash_right(join))
		return right->total_cost + right->rows * cpu_tuple_cost;
	if (join->jointype != JOIN_ANTI || !sj_is_plain_nested_loop(stock, join))
		return stock->startup_cost;

	/* Each row that comes out has been compared with the whole right side. */
	return stock->startup_cost + right->total_cost +
		   rows * right->rows * cpu_operator_cost;
}

/*
 * Built left, the node may find its first row at the very end.  Built right, it
 * has that row once the table is loaded, unless a sort must restore the order.
 */
static bool
reads_too_far_ahead(const SjPath *path)
{
	const SjCandidate *join = path->join;
	const Path *ours = &path->custom.path;
	const Path *stock = sj_stock_path(join, false);
	bool streams;

	if (stock == NULL || !sj_may_stop_early(join, stock))
		return false;

	/* Sorting the right side takes far longer than it is priced at. */
	if (join->search != NULL && stock_hashes_left(join, stock))
		return !(path->flags & SJ_FLAG_BUILD_LEFT);

	streams = !(path->flags & SJ_FLAG_BUILD_LEFT) && stock->pathkeys == NIL;

	/* A subplan, too, stores its rows before it returns one. */
	if (streams && stands_for_subplan(join))
		return false;
	return (streams ? ours->startup_cost : ours->total_cost) >
		   SJ_LOSS_IF_RIGHT * cost_of_first_rows(join, stock);
}

/* Does stock keep the right side across rescans of the join? */
static bool
stock_keeps_right(const SjCandidate *join)
{
	/* A lookup takes over from the scan in a nested loop, and spills well. */
	if (stock_loops(join))
		return list_length(join->keys) > join->null_safe_keys &&
			   sj_feature_mode(SJ_SUBQUERY_LOOKUP) != SJ_MODE_OFF;
	return core_can_hash_right(join);
}

/*
 * The node keeps the right side only if that fits.  Built left, it first scans
 * that side once more than a hash join does, with nothing to gain later.
 */
static bool
rereads_what_stock_keeps(const SjPath *path)
{
	const SjCandidate *join = path->join;

	if (!sj_is_rescanned_with_same_right(join) || !stock_keeps_right(join))
		return false;
	return !sj_side_fits(join, SJ_RIGHT, sj_stored_rows(join, SJ_RIGHT)) ||
		   ((path->flags & SJ_FLAG_BUILD_LEFT) && !stock_loops(join));
}

/*
 * Merging two indexes needs no memory, and is linear without a residual.  The
 * node loses to that if it spills, and its filter lets most right rows through.
 */
static bool
spills_where_stock_merges(const SjPath *path)
{
	const SjCandidate *join = path->join;
	const MergePath *stock = (const MergePath *) sj_stock_path(join, false);
	SjSideId build = path->flags & SJ_FLAG_BUILD_LEFT ? SJ_LEFT : SJ_RIGHT;

	return join->residual == NIL && join->passing > 0.5 && stock != NULL &&
		   IsA(stock, MergePath) && stock->outersortkeys == NIL &&
		   stock->innersortkeys == NIL &&
		   !sj_side_fits(join, build, sj_stored_rows(join, build));
}

/* What rules out one build side, given its serial path. */
SjVerdict
sj_risk_of_path(const SjPath *path)
{
	Assert(!path->custom.path.parallel_aware);

	if (spills_where_stock_merges(path))
		return SJ_REFUSE_INDEX_SERVES;
	if (rereads_what_stock_keeps(path))
		return SJ_REFUSE_RESCANNED;
	return reads_too_far_ahead(path) ? SJ_REFUSE_STOPS_EARLY : SJ_ACCEPT;
}

/*
 * Where the right side has an index, another order of the joins may probe it
 * with fewer rows.  The node must not draw the planner away from that order, so
 * it then competes without what its filter saves.
 */
bool
sj_may_count_on_filter(const SjCandidate *join)
{
	return sj_probing_path(join, SJ_RIGHT) == NULL ||
		   (sj_is_last_join(join) && !sj_probes_may_win(join, SJ_RIGHT));
}

/*
 * Might core pick a nested loop that nothing can rescue?  If it expects one
 * left row, the loop costs what the node does, and is quadratic when more rows
 * come. A lookup takes over from such a loop only if there is a plain key.
 * Built left, the node reads no more of the right side than the loop's first
 * run.
 *
 * A left side of several tables may have a better order of joins.  That is left
 * to the costs, unless the plan is still to be compared with stock's subplan.
 */
bool
sj_must_replace_loop(const SjPath *path)
{
	const SjCandidate *join = path->join;
	const RelOptInfo *left = join->rels[SJ_LEFT];
	const Path *stock = sj_stock_path(join, false);

	Assert(path->flags & SJ_FLAG_BUILD_LEFT);
	return list_length(join->keys) ==
			   join->null_aware_keys + join->null_safe_keys &&
		   (IS_SIMPLE_REL(left) || stands_for_subplan(join)) &&
		   sj_is_plain_nested_loop(stock, join) &&
		   stock->total_cost <
			   SJ_LOSS_IF_WRONG * path->custom.path.total_cost &&
		   left->rows <= join->rels[SJ_RIGHT]->rows &&
		   sj_side_fits(join, SJ_LEFT, left->rows);
}

/*
 * The two build sides can cost the same on paper, but only building the left
 * stops reading the right side once every left row has its match.
 */
bool
sj_prefers_left(const SjCandidate *join)
{
	const RelOptInfo *left = join->rels[SJ_LEFT];
	const RelOptInfo *right = join->rels[SJ_RIGHT];
	bool loops = sj_is_plain_nested_loop(sj_stock_path(join, false), join);

	/* To sort the whole right side is a waste if a guess of many is wrong. */
	double rows = loops || join->search != NULL
					  ? sj_fewest_rows(join->root, left)
					  : left->rows;

	if (!loops)
		return rows * SLIGHT_RATIO <= right->rows &&
			   sj_side_fits(join, SJ_LEFT, rows);

	/* A loop, or a subplan, over few rows may read little of the right side. */
	return sj_side_fits(join, SJ_LEFT, rows) &&
		   Max(sj_scan_size(left->cheapest_total_path).sequential, rows) <
			   sj_scan_size(right->cheapest_total_path).rows;
}

/*
 * In parallel every participant loads all left rows, so too low an estimate of
 * them costs more than in a parallel hash join.  Is there too little to gain?
 */
bool
sj_gains_little_in_parallel(const SjPath *path)
{
	const Path *left = linitial(path->custom.custom_paths);
	const Path *right = lsecond(path->custom.custom_paths);

	/* Such a join always goes through temporary files. */
	if ((path->flags & SJ_FLAG_PRECHECK_OPERANDS) &&
		(path->flags & SJ_FLAG_BUILD_LEFT) && !(path->flags & SJ_FLAG_ANTI))
		return true;

	return path->join->feature == SJ_BUILD_LEFT &&
		   right->total_cost < MINOR_SHARE * left->total_cost &&
		   !sj_is_plain_nested_loop(sj_stock_path(path->join, true),
									path->join);
}
