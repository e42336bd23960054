/*
 * attach.c
 *		Lets a few keys take the place of a scan, in a finished plan.
 *
 *		SELECT ... FROM items WHERE id IN (SELECT ...) OR owner_id = 7
 *
 * keeps the plan that core chose.  A Keys node above the scan of items takes
 * over its qual and target list.  It counts the keys at run time, and if they
 * are few finds the rows through indexes.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "analyze/fallible.h"
#include "common/compat.h"
#include "common/decision.h"
#include "common/finder.h"
#include "keyscan/plan/attach.h"
#include "keyscan/plan/routes.h"
#include "nodes/filter.h"
#include "nodes/join.h"
#include "nodes/keyscan.h"
#include "plantree/access.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"
#include "plantree/memo.h"
#include "plantree/scan_notes.h"
#include "plantree/split_scan.h"
#include "plantree/visits.h"

/* A smaller scan takes less time than a few probes and their setting up. */
#define MIN_SCANNED_ROWS 1000
#define MIN_INDEX_SCAN_COST 100

/* What a row costs if it rescans a SubPlan, in rows with a hashed one. */
#define RESCAN_WORK 5

#define MAX_VALUES 8

static bool
has_unhashed_subplan(void *quals)
{
	ListCell *lc;

	foreach (lc, sj_subplans_in((Node *) quals))
		if (!lfirst_node(SubPlan, lc)->useHashTable)
			return true;
	return false;
}

/*
 * What stands above an index scan may rely on its order.  Returns false if the
 * node could not give the same rows in that order.  A partial index leaves out
 * rows that no condition of the scan would.
 */
static bool
find_order(const Plan *scan, const RelOptInfo *rel, List **order)
{
	bool backward;
	IndexOptInfo *index = sj_scanned_index(scan, rel, &backward);

	if (!IsA(scan, IndexScan) && !IsA(scan, IndexOnlyScan))
		return true;
	if (index == NULL || index->indexprs != NIL || index->indpred != NIL)
		return false;

	for (int i = 0; i < index->nkeycolumns; i++)
	{
		Oid opno = get_opfamily_member(
			index->sortopfamily[i], index->opcintype[i], index->opcintype[i],
			index->reverse_sort[i] != backward ? BTGreaterStrategyNumber
											   : BTLessStrategyNumber);
		SjSortColumn *column = palloc(sizeof(SjSortColumn));

		if (!OidIsValid(opno) || sj_key_can_fail(opno, InvalidOid, InvalidOid))
			return false;
		*column = (SjSortColumn){(AttrNumber) index->indexkeys[i], opno,
								 index->indexcollations[i],
								 index->nulls_first[i] != backward};
		*order = lappend(*order, column);
	}
	return true;
}

/* keyscan/exec/node.c says why the qual goes in custom_exprs. */
static Plan *
make_node(PlannedStmt *stmt, Scan *scan, SjKeysSpec *spec)
{
	CustomScan *node =
		sj_wrap_plan(&scan->plan, &sj_keys_methods, sj_new_node_id(stmt));
	Plan *plan = &node->scan.plan;

	sj_split_scan(stmt, node);
	node->custom_exprs = plan->qual;
	plan->qual = NIL;
	plan->parallel_aware = scan->plan.parallel_aware;
	node->scan.scanrelid = scan->scanrelid;
	node->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN *
				  ExecSupportsBackwardScan(&scan->plan);
	node->custom_private = sj_encode_keys(spec);
	return plan;
}

static void
report(const PlannedStmt *stmt, const Scan *scan, SjVerdict verdict)
{
	if (!sj_log_active())
		sj_count_verdict(SJ_KEYS_TO_INDEX, verdict);
	else
		sj_decide(SJ_KEYS_TO_INDEX, verdict, "scan of %s: %s",
				  quote_identifier(
					  rt_fetch(scan->scanrelid, stmt->rtable)->eref->aliasname),
				  verdict == SJ_ACCEPT
					  ? "if a subquery has few keys, they find the rows instead"
					  : sj_reason_text(verdict));
}

/*
 * Would a side effect be lost if the qual met fewer rows?  A lone SubPlan is
 * the source of the keys, and the node waits for the qual to run it.
 */
static bool
skipping_shows(const PlannedStmt *stmt, const Plan *scan)
{
	return sj_evaluation_has_effects(
			   stmt, (Node *) sj_input_expressions((Plan *) scan)) ||
		   (list_length(sj_subplans_in((Node *) scan->qual)) > 1 &&
			sj_skipping_shows(stmt, (Node *) scan->qual));
}

/* Does it depend on the row, or on an expression that it is part of? */
static bool
is_not_alone(Node *node, SjFinder *finder)
{
	return IsA(node, Var) || IsA(node, CurrentOfExpr) || IsA(node, SubPlan) ||
		   IsA(node, CaseTestExpr) || IsA(node, CoerceToDomainValue) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN);
}

/* Not every node in an expression has a result of its own. */
static bool
may_be_value(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_ArrayExpr:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CoalesceExpr:
		case T_CoerceToDomain:
		case T_CoerceViaIO:
		case T_FuncExpr:
		case T_NullIfExpr:
		case T_OpExpr:
		case T_RelabelType:
		case T_SQLValueFunction:
		case T_ScalarArrayOpExpr:
			return true;
		default:
			return false;
	}
}

static bool
collect_value(Node *node, SjFinder *finder)
{
	List **values = finder->arg;

	if (!may_be_value(node) || sj_find_in_expr(node, is_not_alone, NULL))
		return false;
	finder->skip_children = true;
	if (!sj_keys_may_compute(node) && !contain_volatile_functions(node))
		*values = list_append_unique(*values, node);
	return list_length(*values) == MAX_VALUES;
}

/* The largest parts of the conditions that stay the same during one FETCH. */
static List *
find_values(const PlannedStmt *stmt, const Plan *scan)
{
	List *values = NIL;

	if (!sj_stable_calls_may_change(stmt))
		sj_find_in_expr(list_make2(scan->qual, sj_recheck_qual(scan)),
						collect_value, (void *) &values);
	return values;
}

/* A scan computes each operand of an index condition, but not each part. */
static bool
is_part_of_operand(Node *node, SjFinder *finder)
{
	ListCell *lc;

	if (!sj_is_value_param(node))
		return false;
	foreach (lc, (List *) finder->arg)
	{
		Node *condition = lfirst(lc);

		if ((IsA(condition, OpExpr) &&
			 list_member_ptr(((OpExpr *) condition)->args, node)) ||
			(IsA(condition, ScalarArrayOpExpr) &&
			 list_member_ptr(((ScalarArrayOpExpr *) condition)->args, node)))
			return false;
	}
	return true;
}

/* The node evaluates the index conditions, which the scan may never do. */
static SjVerdict
judge_fetching(const Plan *scan, const SjScanNote *note, SjKeysSpec *spec)
{
	List *conditions =
		sj_with_value_params(sj_recheck_qual(scan), spec->values);

	if (!find_order(scan, note->rel, &spec->order))
		return SJ_REFUSE_INDEX_ORDER;
	if (!sj_keys_may_compute((Node *) conditions) ||
		sj_find_in_expr(conditions, is_part_of_operand, conditions))
		return SJ_REFUSE_UNSETTLED_VALUE;
	return SJ_ACCEPT;
}

static bool
is_worth_keys(const Plan *scan, const SjScanNote *note)
{
	return note->rel->tuples >= MIN_SCANNED_ROWS &&
		   scan->total_cost - scan->startup_cost >=
			   (IsA(scan, SeqScan) ? MIN_SCANNED_ROWS * cpu_tuple_cost
								   : MIN_INDEX_SCAN_COST);
}

/* Whether a scan is read to its end decides only the budget for keys. */
static bool
is_read_to_end(const SjVisit *visit)
{
	return visit->extent == SJ_FINISHED ||
		   (visit->extent == SJ_FINISHED_WITH_STATEMENT &&
			!sj_context->is_cursor);
}

static Plan *
attach_to_scan(PlannedStmt *stmt, const SjVisit *visit, bool forced)
{
	Plan *plan = visit->plan;
	Scan *scan = (Scan *) plan;
	const SjScanNote *note = sj_scan_note(stmt, scan->scanrelid);
	SjKeysSpec spec = {.forced = forced};
	SjVerdict verdict;

	if (note == NULL || !contain_subplans((Node *) plan->qual) ||
		(!forced && !is_worth_keys(plan, note)))
		return plan;

	spec.values = find_values(stmt, plan);
	verdict = sj_find_key_routes(stmt, visit, judge_fetching(plan, note, &spec),
								 &spec);
	if (spec.routes == NIL && verdict == SJ_ACCEPT)
		return plan;
	if (verdict == SJ_ACCEPT && skipping_shows(stmt, plan))
		verdict = SJ_REFUSE_VOLATILE;
	report(stmt, scan, verdict);
	if (verdict != SJ_ACCEPT)
		return plan;

	/* Keys may find a rejected row again, and the qual must still reject it. */
	spec.may_resume = !has_unhashed_subplan(plan->qual) &&
					  !contain_mutable_functions((Node *) plan->qual);
	spec.resumes_in_fetch = !sj_stable_calls_may_change(stmt) &&
							!(sj_expr_hazards(stmt, plan->qual) &
							  (SJ_EFFECTS | SJ_READS_UNREPEATABLY));
	spec.reads_all = IsA(plan, SeqScan) && is_read_to_end(visit);
	spec.hides_rows = sj_scan_sees_hidden_rows(stmt, scan->scanrelid);
	spec.table_rows = (int) Min(Max(note->rel->tuples, 0), INT_MAX);

	/* A later condition may meet few of the rows. */
	spec.row_work =
		has_unhashed_subplan(linitial(plan->qual)) ? RESCAN_WORK : 1;
	return make_node(stmt, scan, &spec);
}

/* Other custom nodes may reach into the scan that is their input. */
static bool
takes_any_input(const Plan *plan)
{
	return !IsA(plan, CustomScan) || sj_is_join_plan(plan) ||
		   sj_is_custom_plan(plan, &sj_collector_methods) ||
		   sj_is_custom_plan(plan, &sj_relay_methods);
}

static bool
may_wrap(const SjVisit *visit)
{
	const Plan *plan = visit->plan;

	return (IsA(plan, SeqScan) || IsA(plan, IndexScan) ||
			IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan)) &&
		   (visit->parent == NULL || takes_any_input(visit->parent->plan));
}

void
sj_attach_keys(PlannedStmt *stmt)
{
	SjMode mode = sj_feature_mode(SJ_KEYS_TO_INDEX);
	ListCell *lc;

	if (mode == SJ_MODE_OFF || stmt->subplans == NIL)
		return;

	foreach (lc, sj_plan_visits(stmt))
	{
		const SjVisit *visit = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (may_wrap(visit))
			*visit->slot = attach_to_scan(stmt, visit, mode == SJ_MODE_FORCE);
	}
}
