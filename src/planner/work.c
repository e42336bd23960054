/*
 * work.c
 *		How many rows a finished plan touches.
 *
 * This is a second opinion beside the plan's cost.  It takes all pages to be
 * cached, and also tells how little the plan may have to do.  The unit is a row
 * of a Seq Scan; see common/work_units.h.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analyze/row_bounds.h"
#include "common/compat.h"
#include "nodes/join.h"
#include "planner/work.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

/* How a node is run. */
typedef struct Visit
{
	PlannedStmt *stmt;
	bool wants_least; /* which takes far longer to find */
	bool heeds_limits;
	SjAmount *work;		 /* the sum so far */
	struct Visit *calls; /* of each subplan so far; NULL to leave them out */
	SjAmount runs;
	bool repeated;		  /* for each row of something else */
	bool stoppable;		  /* only its first row may be wanted */
	bool tests_existence; /* each run ends with its first row */
	bool is_hashed;		  /* a subplan whose rows go into a hash table */
	double unread; /* if stoppable, the share that a LIMIT should spare */
} Visit;

static double visit_node(Plan *plan, Visit visit);

static Visit
run_once(Visit visit)
{
	return (Visit){visit.stmt, visit.wants_least, visit.heeds_limits,
				   visit.work, visit.calls,		  {1, 1}};
}

static double
share_read(Visit visit)
{
	return visit.stoppable ? 1 - visit.unread : 1;
}

/* Run for each of some rows, of which there is at least one. */
static Visit
run_for_each(Visit visit, SjAmount rows)
{
	visit.runs.expected *= rows.expected * share_read(visit);
	visit.runs.least *= visit.stoppable ? 1 : Max(rows.least, 1);
	visit.repeated = true;
	visit.stoppable = false;
	return visit;
}

static void
add_work(Visit visit, double rows, double sure_share)
{
	visit.work->expected += visit.runs.expected * rows * share_read(visit);
	if (!visit.stoppable)
		visit.work->least += visit.runs.least * rows * sure_share;
}

/* The work of keeping a node's rows. */
static double
storing(const Plan *plan, bool hashed)
{
	return plan->plan_rows * ((hashed ? SJ_HASHED_ROW : SJ_STORED_ROW) +
							  plan->plan_width * SJ_STORED_BYTE);
}

/* Partitions share a subplan, so its calls are added up before its visit. */
static bool
visit_subplans(Node *node, Visit *each_row)
{
	if (node == NULL || each_row->calls == NULL)
		return false;

	if (IsA(node, SubPlan))
	{
		const SubPlan *subplan = (SubPlan *) node;
		Visit *calls = &each_row->calls[subplan->plan_id - 1];
		SjAmount earlier = calls->runs;

		*calls = subplan->useHashTable ? run_once(*each_row) : *each_row;
		calls->runs.expected += earlier.expected;
		calls->runs.least += earlier.least;
		calls->tests_existence = subplan->subLinkType == EXISTS_SUBLINK;
		calls->is_hashed = subplan->useHashTable;
	}
	return expression_tree_walker(node, visit_subplans, each_row);
}

static void
visit_initplans(const Plan *plan, Visit visit)
{
	ListCell *lc;

	foreach (lc, plan->initPlan)
	{
		const SubPlan *initplan = lfirst(lc);
		Plan *top = list_nth(visit.stmt->subplans, initplan->plan_id - 1);
		Visit own = initplan->parParam == NIL && top != NULL &&
							bms_is_empty(top->extParam)
						? run_once(visit)
						: visit;

		/* Whoever reads a CTE can stop it. */
		own.stoppable =
			!own.repeated &&
			(initplan->subLinkType == EXISTS_SUBLINK ||
			 (initplan->subLinkType == CTE_SUBLINK && visit.stoppable));
		visit_node(top, own);
	}
}

static bool
has_parameter(Node *node, void *context)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXEC;
	return expression_tree_walker(node, has_parameter, context);
}

/*
 * Finishing a plan renumbers the links from partitions to their parents, for
 * the statement's flat range table.  Looking up a column's statistics would
 * follow them to a wrong table or in a circle, so return a root without them.
 */
static PlannerInfo *
without_parent_links(PlannerInfo *root)
{
	PlannerInfo *copy;

	if (root->append_rel_array == NULL)
		return root;
	copy = memcpy(palloc(sizeof(PlannerInfo)), root, sizeof(PlannerInfo));
	copy->append_rel_array = NULL;
	return copy;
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

/* Returns the share of its estimated rows that the scan is sure to give. */
static double
visit_scan(const Plan *scan, const SjScanNote *note, Visit visit)
{
	const RelOptInfo *rel = note->rel;
	PlannerInfo *root = without_parent_links(note->root);
	SjRowBounds tested = sj_rows_before_subplans(root, rel, visit.wants_least);
	double part = Min(scan->plan_rows / Max(rel->rows, 1), 1);
	double share = tested.fewest / Max(tested.estimated, 1);
	double fetching =
		IsA(scan, IndexOnlyScan) ? SJ_INDEX_ENTRY : SJ_FETCHED_ROW;
	double fetched = tested.estimated * part;
	Visit each_row = run_for_each(visit, (SjAmount){fetched, fetched * share});

	visit_subplans((Node *) scan->qual, &each_row);
	if (IsA(scan, SeqScan))
		add_work(visit, rel->tuples * part, 1);
	else if (visit.repeated &&
			 has_parameter((Node *) sj_index_conditions(scan), NULL))
	{
		/* Rows that a filter discards show only in the cost, a unit each. */
		if (visit.tests_existence)
			fetched = 1;
		if (scan->qual != NIL)
			fetched = Max(fetched, scan->total_cost);
		add_work(visit, SJ_PROBE + fetched * fetching, 1);
	}
	else if (is_full_index_scan(scan))
		add_work(visit,
				 fetched * fetching +
					 rows_discarded(scan, rel->tuples * part, fetched) *
						 SJ_INDEX_ENTRY,
				 1);
	else
		add_work(visit, fetched * fetching, share);

	if (!visit.wants_least)
		return 1;
	return sj_fewest_rows(root, rel) / Max(rel->rows, 1);
}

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

static bool
builds_left(const Plan *plan)
{
	return sj_is_join_plan(plan) &&
		   (sj_plan_flags((const CustomScan *) plan) & SJ_FLAG_BUILD_LEFT);
}

static bool
stores_input(const Plan *plan, int input)
{
	if (sj_is_join_plan(plan))
		return input == (builds_left(plan) ? SJ_LEFT : SJ_RIGHT);
	return is_hashed(plan) || IsA(plan, Sort) || IsA(plan, IncrementalSort) ||
		   IsA(plan, Material);
}

/* May the node return a row before it has read all of this input? */
static bool
streams_input(const Plan *plan, int input)
{
	if (IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_PLAIN)
		return false;
	if (IsA(plan, Material) || IsA(plan, IncrementalSort))
		return true;
	return !stores_input(plan, input) && !builds_left(plan) &&
		   !IsA(plan, ModifyTable);
}

static bool
stops_input(const Plan *plan)
{
	return (IsA(plan, Limit) && ((const Limit *) plan)->limitCount != NULL) ||
		   sj_has_run_condition(plan);
}

/* By a node that stops its input, as far as the estimates show. */
static double
share_left_unread(const Plan *plan)
{
	if (!IsA(plan, Limit) || ((const Limit *) plan)->limitOffset != NULL)
		return 0;
	return Max(1 - plan->plan_rows / Max(outerPlan(plan)->plan_rows, 1), 0);
}

/* How a node runs its nth input, given how sure the first one's rows are. */
static Visit
input_visit(const Plan *plan, int input, double outer_share, Visit visit)
{
	visit.tests_existence = false;
	if (IsA(plan, NestLoop) && input == 1)
	{
		const Join *join = (const Join *) plan;
		double rows = outerPlan(plan)->plan_rows;

		visit.tests_existence =
			join->joinqual == NIL &&
			(join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI);
		return run_for_each(visit, (SjAmount){rows, rows * outer_share});
	}
	if (IsA(plan, Memoize) && ((const Memoize *) plan)->est_entries > 0)
	{
		double keys = ((const Memoize *) plan)->est_entries;

		visit.runs.expected = Min(visit.runs.expected, keys);
		visit.runs.least = Min(visit.runs.least, keys);
	}
	if (visit.repeated && stores_input(plan, input) &&
		bms_is_empty(plan->extParam))
		return run_once(visit);

	if (stops_input(plan))
		visit.unread = visit.heeds_limits ? share_left_unread(plan) : 0;

	/* How soon a repeated subquery stops is unknown; its whole is counted. */
	visit.stoppable = stops_input(plan)
						  ? !visit.repeated
						  : visit.stoppable && streams_input(plan, input);
	return visit;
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

static double
visit_inputs(Plan *plan, Visit visit)
{
	double share = 1;
	ListCell *lc;

	foreach (lc, sj_plan_children(plan))
	{
		int number = foreach_current_index(lc);
		Plan *input = lfirst(lc);
		Visit own;
		double own_share;

		if (input == NULL)
			continue;
		own = input_visit(plan, number, share, visit);
		own_share = visit_node(input, own);
		if (stores_input(plan, number))
			add_work(own, storing(input, is_hashed(plan)), own_share);
		share = Min(share, own_share);
	}

	add_work(visit, rows_made(plan), share);
	if (IsA(plan, Gather) || IsA(plan, GatherMerge))
	{
		visit.stoppable = false;
		add_work(visit, SJ_WORKER_START, 1);
	}
	return IsA(plan, Agg) && ((Agg *) plan)->numCols == 0 ? 1 : share;
}

static bool
is_pruned(const Plan *plan)
{
	if (IsA(plan, MergeAppend))
		return sj_prunes_at_run_time((const MergeAppend *) plan);
	return IsA(plan, Append) && sj_prunes_at_run_time((const Append *) plan);
}

/* The cost covers every partition, but a parameter may leave only one. */
static double
visit_busiest_partition(Plan *append, Visit visit)
{
	SjAmount *total = visit.work;
	SjAmount busiest = {0};
	ListCell *lc;

	foreach (lc, sj_plan_children(append))
	{
		SjAmount work = {0};

		visit.work = &work;
		visit_node(lfirst(lc), visit);
		visit.calls = NULL;
		if (work.expected > busiest.expected)
			busiest = work;
	}
	total->expected += busiest.expected;
	total->least += busiest.least;
	return 1.0 / Max(list_length(sj_plan_children(append)), 1);
}

/* Returns the share of its estimated rows that the node is sure to give. */
static double
visit_node(Plan *plan, Visit visit)
{
	const SjScanNote *note;
	Visit each_row;
	double share;
	bool is_table;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (plan == NULL)
		return 1;

	note = sj_scan_note(visit.stmt, sj_scanned_relid(plan));
	is_table = note != NULL && note->rel->rtekind == RTE_RELATION;
	visit_initplans(plan, visit);
	if (is_table)
		share = visit_scan(plan, note, visit);
	else if (is_pruned(plan))
		share = visit_busiest_partition(plan, visit);
	else
		share = visit_inputs(plan, visit);

	each_row = run_for_each(
		visit, (SjAmount){plan->plan_rows, plan->plan_rows * share});
	visit_subplans((Node *) plan->targetlist, &each_row);
	if (!is_table)
		visit_subplans((Node *) plan->qual, &each_row);
	if (sj_is_core_join(plan))
		visit_subplans((Node *) ((Join *) plan)->joinqual, &each_row);
	return share;
}

/* The planner numbers a subplan before those that call it. */
static SjAmount
visit_statement(Visit visit)
{
	int subplans = list_length(visit.stmt->subplans);
	SjAmount work = {0};

	visit.work = &work;
	visit.calls = subplans > 0 ? palloc0(subplans * sizeof(Visit)) : NULL;
	visit.runs = (SjAmount){1, 1};
	visit_node(visit.stmt->planTree, visit);

	for (int i = subplans - 1; i >= 0; i--)
	{
		Visit calls = visit.calls[i];
		Plan *plan = list_nth(visit.stmt->subplans, i);
		double share;

		if (calls.stmt == NULL)
			continue;
		calls.work = &work;
		share = visit_node(plan, calls);
		if (calls.is_hashed)
			add_work(calls, storing(plan, true), share);
	}
	return work;
}

SjAmount
sj_plan_work(PlannedStmt *stmt, int cursor_options)
{
	bool is_cursor = (cursor_options & CURSOR_OPT_FAST_PLAN) != 0;

	return visit_statement((Visit){stmt, true, true, .stoppable = is_cursor});
}

/* The expected work alone, which is quick enough for short statements. */
double
sj_expected_work(PlannedStmt *stmt, bool heed_limits)
{
	return visit_statement((Visit){stmt, false, heed_limits}).expected;
}
