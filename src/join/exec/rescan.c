/*
 * rescan.c
 *		What the join node keeps across a rescan.
 *
 * A table that holds a whole child serves until a parameter of that side
 * changes, if join/plan/rescan.c allows that.
 *
 * A node that builds the left side reads the right side again after every
 * rescan, where core's hash join would hash it once.  So when its scans have
 * together read an unchanged right side in full, the next one builds that side
 * instead.  If that spills, later scans go back to the planned side.
 */
#include "postgres.h"

#include "join/exec/join.h"
#include "join/exec/pushdown.h"
#include "join/exec/rescan.h"
#include "join/exec/rounds.h"
#include "join/exec/team.h"
#include "runtime/fetch.h"

/* Give up all files and rows, and go back to before the first pass. */
void
sj_forget_scan(SjNode *node)
{
	sj_join_reset(node);
	if (node->rounds != NULL)
		sj_rounds_reset(node, false, false);
	if (node->team != NULL)
		sj_team_close_stores(node);
}

/* Would a child return the same rows as before the rescan? */
static bool
side_is_unchanged(const SjNode *node, SjSideId id)
{
	const SjSideSpec *side = &node->spec.sides[id];
	const SjKeptTable *kept = &node->join.kept;
	const PlanState *ps = &node->css.ss.ps;

	if (!side->may_keep || bms_overlap(side->params, ps->chgParam) ||
		(side->calls_stable && kept->valid && kept->side == id &&
		 kept->fetch != sj_fetch.number))
		return false;

	/*
	 * A key filter from a join above may have removed left rows.  When it
	 * changes, it puts a parameter in chgParam that is not in allParam.
	 */
	return id == SJ_RIGHT || bms_is_subset(ps->chgParam, ps->plan->allParam);
}

static void
choose_build_side(SjNode *node, bool right_changed)
{
	SjRescans *rescans = &node->rescans;
	const SjSide *right = &node->sides[SJ_RIGHT];
	uint64 rows = node->stats.rows_read[SJ_RIGHT] + node->stats.rows_skipped;

	if (right_changed || node->team != NULL)
	{
		rescans->build = sj_planned_build(node);
		rescans->right_rows_before = rows;
	}
	else if (rescans->build == SJ_LEFT)
	{
		if (!rescans->right_too_large &&
			(right->exhausted || (double) (rows - rescans->right_rows_before) >
									 right->child->plan->plan_rows))
			rescans->build = SJ_RIGHT;
	}
	else if (right->exhausted && !node->join.kept.valid)
	{
		rescans->build = sj_planned_build(node);
		rescans->right_too_large = true;
	}
}

void
sj_rescan(CustomScanState *css)
{
	SjNode *node = (SjNode *) css;
	const SjKeptTable *kept = &node->join.kept;
	bool changed[SJ_NUM_SIDES];
	bool reuse;

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		if (node->css.ss.ps.chgParam != NULL)
			UpdateChangedParamSet(node->sides[side].child,
								  node->css.ss.ps.chgParam);
		changed[side] = !side_is_unchanged(node, side);
	}
	changed[SJ_LEFT] |= node->sides[SJ_LEFT].child->chgParam != NULL;

	sj_pushdown_reset(node);
	choose_build_side(node, changed[SJ_RIGHT]);
	reuse = kept->valid && kept->side == node->rescans.build &&
			!changed[kept->side];

	if (!reuse)
		sj_forget_scan(node);
	else
	{
		if (node->rounds != NULL)
			sj_rounds_reset(node, kept->side == SJ_LEFT,
							kept->side == SJ_RIGHT);
		sj_join_reuse(node);
	}

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		if (!reuse || side != kept->side)
			sj_side_rescan(&node->sides[side]);
	}
}
