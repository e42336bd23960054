/*
 * gates.c
 *		The thresholds among the settings that a plain build-left join must
 *		pass.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "join/plan/gates.h"
#include "join/plan/inputs.h"
#include "join/plan/report.h"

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
