/*
 * ahead.c
 *		May one side of a join be read ahead, for the sake of its keys?
 *
 * See filter/exec/read_ahead.c.  A yes leaves the terms in the request.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "common/settings.h"
#include "common/work_units.h"
#include "filter/plan/ahead.h"
#include "plantree/hazards.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

/* A hash table with this share of a table is too full to filter much. */
#define NEARLY_ALL 0.9

/* Outer rows of this cost take about 0.1 ms, which any statement may spend. */
#define FREE_COST 25

/*
 * Rows that are read ahead miss the filter from the hashed keys.  That is a
 * small loss if the join has none, or if it hashes nearly a whole table.
 */
static bool
should_read_ahead(const PlannedStmt *stmt, Join *join)
{
	Plan *hashed = outerPlan(innerPlan(join));
	const SjScanNote *note;

	if (!IsA(join, HashJoin) ||
		outerPlan(join)->plan_rows * SJ_INNER_ROWS_PER_ROW_AHEAD >
			hashed->plan_rows)
		return false;
	if (!sj_drops_unmatched_outer_rows(join->jointype))
		return true;

	note = sj_scan_note(stmt, sj_scanned_relid(hashed));
	return IsA(hashed, SeqScan) && note != NULL &&
		   hashed->plan_rows >= note->rel->tuples * NEARLY_ALL;
}

/*
 * Does some node above want all of a join's rows before it does anything else,
 * unless a hash join on the way has an empty table?  Those joins' ids are added
 * to *joins.  A write does not count, as it fires triggers meanwhile.
 */
static bool
all_rows_are_wanted(const SjVisit *visit, List **joins)
{
	for (; visit->parent != NULL; visit = visit->parent)
	{
		const Plan *parent = visit->parent->plan;
		SjInputTraits traits = visit->traits;

		if (traits & SJ_INPUT_ALL_FIRST)
			return !IsA(parent, ModifyTable);
		if ((traits & SJ_INPUT_STOPPED_IF_EMPTY) && IsA(parent, HashJoin))
			*joins = lappend_int(*joins, parent->plan_node_id);
		else if (traits & (SJ_INPUT_STOPPED | SJ_INPUT_STOPPED_IF_EMPTY))
			return false;
	}
	return false;
}

/*
 * What the outer side may cost if it is read ahead: little beside what the join
 * is sure to spend on the inner.  A merge join may end with either.
 */
static Cost
allowance_for_outer_side(const SjVisit *visit)
{
	Plan *join = visit->plan;
	bool finished = visit->extent != SJ_UNFINISHED && !visit->limited;
	Cost inner = finished && !IsA(join, MergeJoin)
					 ? innerPlan(join)->total_cost
					 : innerPlan(join)->startup_cost;

	return FREE_COST + (finished ? inner : inner / SJ_INNER_ROWS_PER_ROW_AHEAD);
}

static bool
is_valid_count(const Node *count)
{
	return count == NULL ||
		   (IsA(count, Const) &&
			(((const Const *) count)->constisnull ||
			 DatumGetInt64(((const Const *) count)->constvalue) >= 0));
}

static bool
may_refuse_to_start(Plan *plan, const void *unused)
{
	return IsA(plan, Limit) && !(is_valid_count(((Limit *) plan)->limitCount) &&
								 is_valid_count(((Limit *) plan)->limitOffset));
}

/* Could it run where stock does not even start it?  A LIMIT may be negative. */
bool
sj_may_start_early(const PlannedStmt *stmt, Plan *side)
{
	return !sj_plan_can_fail(stmt, side) &&
		   !sj_skipping_rows_shows(stmt, side) &&
		   sj_find_in_plan(side, may_refuse_to_start, NULL) == NULL;
}

/*
 * Read a side ahead as soon as its keys are wanted, unless that costs too much
 * or could fail.  The estimate may be wrong, so the cost limits the rows too.
 */
static bool
read_ahead_at_once(SjRouteRequest *request, Plan *side, Cost allowance)
{
	if (side->total_cost > allowance ||
		!sj_may_start_early(request->stmt, side))
		return false;
	request->collecting = SJ_COLLECT_AHEAD;
	request->max_rows_ahead = allowance / (SJ_STORED_ROW * cpu_tuple_cost);
	request->calls_stable =
		(sj_plan_hazards(request->stmt, side) & SJ_CALLS_STABLE) != 0;
	return true;
}

/*
 * May outer rows be read ahead, and when?  They would miss what a side effect
 * anywhere in the statement changes in the meantime.
 */
bool
sj_may_read_outer_side_ahead(SjRouteRequest *request)
{
	Join *join = (Join *) request->join->plan;
	Cost allowance = allowance_for_outer_side(request->join);
	bool cheap = outerPlan(join)->total_cost <= allowance;

	request->needs_use = !should_read_ahead(request->stmt, join);
	if ((request->needs_use &&
		 (!cheap || sj_feature_mode(SJ_KEYS_TO_INDEX) == SJ_MODE_OFF)) ||
		sj_skipping_rows_shows(request->stmt, request->stmt->planTree))
		return false;

	request->collecting = SJ_COLLECT_AHEAD_IF_SURE;
	if (!request->needs_use &&
		!sj_plan_can_fail(request->stmt, innerPlan(join)) &&
		all_rows_are_wanted(request->join, &request->joins_above))
		return true;

	request->joins_above = NIL;
	if (read_ahead_at_once(request, outerPlan(join), allowance))
		return true;
	return (!IsA(join, MergeJoin) ||
			!sj_drops_unmatched_outer_rows(join->jointype)) &&
		   all_rows_are_wanted(request->join, &request->joins_above);
}

/* Of a merge join, whose outer side may sort many rows before its first. */
bool
sj_may_read_inner_side_ahead(SjRouteRequest *request)
{
	Plan *join = request->join->plan;

	return read_ahead_at_once(request, innerPlan(join),
							  FREE_COST + outerPlan(join)->startup_cost /
											  SJ_INNER_ROWS_PER_ROW_AHEAD) &&
		   !sj_skipping_rows_shows(request->stmt, request->stmt->planTree);
}
