/*
 * lifecycle.c
 *		The join node's callbacks for the executor.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "common/stats.h"
#include "join/exec/budget.h"
#include "join/exec/explain.h"
#include "join/exec/join.h"
#include "join/exec/parallel.h"
#include "join/exec/pushdown.h"
#include "join/exec/recheck.h"
#include "join/exec/rescan.h"
#include "join/exec/rounds.h"
#include "join/exec/team.h"

static void
init_keys(SjNode *node, MemoryContext scratch)
{
	List *keys = node->spec.keys;

	node->nkeys = list_length(keys);
	node->null_aware_keys =
		list_length(sj_exprs(node, SJ_EXPRS_NULL_AWARE_KEYS));
	node->keys = palloc0(node->nkeys * sizeof(SjKey));
	for (int i = 0; i < node->nkeys; i++)
	{
		const SjJoinKeySpec *spec = list_nth(keys, i);
		SjKey *key = &node->keys[i];

		sj_key_init(key, spec->opno, spec->collation, scratch);
		key->columns[SJ_LEFT] = spec->columns[SJ_LEFT];
		key->columns[SJ_RIGHT] = spec->columns[SJ_RIGHT];
		key->nulls = spec->nulls;
		sj_key_replace_equality(key, spec->written_opno, spec->types[SJ_LEFT],
								spec->types[SJ_RIGHT]);
	}
}

static void
init_residual(SjNode *node, MemoryContext scratch)
{
	PlanState *ps = &node->css.ss.ps;

	node->residual = ExecInitQual(sj_exprs(node, SJ_EXPRS_RESIDUAL), ps);
	sj_summary_init(&node->summary, node->spec.rules, scratch);

	if (node->residual == NULL)
	{
		Assert(sj_summary_takes_any_row(&node->summary));
		node->strategy = SJ_RESIDUAL_NONE;
	}
	else if (node->summary.nrules == 0)
		node->strategy = SJ_RESIDUAL_PAIRWISE;
	else if (!node->spec.has_search)
		node->strategy = SJ_RESIDUAL_WITNESSES;
	else
	{
		node->strategy = SJ_RESIDUAL_SORTED;
		node->search = sj_search_create(&node->spec.search, &node->summary);
		node->search_operands =
			ExecInitExprList(sj_exprs(node, SJ_EXPRS_SEARCH_OPERANDS), ps);
		node->search_is_varlena =
			get_typlen(exprType(
				linitial(sj_exprs(node, SJ_EXPRS_SEARCH_OPERANDS)))) == -1;
		node->search_guard =
			ExecInitQual(sj_exprs(node, SJ_EXPRS_SEARCH_GUARD), ps);
	}
}

/*
 * Both sides keep their current rows in the scan slot's own arrays.  So that
 * slot must stay filled, and always be projected: a parent might clear a slot
 * that it was handed.
 */
static void
init_scan_slot(SjNode *node)
{
	PlanState *ps = &node->css.ss.ps;
	TupleTableSlot *slot = node->css.ss.ss_ScanTupleSlot;

	ExecStoreAllNullTuple(slot);
	ps->ps_ExprContext->ecxt_scantuple = slot;
	if (ps->ps_ProjInfo == NULL)
		ExecAssignProjectionInfo(ps, slot->tts_tupleDescriptor);
}

static void
begin_node(CustomScanState *css, EState *estate, int eflags)
{
	SjNode *node = (SjNode *) css;
	CustomScan *plan = (CustomScan *) css->ss.ps.plan;
	MemoryContext scratch = css->ss.ps.ps_ExprContext->ecxt_per_tuple_memory;

	Assert(list_length(plan->custom_exprs) == SJ_EXPRS_COUNT);
	Assert(!(eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));

	node->spec = sj_decode_join(plan);
	node->flags = node->spec.flags;
	node->anti = (node->flags & SJ_FLAG_ANTI) != 0;
	init_scan_slot(node);
	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
		sj_side_init(node, side, eflags);
	init_keys(node, scratch);
	sj_operands_init(node);
	init_residual(node, scratch);

	node->budget = sj_divide_memory(node);
	node->memory = AllocSetContextCreate(CurrentMemoryContext, "pg_semijoin",
										 SJ_CONTEXT_SIZES);
	if (node->null_aware_keys > 0 || sj_prechecks_operands(node))
		sj_rounds_init(node);

	sj_recheck_init(node);
	node->rescans.build = sj_planned_build(node);
	sj_join_init(node);
	sj_pushdown_init(node);
}

static void
begin_scan(SjNode *node)
{
	SjSideId build = node->rescans.build;

	if (node->team != NULL)
		sj_parallel_begin(node);
	else if (sj_join_is_needless(node, build))
		sj_join_skip(node);
	else
		sj_join_begin(node, (SjPass){.build = build});
}

/* Find the next left row that passes the join, and make it the current one. */
static inline bool
next_left_row(SjNode *node)
{
	if (node->flags & SJ_FLAG_RECHECK_USING)
		return sj_recheck_using(node);
	if (node->join.state == SJ_START)
		begin_scan(node);
	return node->rounds != NULL ? sj_rounds_next(node) : sj_join_next(node);
}

static TupleTableSlot *
exec_node(CustomScanState *css)
{
	SjNode *node = (SjNode *) css;
	PlanState *ps = &css->ss.ps;
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;

	/* Not sooner: ExecInitParallelPlan may replace a child's ExecProcNode. */
	if (!node->started)
	{
		sj_pushdown_attach(node);
		sj_recheck_start(node);
		node->started = true;
	}

	while (next_left_row(node))
	{
		Assert(sj_team_may_emit(node));
		if (node->anti)
			memset(right->nulls, true, right->ncolumns * sizeof(bool));

		sj_reset_scratch(node);
		if (ps->qual == NULL || ExecQual(ps->qual, ps->ps_ExprContext))
			return ExecProject(ps->ps_ProjInfo);
		InstrCountFiltered1(ps, 1);
	}

	if (node->team != NULL)
		sj_team_report(node);
	return NULL;
}

/* For the leader, which has the workers' counters too. */
static void
add_to_statistics(const SjNode *node)
{
	const EState *estate = node->css.ss.ps.state;
	SjFeature feature = node->strategy == SJ_RESIDUAL_WITNESSES ||
								node->strategy == SJ_RESIDUAL_SORTED
							? SJ_SUMMARY_JOIN
							: SJ_BUILD_LEFT;

	if (node->stats.peak_disk + node->usage.peak_disk > 0)
		sj_stats_add(estate, feature, SJ_STAT_SPILLS, 1);
	if (node->stats.rows_skipped > 0)
		sj_stats_add(estate, feature, SJ_STAT_ROWS_SKIPPED,
					 node->stats.rows_skipped);
}

static void
end_node(CustomScanState *css)
{
	SjNode *node = (SjNode *) css;

	if (!IsParallelWorker())
		add_to_statistics(node);
	sj_pushdown_count(node);
	sj_forget_scan(node);
	sj_recheck_end(node);
	for (int side = 0; side < SJ_NUM_SIDES; side++)
		ExecEndNode(node->sides[side].child);
	MemoryContextDelete(node->memory);
}

static void
reinitialize_shared(CustomScanState *css, ParallelContext *pcxt,
					void *coordinate)
{
	SjNode *node = (SjNode *) css;

	if (node->team == NULL)
		return;
	sj_forget_scan(node);
	sj_team_recreate(node);
}

/*
 * ExecShutdownNode also calls this after every FETCH, but a cursor never runs
 * in parallel.
 */
static void
shutdown_node(CustomScanState *css)
{
	SjNode *node = (SjNode *) css;

	if (node->team == NULL)
		return;
	sj_team_report(node);
	sj_forget_scan(node);
	sj_team_leave(node);
}

static const CustomExecMethods exec_methods = {
	.CustomName = SJ_NODE_NAME,
	.BeginCustomScan = begin_node,
	.ExecCustomScan = exec_node,
	.EndCustomScan = end_node,
	.ReScanCustomScan = sj_rescan,
	.EstimateDSMCustomScan = sj_team_estimate,
	.InitializeDSMCustomScan = sj_team_create,
	.ReInitializeDSMCustomScan = reinitialize_shared,
	.InitializeWorkerCustomScan = sj_team_attach,
	.ShutdownCustomScan = shutdown_node,
	.ExplainCustomScan = sj_explain,
};

static Node *
create_node(CustomScan *plan)
{
	SjNode *node = (SjNode *) newNode(sizeof(SjNode), T_CustomScanState);

	node->css.methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods sj_scan_methods = {
	.CustomName = SJ_NODE_NAME,
	.CreateCustomScanState = create_node,
};
