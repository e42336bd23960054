/*
 * work.c
 *		How many rows a finished plan touches.
 *
 * This is a second opinion beside the plan's cost.  It takes all pages to be
 * cached, and also tells how little the plan may have to do.  The unit is a row
 * of a Seq Scan; see common/work_units.h.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "analyze/row_bounds.h"
#include "common/compat.h"
#include "common/finder.h"
#include "nodes/join.h"
#include "nodes/keyscan.h"
#include "nodes/lookup.h"
#include "planner/work.h"
#include "plantree/node_traits.h"
#include "plantree/scan_notes.h"
#include "plantree/visits.h"
#include "plantree/walk.h"

/* A lookup or a cache may spare its child all runs but so many. */
#define RUNS_BELOW_KEPT_ROWS 3

/* What is sure about a node, if each of the planner's guesses is too high. */
typedef struct Sure
{
	double share;		 /* of its estimated rows */
	double outer_share;	 /* the same for its outer input */
	double tested_share; /* and for the rows that reach its SubPlans' quals */
	double work;		 /* of one whole run, without its inputs' */
	double runs;
} Sure;

static bool
is_hashed(const Plan *plan)
{
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy == AGG_HASHED ||
			   ((const Agg *) plan)->aggstrategy == AGG_MIXED;
	return IsA(plan, Hash) ||
		   (IsA(plan, SetOp) &&
			((const SetOp *) plan)->strategy == SETOP_HASHED);
}

/* Does the parent copy the node's rows into a sort, a store or a hash table? */
static bool
is_stored(const SjVisit *visit)
{
	const Plan *parent = visit->parent->plan;

	if (sj_is_join_plan(parent))
		return (visit->plan ==
				linitial(((CustomScan *) parent)->custom_plans)) ==
			   ((sj_plan_flags((CustomScan *) parent) & SJ_FLAG_BUILD_LEFT) !=
				0);
	return (visit->traits & SJ_INPUT_KEPT) || is_hashed(parent) ||
		   IsA(parent, IncrementalSort);
}

/* The work of storing the node's rows, wherever they go. */
static double
storing(const SjVisit *visit)
{
	const Plan *plan = visit->plan;
	double each = 0;

	if (visit->parent != NULL && is_stored(visit))
		each = is_hashed(visit->parent->plan) ? SJ_HASHED_ROW : SJ_STORED_ROW;
	else if (visit->parent == NULL && visit->subplan != NULL &&
			 visit->subplan->calls != NIL &&
			 ((SjSubplanCall *) linitial(visit->subplan->calls))
				 ->subplan->useHashTable)
		each = SJ_HASHED_ROW;
	return each == 0
			   ? 0
			   : plan->plan_rows * (each + plan->plan_width * SJ_STORED_BYTE);
}

static bool
is_exec_param(Node *node, SjFinder *unused)
{
	return IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC;
}

/* Does each run end with its first row? */
static bool
ends_at_first_row(const SjVisit *visit)
{
	return visit->only_tested ||
		   (sj_is_loop_inner(visit) && (visit->traits & SJ_INPUT_STOPPED) &&
			((Join *) visit->parent->plan)->joinqual == NIL);
}

/* Does it read a whole index, only for the order? */
static bool
is_full_index_scan(const Plan *scan)
{
	return (IsA(scan, IndexScan) || IsA(scan, IndexOnlyScan)) &&
		   sj_index_conditions(scan) == NIL;
}

/*
 * The rows that such a scan reads only to discard them.  The table's size is no
 * limit for a partial index, so the cost is another.
 */
static double
rows_discarded(const Plan *scan, double rows, double kept)
{
	if (scan->qual == NIL)
		return 0;
	if (cpu_tuple_cost > 0)
		rows = Min(rows, scan->total_cost / cpu_tuple_cost);
	return Max(rows - kept, 0);
}

/*
 * The work of one run of a table's scan.  Finding the least takes far longer.
 */
static SjAmount
scan_work(const SjVisit *visit, const SjScanNote *note, bool wants_least,
		  Sure *sure)
{
	const Plan *scan = visit->plan;
	const RelOptInfo *rel = note->rel;
	SjRowBounds tested =
		sj_rows_before_subplans(sj_note_root(note), rel, wants_least);
	double part = Min(scan->plan_rows / Max(rel->rows, 1), 1);
	double each = IsA(scan, IndexOnlyScan) ? SJ_INDEX_ENTRY : SJ_FETCHED_ROW;
	double fetched = tested.estimated * part;
	double work;

	sure->tested_share = tested.fewest / Max(tested.estimated, 1);
	if (IsA(scan, SeqScan))
		work = rel->tuples * part;
	else if (visit->repeated &&
			 sj_find_in_expr(sj_index_conditions(scan), is_exec_param, NULL))
	{
		/*
		 * plan_rows omits the rows that the qual removes; total_cost has them.
		 */
		if (ends_at_first_row(visit))
			fetched = 1;
		if (scan->qual != NIL)
			fetched = Max(fetched, scan->total_cost);
		work = SJ_PROBE + fetched * each;
	}
	else if (is_full_index_scan(scan))
		work =
			fetched * each +
			rows_discarded(scan, rel->tuples * part, fetched) * SJ_INDEX_ENTRY;
	else
		return (SjAmount){fetched * each, fetched * each * sure->tested_share};
	return (SjAmount){work, work};
}

/* The rows that a join tests, or that come from a function or from memory. */
static double
rows_made(const Plan *plan)
{
	/* Only the cost tells how many pairs a join's filter discards. */
	if (sj_is_core_join(plan) && !IsA(plan, NestLoop) &&
		((const Join *) plan)->joinqual != NIL && cpu_tuple_cost > 0)
		return Max(plan->plan_rows,
				   (plan->total_cost - outerPlan(plan)->total_cost -
					innerPlan(plan)->total_cost) /
					   cpu_tuple_cost);
	if (sj_is_core_join(plan) || IsA(plan, Material) ||
		sj_scanned_relid(plan) != 0)
		return plan->plan_rows;
	return 0;
}

/* The expected work of one run of a node.  Its inputs have set sure->share. */
static double
node_work(const PlannedStmt *stmt, const SjVisit *visit, bool wants_least,
		  Sure *sure)
{
	Plan *plan = visit->plan;
	const SjScanNote *note = sj_scan_note(stmt, sj_scanned_relid(plan));
	SjAmount work = {0};

	sure->tested_share = sure->share;
	if (IsA(plan, BitmapIndexScan))
		return 0;
	if (note != NULL && note->rel->rtekind == RTE_RELATION)
	{
		work = scan_work(visit, note, wants_least, sure);
		if (wants_least)
			sure->share = sj_fewest_rows(sj_note_root(note), note->rel) /
						  Max(note->rel->rows, 1);
	}
	else if (sj_prunes_partitions(plan))
		sure->share = 1.0 / Max(list_length(sj_plan_children(plan)), 1);
	else if (IsA(plan, Agg) && ((Agg *) plan)->numCols == 0)
		sure->share = 1;
	else
		work = (SjAmount){rows_made(plan), rows_made(plan) * sure->share};

	sure->work = work.least + storing(visit) * sure->share;
	return work.expected + storing(visit);
}

/*
 * How soon each run of a repeated subquery stops is unknown; its whole counts.
 */
static bool
may_stop_at_once(const SjVisit *visit)
{
	return visit->limited && !visit->repeated;
}

/* How often a node surely does something for each of so many rows. */
static double
for_each_row(const SjVisit *visit, const Sure *all, double rows)
{
	return all[visit->position].runs *
		   (may_stop_at_once(visit) ? 1 : Max(rows, 1));
}

/* Those of the node's parent, or of its callers, are known. */
static double
sure_runs(const SjVisit *visit, const Sure *all)
{
	const SjVisit *parent = visit->parent;
	double runs = 0;
	ListCell *lc;

	if (parent != NULL && sj_is_custom_plan(parent->plan, &sj_keys_methods))
		return 0;
	if (parent != NULL &&
		(sj_is_custom_plan(parent->plan, &sj_lookup_methods) ||
		 sj_is_custom_plan(parent->plan, &sj_cache_methods) ||
		 sj_is_custom_plan(parent->plan, &sj_materialize_methods)))
		return Min(all[parent->position].runs, RUNS_BELOW_KEPT_ROWS);
	if (parent != NULL && sj_is_loop_inner(visit))
		return for_each_row(parent, all,
							outerPlan(parent->plan)->plan_rows *
								all[parent->position].outer_share);
	if (parent != NULL && sj_prunes_partitions(parent->plan))
		return all[parent->position].runs * visit->most_runs /
			   Max(parent->most_runs, DBL_MIN);
	if (parent != NULL)
		return Min(all[parent->position].runs, visit->most_runs);
	if (!visit->repeated)
		return visit->most_runs;

	foreach (lc, visit->subplan->calls)
	{
		const SjSubplanCall *call = lfirst(lc);
		const Sure *host = &all[call->host->position];
		double share =
			call->place == SJ_CALL_IN_QUAL ? host->tested_share : host->share;

		runs += for_each_row(call->host, all, call->rows * share);
	}
	return runs;
}

/* The work of starting a Gather's workers, which no LIMIT spares. */
static double
start_work(const Plan *plan)
{
	return IsA(plan, Gather) || IsA(plan, GatherMerge) ? SJ_WORKER_START : 0;
}

static SjAmount
statement_work(PlannedStmt *stmt, bool wants_least, bool heed_limits)
{
	List *visits = sj_plan_visits(stmt);
	Sure *all = palloc0(list_length(visits) * sizeof(Sure));
	SjAmount total = {0};
	ListCell *lc;

	for (int i = 0; i < list_length(visits); i++)
		all[i].share = 1;

	/* From the scans up: the expected work, and the sure share of the rows. */
	foreach (lc, visits)
	{
		const SjVisit *visit = lfirst(lc);
		Sure *sure = &all[visit->position];
		double work = node_work(stmt, visit, wants_least, sure);

		CHECK_FOR_INTERRUPTS();
		if (heed_limits && !visit->repeated)
			work *= visit->fraction;
		total.expected += (heed_limits ? visit->runs : visit->most_runs) *
						  (work + start_work(visit->plan));
		if (visit->parent != NULL)
		{
			Sure *above = &all[visit->parent->position];

			above->share = Min(above->share, sure->share);
			if (visit->plan == outerPlan(visit->parent->plan))
				above->outer_share = sure->share;
		}
	}

	/* From the top down: the sure runs. */
	for (int i = list_length(visits) - 1; i >= 0 && wants_least; i--)
	{
		const SjVisit *visit = list_nth(visits, i);

		CHECK_FOR_INTERRUPTS();
		all[i].runs = sure_runs(visit, all);
		total.least +=
			all[i].runs * (start_work(visit->plan) +
						   (may_stop_at_once(visit) ? 0 : all[i].work));
	}
	return total;
}

SjAmount
sj_plan_work(PlannedStmt *stmt)
{
	return statement_work(stmt, true, true);
}

/* The expected work alone, which is quick enough for short statements. */
double
sj_expected_work(PlannedStmt *stmt, bool heed_limits)
{
	return statement_work(stmt, false, heed_limits).expected;
}
