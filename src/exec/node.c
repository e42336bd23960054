/*
 * node.c
 *		The join node's life cycle in the executor.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "exec/explain.h"
#include "exec/join.h"
#include "exec/null_aware.h"
#include "exec/parallel.h"
#include "exec/pushdown.h"
#include "exec/recheck.h"

#define MIN_PARTITIONS 8
#define MAX_PARTITIONS 64
#define MIN_BLOCK_SIZE ((Size) 256)
#define MAX_BLOCK_SIZE ((Size) 32 * 1024)

/* Down to this, smaller writes cost less than partitioning a second time. */
#define FAIR_BLOCK_SIZE ((Size) 2 * 1024)

/* For directories of waiting batches and the allocator's own blocks. */
#define MIN_RESERVE ((Size) 16 * 1024)

/* Rounded down to a power of two, as the allocator rounds up to one. */
static Size
block_size_for(Size buffers, int npartitions)
{
	Size size = Min(Max(buffers / npartitions, MIN_BLOCK_SIZE), MAX_BLOCK_SIZE);

	return pg_prevpower2_32((uint32) size);
}

/*
 * Everything but the table gets a fixed share, whatever the estimates say, so
 * that a join can start to spill at any moment without passing the limit.
 */
static SjBudget
divide_memory(const SjNode *node, int null_aware_keys)
{
	Size limit = get_hash_memory_limit();
	Size eighth = limit / 8;
	SjBudget budget = {.filters = eighth};
	SjStoreShape *spill = &budget.spill;
	Size taken = budget.filters + MIN_RESERVE + limit / 32;

	spill->npartitions = (int) pg_prevpower2_32((uint32) Min(
		Max(eighth / FAIR_BLOCK_SIZE, MIN_PARTITIONS), MAX_PARTITIONS));
	spill->block_size = block_size_for(eighth, spill->npartitions);
	taken += (spill->npartitions + SJ_NUM_SIDES) * spill->block_size;

	if (node->css.ss.ps.plan->parallel_aware)
	{
		budget.shared_build = *spill;
		budget.shared_build.memory = eighth;
		taken += eighth;
	}

	/* Four such stores can be open, each half buffers and half blocks. */
	if (null_aware_keys > 0)
	{
		budget.null_rows.npartitions = 1 << null_aware_keys;
		budget.null_rows.block_size =
			block_size_for(eighth / 8, budget.null_rows.npartitions);
		budget.null_rows.memory = eighth / 8;
		taken += eighth;
	}

	budget.table = limit - taken;
	return budget;
}

static void
init_side(SjNode *node, SjSideId id, int first_column, int eflags)
{
	PlanState *ps = &node->css.ss.ps;
	List *sources = sj_private(node, id == SJ_LEFT ? SJ_PRIVATE_LEFT_COLUMNS
												   : SJ_PRIVATE_RIGHT_COLUMNS);
	SjSide *side = &node->sides[id];

	side->child =
		ExecInitNode(list_nth(((CustomScan *) ps->plan)->custom_plans, id),
					 ps->state, eflags);
	node->css.custom_ps = lappend(node->css.custom_ps, side->child);

	side->sources = palloc(list_length(sources) * sizeof(int));
	for (int i = 0; i < list_length(sources); i++)
	{
		side->sources[i] = list_nth_int(sources, i);
		side->nfetched = Max(side->nfetched, side->sources[i] + 1);
	}
	sj_tuple_init(&side->tuple, node->css.ss.ss_ScanTupleSlot, first_column,
				  list_length(sources));
}

static void
init_keys(SjNode *node, MemoryContext scratch)
{
	List *keys = sj_private(node, SJ_PRIVATE_KEYS);

	node->nkeys = list_length(keys);
	node->keys = palloc0(node->nkeys * sizeof(SjKey));
	for (int i = 0; i < node->nkeys; i++)
	{
		List *spec = list_nth(keys, i);
		SjKey *key = &node->keys[i];

		Assert(list_length(spec) == SJ_KEY_COUNT);
		sj_key_init(key, list_nth_oid(spec, SJ_KEY_OPERATOR),
					list_nth_oid(spec, SJ_KEY_COLLATION), scratch);
		key->columns[SJ_LEFT] = (int) list_nth_oid(spec, SJ_KEY_LEFT_COLUMN);
		key->columns[SJ_RIGHT] = (int) list_nth_oid(spec, SJ_KEY_RIGHT_COLUMN);
		key->nulls = (SjNullPolicy) list_nth_oid(spec, SJ_KEY_NULLS);
		sj_key_replace_equality(key,
								list_nth_oid(spec, SJ_KEY_WRITTEN_OPERATOR),
								list_nth_oid(spec, SJ_KEY_LEFT_TYPE),
								list_nth_oid(spec, SJ_KEY_RIGHT_TYPE));
	}
}

/* They have their own context, as they must outlast the residual's tests. */
static void
init_left_keys(SjNode *node, List *exprs)
{
	PlanState *ps = &node->css.ss.ps;

	if (exprs == NIL)
		return;
	node->left_keys = ExecInitExprList(exprs, ps);
	node->left_keys_context = CreateExprContext(ps->state);
	node->left_keys_context->ecxt_scantuple = node->css.ss.ss_ScanTupleSlot;
}

void
sj_compute_left_keys(SjNode *node)
{
	SjTuple *left = &node->sides[SJ_LEFT].tuple;

	ResetExprContext(node->left_keys_context);
	for (int i = 0; i < node->nkeys; i++)
	{
		int column = node->keys[i].columns[SJ_LEFT];
		bool isnull;

		left->values[column] = ExecEvalExprSwitchContext(
			list_nth(node->left_keys, i), node->left_keys_context, &isnull);
		left->nulls[column] = isnull;
	}
}

/*
 * The two sides keep their current rows right in the scan slot, so that stays
 * filled for good and is never handed to the parent, which might clear it.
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
	int null_aware_keys =
		list_length(list_nth(plan->custom_exprs, SJ_EXPRS_NULL_AWARE_KEYS));

	Assert(list_length(plan->custom_private) == SJ_PRIVATE_COUNT);
	Assert(list_length(plan->custom_exprs) == SJ_EXPRS_COUNT);
	Assert(!(eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));

	node->flags = sj_plan_flags(plan);
	node->anti = (node->flags & SJ_FLAG_ANTI) != 0;
	init_scan_slot(node);
	init_side(node, SJ_LEFT, 0, eflags);
	init_side(node, SJ_RIGHT, node->sides[SJ_LEFT].tuple.ncolumns, eflags);
	init_keys(node, scratch);
	init_left_keys(node, list_nth(plan->custom_exprs, SJ_EXPRS_LEFT_KEYS));
	node->residual = ExecInitQual(
		list_nth(plan->custom_exprs, SJ_EXPRS_RESIDUAL), &css->ss.ps);
	sj_summary_init(&node->summary, sj_private(node, SJ_PRIVATE_WITNESSES),
					scratch);

	node->budget = divide_memory(node, null_aware_keys);
	node->memory = AllocSetContextCreate(CurrentMemoryContext, "pg_semijoin",
										 SJ_CONTEXT_SIZES);
	sj_recheck_init(node);
	sj_join_init(node);
	sj_pushdown_init(node, null_aware_keys > 0);
	if (null_aware_keys > 0)
		sj_null_aware_init(node, null_aware_keys);
}

/* Find the next left row that passes the join, and make it the current one. */
static inline bool
next_left_row(SjNode *node)
{
	if (node->flags & SJ_FLAG_RECHECK_USING)
		return sj_recheck_using(node);
	if (node->null_aware != NULL)
		return sj_null_aware_next(node);
	return sj_join_next(node);
}

static TupleTableSlot *
exec_node(CustomScanState *css)
{
	SjNode *node = (SjNode *) css;
	PlanState *ps = &css->ss.ps;
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;

	/* Not sooner: setting up a parallel query changes how some nodes run. */
	if (!node->started)
	{
		sj_pushdown_attach(node);
		sj_recheck_start(node);
		node->started = true;
	}

	while (next_left_row(node))
	{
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

/* Give up all files and memory, and go back to before the first row. */
void
sj_node_reset(SjNode *node)
{
	sj_join_reset(node);
	if (node->null_aware != NULL)
		sj_null_aware_reset(node, false);
	if (node->team != NULL)
		sj_team_reset(node);
}

static void
rescan_side(SjSide *side)
{
	side->peeked = NULL;
	side->exhausted = false;

	/* With changed parameters, the child rescans itself when next read. */
	if (side->child->chgParam == NULL)
		ExecReScan(side->child);
}

static void
rescan_node(CustomScanState *css)
{
	SjNode *node = (SjNode *) css;
	PlanState *right = node->sides[SJ_RIGHT].child;

	for (int side = 0; side < SJ_NUM_SIDES && css->ss.ps.chgParam != NULL;
		 side++)
		UpdateChangedParamSet(node->sides[side].child, css->ss.ps.chgParam);
	sj_pushdown_reset(node);

	if (node->join.reusable &&
		(right->chgParam == NULL || sj_recheck_keeps_right(node)))
	{
		node->join.state = SJ_STREAM_LEFT;
		if (node->null_aware != NULL)
			sj_null_aware_reset(node, true);
	}
	else
	{
		sj_node_reset(node);
		rescan_side(&node->sides[SJ_RIGHT]);
	}
	rescan_side(&node->sides[SJ_LEFT]);
}

static void
end_node(CustomScanState *css)
{
	SjNode *node = (SjNode *) css;

	sj_node_reset(node);
	for (int side = 0; side < SJ_NUM_SIDES; side++)
		ExecEndNode(node->sides[side].child);
	MemoryContextDelete(node->memory);
}

/* Call this wherever memory use is about to fall. */
void
sj_note_memory(SjNode *node)
{
	SjTable *table = &node->join.table;
	uint64 bytes = MemoryContextMemAllocated(node->memory, true) +
				   node->usage.shared_memory;

	node->stats.peak_memory =
		Max(node->stats.peak_memory, bytes + (table->peak - table->used));
	table->peak = table->used;
}

/* Look at whether the child has a row, leaving it to be read. */
bool
sj_side_is_empty(SjSide *side)
{
	if (side->peeked == NULL && !side->exhausted)
	{
		side->peeked = ExecProcNode(side->child);
		side->exhausted = TupIsNull(side->peeked);
	}
	return side->exhausted;
}

static const CustomExecMethods exec_methods = {
	.CustomName = SJ_NODE_NAME,
	.BeginCustomScan = begin_node,
	.ExecCustomScan = exec_node,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
	.EstimateDSMCustomScan = sj_team_estimate,
	.InitializeDSMCustomScan = sj_team_create,
	.ReInitializeDSMCustomScan = sj_team_recreate,
	.InitializeWorkerCustomScan = sj_team_attach,
	.ShutdownCustomScan = sj_team_shutdown,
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
