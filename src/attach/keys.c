/*
 * keys.c
 *		Lets a few keys take the place of a scan, in a finished plan.
 *
 *		SELECT ... FROM items WHERE id IN (SELECT ...) OR owner_id = 7
 *
 * keeps the plan that core chose.  A Keys node above the scan of items counts
 * the keys at run time, and if they are few finds the rows through indexes.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "executor/executor.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "analyze/effects.h"
#include "analyze/fallible.h"
#include "attach/key_routes.h"
#include "attach/key_shards.h"
#include "attach/keys.h"
#include "compat.h"
#include "decision.h"
#include "plan_tree.h"
#include "spec/filter.h"
#include "spec/join.h"
#include "spec/keys.h"

/* A smaller scan takes less time than a few probes and their setting up. */
#define MIN_SCANNED_ROWS 1000
#define MIN_INDEX_SCAN_COST 100

/* What a row costs the scan, in hundredths of one with a hashed subquery. */
#define ROW_FOR_JOIN 40 /* a key filter may skip it */
#define ROW_HASHED 100
#define ROW_RERUNS_SUBQUERY 500

typedef struct Attaching
{
	PlannedStmt *stmt;
	bool forced;
	int next_node_id; /* zero until it is needed */
	Cost rerun_cost;  /* of the scans that rerun a subquery, and got a node */
} Attaching;

/* How a node is run. */
typedef struct Place
{
	bool in_subplan;
	bool in_worker;
	bool limited;	/* the statement may not want all of its rows */
	bool stoppable; /* a join may not */
	bool looped;	/* each of its rows reruns something */
} Place;

static bool
reruns_subquery(Node *node, void *context)
{
	if (node != NULL && IsA(node, SubPlan) && !((SubPlan *) node)->useHashTable)
		return true;
	return expression_tree_walker(node, reruns_subquery, context);
}

static int
row_work(const Plan *scan, Place place)
{
	if (reruns_subquery((Node *) scan->qual, NULL))
		return ROW_RERUNS_SUBQUERY;
	if (contain_subplans((Node *) scan->qual) ||
		(place.looped && scan->qual == NIL))
		return ROW_HASHED;
	return ROW_FOR_JOIN;
}

static IndexOptInfo *
find_index(const RelOptInfo *rel, Oid index)
{
	ListCell *lc;

	foreach (lc, rel->indexlist)
		if (lfirst_node(IndexOptInfo, lc)->indexoid == index)
			return lfirst(lc);
	return NULL;
}

static bool
can_fail_on_row(Node *node, void *unused)
{
	if (node == NULL || !contain_var_clause(node))
		return false;
	return sj_node_can_fail(node) ||
		   expression_tree_walker(node, can_fail_on_row, NULL);
}

/*
 * The node tests a bitmap's conditions on each row that it fetches, where the
 * scan mostly takes the index's word.  The expression of a partial index may
 * fail on a row that is outside it, and that of any index may be slow.
 */
static bool
can_test_bitmap(const Plan *scan)
{
	return !IsA(scan, BitmapHeapScan) ||
		   !can_fail_on_row(
			   (Node *) ((const BitmapHeapScan *) scan)->bitmapqualorig, NULL);
}

/*
 * What stands above an index scan may rely on its order.  Returns false if the
 * node could not give the same rows in that order.  A partial index leaves out
 * rows that no condition of the scan would.
 */
static bool
find_order(const Plan *scan, const RelOptInfo *rel, List **order)
{
	IndexOptInfo *index;
	bool backward;

	if (IsA(scan, IndexScan))
	{
		index = find_index(rel, ((const IndexScan *) scan)->indexid);
		backward =
			ScanDirectionIsBackward(((const IndexScan *) scan)->indexorderdir);
	}
	else if (IsA(scan, IndexOnlyScan))
	{
		index = find_index(rel, ((const IndexOnlyScan *) scan)->indexid);
		backward = ScanDirectionIsBackward(
			((const IndexOnlyScan *) scan)->indexorderdir);
	}
	else
		return true;

	if (index == NULL || index->relam != BTREE_AM_OID ||
		index->indexprs != NIL || index->indpred != NIL)
		return false;

	for (int i = 0; i < index->nkeycolumns; i++)
	{
		Oid opno = get_opfamily_member(
			index->sortopfamily[i], index->opcintype[i], index->opcintype[i],
			index->reverse_sort[i] != backward ? BTGreaterStrategyNumber
											   : BTLessStrategyNumber);

		if (!OidIsValid(opno))
			return false;
		*order =
			lappend(*order, list_make4_oid(index->indexkeys[i], opno,
										   index->indexcollations[i],
										   index->nulls_first[i] != backward));
	}
	return true;
}

static Plan *
make_node(Attaching *state, Plan *scan, const SjKeysSpec *spec)
{
	CustomScan *node = makeNode(CustomScan);
	Plan *plan = &node->scan.plan;

	if (state->next_node_id == 0)
		state->next_node_id = sj_unused_node_id(state->stmt);

	node->methods = &sj_keys_methods;
	node->flags =
		CUSTOMPATH_SUPPORT_BACKWARD_SCAN * ExecSupportsBackwardScan(scan);
	node->custom_private = sj_encode_keys(spec);
	sj_pass_rows_through(plan, scan, state->next_node_id++);
	plan->parallel_aware = scan->parallel_aware;
	return plan;
}

static void
report(const Attaching *state, const Scan *scan, SjVerdict verdict)
{
	if (!sj_log_active())
		sj_count_verdict(SJ_KEYS_TO_INDEX, verdict);
	else
		sj_decide(
			SJ_KEYS_TO_INDEX, verdict, "scan of %s: %s",
			quote_identifier(rt_fetch(scan->scanrelid, state->stmt->rtable)
								 ->eref->aliasname),
			verdict == SJ_ACCEPT
				? "if a subquery has few keys, they find the rows instead"
				: sj_reason_text(verdict));
}

static Plan *
attach_to_scan(Attaching *state, Plan *plan, Place place)
{
	Scan *scan = (Scan *) plan;
	const SjScanNote *note = sj_scan_note(state->stmt, scan->scanrelid);
	SjKeysSpec spec = {.forced = state->forced};
	SjVerdict verdict;

	if (note == NULL ||
		(!state->forced &&
		 (note->rel->tuples < MIN_SCANNED_ROWS ||
		  plan->total_cost - plan->startup_cost <
			  (IsA(plan, SeqScan) ? MIN_SCANNED_ROWS * cpu_tuple_cost
								  : MIN_INDEX_SCAN_COST))))
		return plan;

	spec.routes =
		sj_find_key_routes(state->stmt, scan, note, place.in_worker, &verdict);

	/* A semi join that no index can serve is the join's to report on. */
	if (spec.routes == NIL &&
		(verdict == SJ_ACCEPT || !contain_subplans((Node *) plan->qual)))
		return plan;

	if (verdict == SJ_ACCEPT &&
		sj_planned_has_effects(note->root,
							   (Node *) list_make2(note->rel->baserestrictinfo,
												   note->rel->joininfo)))
		verdict = SJ_REFUSE_VOLATILE;
	if (verdict == SJ_ACCEPT &&
		(!can_test_bitmap(plan) || !find_order(plan, note->rel, &spec.order)))
		verdict = SJ_REFUSE_INDEX_ORDER;
	report(state, scan, verdict);
	if (verdict != SJ_ACCEPT)
		return plan;

	spec.reads_all = IsA(plan, SeqScan) && !place.limited && !place.stoppable;
	spec.table_rows = (int) Min(Max(note->rel->tuples, 0), INT_MAX);
	spec.row_work = row_work(plan, place);
	if (spec.row_work == ROW_RERUNS_SUBQUERY)
		state->rerun_cost += plan->total_cost;
	return make_node(state, plan, &spec);
}

static Place
place_of_input(const Plan *plan, int input, Place place)
{
	place.looped = IsA(plan, NestLoop) && input == 0;
	place.in_worker |= IsA(plan, Gather) || IsA(plan, GatherMerge);

	if (sj_reads_all_input(plan) || IsA(plan, ModifyTable))
		place.limited = place.stoppable = false;
	else if (IsA(plan, Limit) || IsA(plan, WindowAgg))
		place.limited = true;
	else if (IsA(plan, MergeJoin) ||
			 (input == 1 && (IsA(plan, NestLoop) || sj_is_join_plan(plan))))
		place.stoppable = true;
	return place;
}

/* Other custom nodes may reach into the scan that is their input. */
static bool
takes_any_input(const Plan *plan)
{
	return !IsA(plan, CustomScan) || sj_is_join_plan(plan) ||
		   sj_is_filter_plan(plan, &sj_collector_methods) ||
		   sj_is_filter_plan(plan, &sj_relay_methods);
}

static void
attach_at(Attaching *state, Plan **slot, bool may_wrap, Place place)
{
	Plan *plan = *slot;
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return;

	if (IsA(plan, SeqScan) || IsA(plan, IndexScan) ||
		IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan))
	{
		if (may_wrap)
			*slot = attach_to_scan(state, plan, place);
	}
	else if (IsA(plan, ForeignScan))
	{
		if (!place.in_subplan && !place.in_worker)
			sj_send_keys_to_shard(state->stmt, (ForeignScan *) plan,
								  place.limited, &state->next_node_id);
	}
	else
		foreach (lc, sj_plan_child_slots(plan))
			attach_at(state, lfirst(lc), takes_any_input(plan),
					  place_of_input(plan, foreach_current_index(lc), place));
}

/*
 * A subquery for each row makes a plan look costly enough to compile.  That can
 * take a hundred times as long as the keys do, and gains the reruns little.
 */
static void
reconsider_jit(PlannedStmt *stmt, Cost rerun_cost)
{
	if (rerun_cost > 0 &&
		stmt->planTree->total_cost - rerun_cost <= jit_above_cost)
		stmt->jitFlags = PGJIT_NONE;
}

void
sj_attach_keys(PlannedStmt *stmt)
{
	SjMode mode = sj_feature_mode(SJ_KEYS_TO_INDEX);
	Attaching state = {stmt, mode == SJ_MODE_FORCE};
	int subplans = list_length(stmt->subplans);

	if (mode == SJ_MODE_OFF || (sj_context->keys == NULL && subplans == 0))
		return;

	attach_at(&state, &stmt->planTree, true,
			  (Place){.limited = sj_context->is_cursor});
	for (int i = 0; i < subplans; i++)
	{
		Plan **slot = (Plan **) &lfirst(list_nth_cell(stmt->subplans, i));

		attach_at(&state, slot, true,
				  (Place){.in_subplan = true,
						  .in_worker = stmt->parallelModeNeeded &&
									   *slot != NULL && (*slot)->parallel_safe,
						  .limited = true});
	}
	reconsider_jit(stmt, state.rerun_cost);
}
