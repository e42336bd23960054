/*
 * gates.c
 *		Reasons to leave a join alone that its cost does not show.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "plan/gates.h"
#include "plan/inputs.h"
#include "plan/join_notes.h"
#include "plan/report.h"

/* A cached index lookup takes about as long as filtering this many rows. */
#define ROWS_PER_LOOKUP 80

static const char *
setting_text(const char *name)
{
	return sj_log_active() ? GetConfigOptionByName(name, NULL, false) : "";
}

/* The share of rows that has a column's commonest value, if that is skewed. */
static double
skewed_share(PlannerInfo *root, Expr *key)
{
	VariableStatData column;
	AttStatsSlot common;
	double share = 0;
	bool is_default;

	examine_variable(root, (Node *) key, 0, &column);
	if (HeapTupleIsValid(column.statsTuple) &&
		get_attstatsslot(&common, column.statsTuple, STATISTIC_KIND_MCV,
						 InvalidOid, ATTSTATSSLOT_NUMBERS))
	{
		double not_null =
			1 - ((Form_pg_statistic) GETSTRUCT(column.statsTuple))->stanullfrac;
		double average =
			not_null / get_variable_numdistinct(&column, &is_default);

		if (common.nnumbers > 0 &&
			common.numbers[0] >= sj_skew_factor * average)
			share = common.numbers[0];
		free_attstatsslot(&common);
	}
	ReleaseVariableStats(column);
	return share;
}

/* A key of several columns is no commoner than the rarest of them. */
static double
skewed_key_share(const SjCandidate *join)
{
	double share = 1;
	ListCell *lc;

	foreach (lc, join->keys)
		share = Min(
			share, skewed_share(join->root,
								((SjKeyClause *) lfirst(lc))->exprs[SJ_RIGHT]));
	return share;
}

/* The gates of the plain build-left join.  Reports the first that fails. */
bool
sj_passes_gates(const SjCandidate *join)
{
	const RelOptInfo *left = join->rels[SJ_LEFT];
	double left_bytes = left->rows * left->reltarget->width;
	double right_bytes =
		sj_scan_size(join->rels[SJ_RIGHT]->cheapest_total_path).bytes;
	double skewed_bytes;

	if (right_bytes < sj_min_right_size * 1024.0)
	{
		sj_report(join, SJ_BUILD_LEFT, SJ_REFUSE_RIGHT_TOO_SMALL,
				  "right side is %s, below build_left_min_right_size (%s)",
				  sj_size_text(right_bytes),
				  setting_text("pg_semijoin.build_left_min_right_size"));
		return false;
	}
	if (right_bytes < sj_min_ratio * left_bytes)
	{
		sj_report(
			join, SJ_BUILD_LEFT, SJ_REFUSE_RATIO_TOO_LOW,
			"right side is %s and left side %s, a ratio below build_left_min_ratio (%g)",
			sj_size_text(right_bytes), sj_size_text(left_bytes), sj_min_ratio);
		return false;
	}

	if (sj_skew_factor == 0 || right_bytes <= sj_skew_threshold * 1024.0)
		return true;
	skewed_bytes = skewed_key_share(join) * right_bytes;
	if (skewed_bytes <= sj_skew_threshold * 1024.0)
		return true;

	sj_report(
		join, SJ_BUILD_LEFT, SJ_REFUSE_SKEWED,
		"the commonest right key takes %s, above build_left_skew_threshold (%s), and has "
		"build_left_skew_factor (%g) times the average key's rows or more",
		sj_size_text(skewed_bytes),
		setting_text("pg_semijoin.build_left_skew_threshold"), sj_skew_factor);
	return false;
}

/* The share of the join's rows that a LIMIT or a cursor is expected to take. */
static double
wanted_share(const SjCandidate *join)
{
	const PlannerInfo *root = join->root;

	if (root->limit_tuples > 0)
		return Min(root->limit_tuples / join->joinrel->rows, 1);
	return root->tuple_fraction > 0 && root->tuple_fraction < 1
			   ? root->tuple_fraction
			   : 1;
}

/* The path that is cheapest in full, unless an ordered one can stop early. */
static const Path *
best_path_so_far(const SjCandidate *join)
{
	List *paths = join->joinrel->pathlist;
	double share = wanted_share(join);
	Path *whole =
		get_cheapest_path_for_pathkeys(paths, NIL, NULL, TOTAL_COST, false);
	Path *part = get_cheapest_fractional_path_for_pathkeys(
		paths, join->root->query_pathkeys, NULL, share);

	if (whole == NULL || part == NULL ||
		part->startup_cost + share * (part->total_cost - part->startup_cost) >
			whole->total_cost)
		return whole;
	return part;
}

/*
 * Would looking up each left row beat a filtered scan, with all in cache?
 * Core prices lookups as disk reads, so costs alone would favour the scan.
 */
bool
sj_index_is_faster(const SjCandidate *join)
{
	const RelOptInfo *left = join->rels[SJ_LEFT];
	const RelOptInfo *right = join->rels[SJ_RIGHT];
	ListCell *lc;

	foreach (lc, right->cheapest_parameterized_paths)
	{
		const Path *path = lfirst(lc);

		if (path->param_info != NULL &&
			bms_is_subset(PATH_REQ_OUTER(path), sj_parent_relids(left)))
			return left->rows * wanted_share(join) * ROWS_PER_LOOKUP <
				   sj_scan_size(right->cheapest_total_path).rows;
	}
	return false;
}

bool
sj_stock_uses_index(const SjCandidate *join)
{
	const Path *best = best_path_so_far(join);

	return best != NULL && IsA(best, NestPath) &&
		   ((JoinPath *) best)->innerjoinpath->param_info != NULL;
}

static bool
reads_parameter(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, RestrictInfo))
		return reads_parameter((Node *) ((RestrictInfo *) node)->clause,
							   context);
	if (IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXEC;
	return expression_tree_walker(node, reads_parameter, context);
}

/* Is this level in a correlated subquery, or in a recursive one? */
static bool
runs_repeatedly(const PlannerInfo *root)
{
	for (; root->parent_root != NULL; root = root->parent_root)
	{
		if (root->parent_root->plan_params != NIL ||
			root->parent_root->hasRecursion)
			return true;
	}
	return false;
}

/* Would stock hash the right side once, where we would scan it on every run? */
bool
sj_stock_reuses_right(const SjCandidate *join)
{
	const RelOptInfo *right = join->rels[SJ_RIGHT];
	const Path *best = best_path_so_far(join);
	double kept =
		join->residual == NIL ? join->distinct[SJ_RIGHT] : right->rows;

	if (!runs_repeatedly(join->root) ||
		(best != NULL && IsA(best, NestPath) && !sj_stock_uses_index(join)) ||
		kept * (right->reltarget->width + SizeofMinimalTupleHeader) >
			(double) get_hash_memory_limit())
		return false;

	for (int relid = -1; (relid = bms_next_member(right->relids, relid)) >= 0;)
	{
		const RelOptInfo *rel = join->root->simple_rel_array[relid];

		if (rel != NULL &&
			reads_parameter((Node *) rel->baserestrictinfo, NULL))
			return false;
	}
	return true;
}
