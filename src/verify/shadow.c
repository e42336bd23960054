/*
 * shadow.c
 *		Self-check: running stock's plan for one of our nodes, without a trace.
 *
 * The shadow is a copy of that plan without our nodes.  It has an executor of
 * its own, with the statement's snapshot and present parameters, so it keeps
 * nothing from earlier runs and touches none of the statement's counters.
 *
 * It runs in a subtransaction that is always rolled back.  Any error in it only
 * means that there is no answer, and that is also how it declines a plan that
 * could rightly give other rows this time.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "common/compat.h"
#include "nodes/join.h"
#include "nodes/keyscan.h"
#include "nodes/lookup.h"
#include "nodes/registry.h"
#include "plantree/walk.h"
#include "verify/common.h"
#include "verify/shadow.h"

#ifdef USE_ASSERT_CHECKING

/* Stock's way may be quadratic, so it gets only so many calls of its nodes. */
#define MAX_STEPS 50000

typedef struct Counts
{
	PgStat_TableStatus *place;
	PgStat_TableStatus before;
} Counts;

typedef struct Shadow
{
	Bitmapset *subplans; /* that it needs */
	List *counts;		 /* Counts of the relations that it reads */
	int order_readers;	 /* nodes that may depend on their input's order */
	bool reorders;		 /* a hash table's order depends on its earlier runs */
	bool may_call_stable;
	bool calls_stable; /* a cast or current_user bypasses the access hook */
	const Bitmapset *renewed;
	int steps;
} Shadow;

static Shadow *current;

static void
decline_if(bool condition)
{
	if (condition)
		elog(ERROR, "the plan cannot be run again for a self-check");
}

static void
save_counts(Shadow *shadow, Relation relation)
{
	Counts *counts;

	if (relation == NULL || !pgstat_should_count_relation(relation))
		return;
	counts = palloc(sizeof(Counts));
	*counts = (Counts){relation->pgstat_info, *relation->pgstat_info};
	shadow->counts = lappend(shadow->counts, counts);
}

/* Where stock itself keeps rows, a stable function's results may be old. */
static void
note_kept(Shadow *shadow, const Plan *input)
{
	shadow->may_call_stable &= bms_overlap(input->extParam, shadow->renewed);
}

/* Copies of a hashed SubPlan share one chgParam, and may keep a stale table. */
static void
note_subplans(Shadow *shadow, List *states)
{
	ListCell *lc;

	foreach (lc, states)
	{
		const SubPlanState *state = lfirst(lc);
		const SubPlan *subplan = state->subplan;

		decline_if(subplan->useHashTable &&
				   !bms_is_empty(state->planstate->plan->extParam) &&
				   bms_is_member(subplan->plan_id, shadow->subplans));
		shadow->subplans = bms_add_member(shadow->subplans, subplan->plan_id);
		if (subplan->useHashTable || subplan->parParam == NIL)
			note_kept(shadow, state->planstate->plan);
		shadow->order_readers++;
	}
}

/* A node that took an InitPlan over from a removed parent may not rescan it. */
static bool
rescans_initplan(const Plan *plan, const SubPlanState *initplan)
{
	return bms_is_subset(initplan->planstate->plan->extParam, plan->allParam);
}

/* Decline a plan that could rightly differ, and note what the shadow needs. */
static bool
survey(PlanState *node, Shadow *shadow)
{
	Plan *plan = node->plan;
	ScanState *scan = (ScanState *) node;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	switch (nodeTag(plan))
	{
		case T_SeqScan:
			decline_if(scan->ss_currentRelation->rd_rel->relkind ==
						   RELKIND_SEQUENCE ||
					   (scan->ss_currentScanDesc != NULL &&
						(scan->ss_currentScanDesc->rs_flags & SO_ALLOW_SYNC)));
			break;
		case T_IndexScan:
			save_counts(shadow, ((IndexScanState *) node)->iss_RelationDesc);
			break;
		case T_IndexOnlyScan:
			save_counts(shadow,
						((IndexOnlyScanState *) node)->ioss_RelationDesc);
			break;
		case T_BitmapIndexScan:
			save_counts(shadow,
						((BitmapIndexScanState *) node)->biss_RelationDesc);
			break;
		case T_CustomScan:
			decline_if(!sj_is_our_node(plan) || sj_is_join_plan(plan));
			break;
		case T_Append:
			shadow->may_call_stable &= !sj_prunes_at_run_time((Append *) plan);
			break;
		case T_MergeAppend:
			shadow->may_call_stable &=
				!sj_prunes_at_run_time((MergeAppend *) plan);
			break;
		case T_BitmapAnd:
		case T_BitmapHeapScan:
		case T_BitmapOr:
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
		case T_ProjectSet:
		case T_Result:
		case T_SubqueryScan:
		case T_ValuesScan:
			break;
		case T_Agg:
			shadow->order_readers++;
			if (((Agg *) plan)->aggstrategy >= AGG_HASHED)
			{
				shadow->reorders = true;
				note_kept(shadow, outerPlan(plan));
			}
			break;
		case T_Group:
		case T_Limit:
		case T_Unique:
		case T_WindowAgg:
			/* Stock may miss that an outer value in it has changed. */
			decline_if(sj_has_run_condition(plan));
			shadow->order_readers++;
			break;
		case T_CteScan:
			shadow->may_call_stable = false;
			if (bms_is_member(((CteScan *) plan)->ctePlanId, shadow->subplans))
				break;
			shadow->subplans =
				bms_add_member(shadow->subplans, ((CteScan *) plan)->ctePlanId);
			check_stack_depth();
			survey(((CteScanState *) node)->cteplanstate, shadow);
			break;
		case T_Hash:
		case T_IncrementalSort:
		case T_Material:
		case T_Sort:
			note_kept(shadow, outerPlan(plan));
			break;
		case T_FunctionScan:
		case T_Memoize:
			shadow->may_call_stable = false;
			break;
		default:
			decline_if(true);
	}

	shadow->calls_stable |= contain_mutable_functions((Node *) list_make4(
		plan->targetlist, plan->qual,
		sj_is_core_join(plan) ? ((Join *) plan)->joinqual : NIL,
		sj_is_custom_plan(plan, &sj_keys_methods)
			? ((CustomScan *) plan)->custom_exprs
			: NIL));
	decline_if(++shadow->steps > MAX_STEPS ||
			   (shadow->reorders && shadow->order_readers > 1));
	if (sj_scanned_relid(plan) != 0)
		save_counts(shadow, scan->ss_currentRelation);
	foreach (lc, node->initPlan)
		decline_if(!rescans_initplan(plan, lfirst(lc)));
	note_subplans(shadow, node->initPlan);
	note_subplans(shadow, node->subPlan);
	return planstate_tree_walker(node, survey, shadow);
}

/* A Lookup or a Keys node gives its scan back the qual and the target list. */
static Plan *
without_our_node(CustomScan *node)
{
	Plan *child = outerPlan(node);

	child->initPlan = list_concat(node->scan.plan.initPlan, child->initPlan);
	if (node->methods == &sj_keys_methods)
	{
		child->qual = node->custom_exprs;
		child->targetlist = node->scan.plan.targetlist;
	}
	else if (node->methods == &sj_lookup_methods &&
			 sj_decode_lookup(node).kind == SJ_LOOKUP_SCAN)
	{
		child->qual = node->scan.plan.qual;
		child->targetlist = node->scan.plan.targetlist;
	}
	return child;
}

static Plan *
without_our_nodes(Plan *plan)
{
	ListCell *lc;

	check_stack_depth();
	while (plan != NULL && IsA(plan, CustomScan))
		plan = without_our_node((CustomScan *) plan);
	foreach (lc, plan != NULL ? sj_plan_child_slots(plan) : NIL)
		*(Plan **) lfirst(lc) = without_our_nodes(*(Plan **) lfirst(lc));
	return plan;
}

/* The executor calls object_access_hook for each function that it compiles. */
static void
judge_function(ObjectAccessType access, Oid catalog, Oid function, int part,
			   void *arg)
{
	decline_if(access == OAT_FUNCTION_EXECUTE &&
			   (!sj_verify_may_call(function) ||
				(!current->may_call_stable &&
				 func_volatile(function) != PROVOLATILE_IMMUTABLE)));
}

static TupleTableSlot *
take_step(PlanState *node)
{
	check_stack_depth();
	decline_if(++current->steps > MAX_STEPS);
	return node->ExecProcNodeReal(node);
}

static bool
count_steps(PlanState *node, void *unused)
{
	node->ExecProcNode = take_step;
	return planstate_tree_walker(node, count_steps, NULL);
}

/*
 * An InitPlan above that has yet to run stays so.  In its place stands one that
 * the executor refuses to run.
 */
static void
copy_parameters(const EState *from, PlanState *shadow)
{
	SubPlanState *refused = makeNode(SubPlanState);

	refused->subplan = makeNode(SubPlan);
	refused->subplan->subLinkType = ANY_SUBLINK;
	refused->planstate = shadow;
	for (int i = 0; i < list_length(from->es_plannedstmt->paramExecTypes); i++)
	{
		ParamExecData *param = &shadow->state->es_param_exec_vals[i];

		/* Its own InitPlans and CTE scans have taken theirs. */
		if (param->execPlan != NULL || param->value != 0)
			continue;
		*param = from->es_param_exec_vals[i];
		if (param->execPlan != NULL)
			param->execPlan = refused;
	}
}

static PlanState *
start_shadow(PlanState *node, const Shadow *shadow)
{
	const EState *estate = node->state;
	PlannedStmt *stmt = palloc(sizeof(PlannedStmt));
	QueryDesc *query;
	ListCell *lc;

	*stmt = *estate->es_plannedstmt;
	stmt->commandType = CMD_SELECT;
	stmt->hasModifyingCTE = false;
	stmt->rowMarks = NIL;
	stmt->jitFlags = 0;
	stmt->planTree = without_our_nodes(copyObject(node->plan));
	stmt->subplans = list_copy(stmt->subplans);
	foreach (lc, stmt->subplans)
		lfirst(lc) =
			bms_is_member(foreach_current_index(lc) + 1, shadow->subplans)
				? without_our_nodes(copyObjectImpl(lfirst(lc)))
				: NULL;

	PushActiveSnapshot(estate->es_snapshot);
	query = CreateQueryDesc(stmt, estate->es_sourceText, GetActiveSnapshot(),
							InvalidSnapshot, None_Receiver,
							estate->es_param_list_info, estate->es_queryEnv, 0);
	standard_ExecutorStart(query, EXEC_FLAG_SKIP_TRIGGERS);
	copy_parameters(estate, query->planstate);

	count_steps(query->planstate, NULL);
	foreach (lc, query->estate->es_subplanstates)
	{
		if (lfirst(lc) != NULL)
			count_steps(lfirst(lc), NULL);
	}
	return query->planstate;
}

/* Returns the error, if any, in the given memory. */
static ErrorData *
try_shadow(PlanState *node, SjShadowReader read, void *state,
		   MemoryContext memory)
{
	ErrorData *volatile error = NULL;

	PG_TRY();
	{
		survey(node, current);
		decline_if(current->calls_stable && !current->may_call_stable);
		read(start_shadow(node, current), state);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	return error;
}

/*
 * Have the function read a shadow of the node.  Returns whether it got to its
 * end.  Whatever it allocates is gone by then.  The renewed parameters are
 * those that are in the child's chgParam before each run.
 */
bool
sj_read_shadow(PlanState *node, bool may_call_stable, const Bitmapset *renewed,
			   SjShadowReader read, void *state)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	BufferUsage buffers = pgBufferUsage;
	object_access_hook_type access_hook = object_access_hook;
	ExecutorCheckPerms_hook_type permissions_hook = ExecutorCheckPerms_hook;
	Shadow shadow = {.may_call_stable = may_call_stable, .renewed = renewed};
	ErrorData *error;
	ListCell *lc;

	if (IsInParallelMode() || IsolationIsSerializable() ||
		node->state->es_epq_active != NULL)
		return false;

	BeginInternalSubTransaction(NULL);
	current = &shadow;
	object_access_hook = judge_function;
	ExecutorCheckPerms_hook = NULL;
	error = try_shadow(node, read, state, memory);
	ExecutorCheckPerms_hook = permissions_hook;
	object_access_hook = access_hook;
	current = NULL;

	pgBufferUsage = buffers;
	foreach (lc, shadow.counts)
		*((Counts *) lfirst(lc))->place = ((Counts *) lfirst(lc))->before;
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = owner;
	if (error == NULL)
		return true;

	/* Cancels, timeouts and conflicts are meant for the statement. */
	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) ==
			ERRCODE_OPERATOR_INTERVENTION ||
		ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_TRANSACTION_ROLLBACK)
		ReThrowError(error);
	FreeErrorData(error);
	return false;
}

#endif
