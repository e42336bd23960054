/*
 * filter_collector.c
 *		The node that makes the key filters of one of core's joins.
 *
 *		Hash Join
 *		  -> Seq Scan on sales           tests its rows against the filter
 *		  -> Hash
 *		       -> Custom Scan (KeyFilter)      notes the keys that go by
 *		            -> Seq Scan on items
 *
 * Such a filter is current only while the join has its hash table.  The join
 * may read an outer row before it builds that, also after a rescan, when this
 * node has not yet been told and still holds the previous run's keys.
 *
 * A collector on a join's outer side makes filters for the inner side.  It runs
 * once, and so its filters are current as soon as they are ready.
 *
 * Under a Parallel Hash, each participant sees a share of the rows.  It leaves
 * their keys in shared memory before it tells the Hash that its input has
 * ended, and so before core's barrier at the end of the build.  Whoever reads
 * an outer row has passed that barrier, and merges the shares without waiting.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/dsa.h"

#include "exec/filter_ahead.h"
#include "exec/filter_collector.h"
#include "exec/filter_node.h"
#include "exec/filter_relay.h"
#include "filter/constants.h"
#include "filter/scan_filter.h"
#include "filter/statement.h"

/* One participant's keys, in a list.  An SjFilterImage follows. */
typedef struct SjShare
{
	dsa_pointer next;
} SjShare;

#define SHARE_HEADER MAXALIGN(sizeof(SjShare))

typedef struct SjCollected
{
	SjFilter filter;
	struct SjCollector *collector;
	AttrNumber column; /* of the child's row, or zero for an expression */
	ExprState *expr;

	/* While the Gather has shared memory: */
	dsa_area *area;
	dsa_pointer_atomic *shares;
	dsa_pointer own_share;
} SjCollected;

typedef struct SjCollector
{
	SjFilterNode base;
	SjCollected *filters;
	int nfilters;	/* zero unless the collector has found its join */
	SjAhead *ahead; /* NULL unless it reads ahead */
} SjCollector;

static SjFilterImage *
image_of(SjShare *share)
{
	return (SjFilterImage *) ((char *) share + SHARE_HEADER);
}

static void
publish_share(SjCollected *collected)
{
	SjShare *share;

	collected->own_share =
		dsa_allocate(collected->area,
					 SHARE_HEADER + sj_filter_image_size(&collected->filter));
	share = dsa_get_address(collected->area, collected->own_share);
	sj_filter_write_image(&collected->filter, image_of(share));

	share->next = dsa_pointer_atomic_read(collected->shares);
	while (!dsa_pointer_atomic_compare_exchange(collected->shares, &share->next,
												collected->own_share))
		;
}

static void
merge_shares(SjFilter *filter)
{
	SjCollected *collected = (SjCollected *) filter;
	dsa_pointer next = dsa_pointer_atomic_read(collected->shares);

	while (DsaPointerIsValid(next))
	{
		SjShare *share = dsa_get_address(collected->area, next);

		if (next != collected->own_share)
			sj_filter_merge_image(filter, image_of(share));
		next = share->next;
	}
	sj_filter_finish(filter);
}

static inline void
collect(SjCollected *collected, TupleTableSlot *slot, ExprContext *context)
{
	bool isnull;
	Datum value;

	if (likely(collected->column > 0))
		value = slot_getattr(slot, collected->column, &isnull);
	else
	{
		context->ecxt_outertuple = slot;
		value = ExecEvalExprSwitchContext(collected->expr, context, &isnull);
	}
	if (!isnull)
		sj_filter_add(&collected->filter, value);
	if (unlikely(!context->ecxt_per_tuple_memory->isReset))
		ResetExprContext(context);
}

static inline TupleTableSlot *
collect_next(SjCollector *collector)
{
	PlanState *ps = &collector->base.css.ss.ps;
	TupleTableSlot *slot = ExecProcNode(outerPlanState(ps));

	for (int i = 0; i < collector->nfilters; i++)
	{
		SjCollected *collected = &collector->filters[i];

		if (likely(!TupIsNull(slot)))
			collect(collected, slot, ps->ps_ExprContext);
		else if (collected->area != NULL)
			publish_share(collected);
		else
			sj_filter_finish(&collected->filter);
	}
	return slot;
}

/*
 * Inner rows are waiting for the filter.  If the outer are too many, give up.
 */
static void
read_ahead(SjFilter *filter)
{
	SjCollector *collector = ((SjCollected *) filter)->collector;

	if (!sj_ahead_is_due(collector->ahead))
		return;

	while (sj_ahead_keep(collector->ahead, collect_next(collector)))
		CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < collector->nfilters; i++)
	{
		if (collector->filters[i].filter.state == SJ_FILTER_COLLECTING)
			sj_filter_abandon(&collector->filters[i].filter);
	}
}

static void
begin_collector(CustomScanState *css, EState *estate, int eflags)
{
	SjCollector *collector = (SjCollector *) css;

	sj_filter_node_begin(&collector->base, estate, eflags);
	sj_filter_statement(estate);
	if (sj_filter_node_origin(&collector->base, 0, SJ_ORIGIN_READS_AHEAD) &&
		estate->es_epq_active == NULL)
		collector->ahead = sj_ahead_create(&css->ss.ps);
}

static void
init_filter(SjCollector *collector, int position, PlanState *join)
{
	PlanState *ps = &collector->base.css.ss.ps;
	SjCollected *collected = &collector->filters[position];
	Expr *key = list_nth(((CustomScan *) ps->plan)->custom_exprs, position);

	sj_filter_node_init_filter(&collector->base, position, &collected->filter);
	collected->filter.memory = &sj_filter_statement(ps->state)->memory;
	collected->filter.expected =
		ps->plan->parallel_aware ? ((Hash *) innerPlan(join->plan))->rows_total
								 : ps->plan->plan_rows;
	collected->collector = collector;
	if (collector->ahead != NULL)
		collected->filter.complete = read_ahead;
	if (IsA(key, Var))
		collected->column = ((Var *) key)->varattno;
	else
		collected->expr = ExecInitExpr(key, ps);

	sj_find_targets(&collector->base.found, &collected->filter,
					list_nth(sj_filter_specs(&collector->base), position),
					collected->filter.built_from == SJ_RIGHT
						? outerPlanState(join)
						: innerPlanState(join));
}

static void
start_collector(SjCollector *collector, PlanState *join)
{
	ListCell *lc;

	collector->nfilters = list_length(sj_filter_specs(&collector->base));
	collector->filters = palloc0(collector->nfilters * sizeof(SjCollected));
	for (int i = 0; i < collector->nfilters; i++)
		init_filter(collector, i, join);

	foreach (lc, collector->base.found.targets)
	{
		SjTarget *target = lfirst(lc);

		if (target->filter->built_from == SJ_RIGHT)
			target->current =
				(void *const *) &castNode(HashJoinState, join)->hj_HashTable;
		target->forward = sj_relay_forward;
	}
	sj_attach_targets(collector->base.found.targets);
}

static void
find_join(SjCollector *collector, List *ancestors)
{
	int id = sj_filter_node_origin(&collector->base, 0, SJ_ORIGIN_JOIN);
	ListCell *lc;

	foreach (lc, ancestors)
	{
		PlanState *node = lfirst(lc);

		if (node->plan->plan_node_id == id)
			start_collector(collector, node);
	}
	if (collector->ahead != NULL)
		sj_ahead_start(collector->ahead,
					   linitial_node(HashJoinState, ancestors),
					   list_copy_tail(ancestors, 1));
}

/* A join reads its inputs only forward. */
static bool
is_below_join(List *ancestors)
{
	ListCell *lc;

	foreach (lc, ancestors)
	{
		PlanState *node = lfirst(lc);

		if (IsA(node, HashJoinState) || IsA(node, MergeJoinState) ||
			IsA(node, NestLoopState))
			return true;
	}
	return false;
}

/* A subplan that is used twice is reached twice. */
static bool
start_collectors(PlanState *node, void *arg)
{
	List **ancestors = arg;
	SjCollector *collector = (SjCollector *) node;

	check_stack_depth();
	*ancestors = lcons(node, *ancestors);
	planstate_tree_walker(node, start_collectors, ancestors);
	*ancestors = list_delete_first(*ancestors);

	if (sj_is_filter_plan(node->plan, &sj_collector_methods) &&
		collector->nfilters == 0)
		find_join(collector, *ancestors);
	else if (IsA(node, SeqScanState) && is_below_join(*ancestors))
		sj_filter_by_constants((ScanState *) node);
	return false;
}

/*
 * Show each collector its join, as no node knows its parent.  This is called
 * after ExecutorStart.  The plan that rechecks a concurrently updated row does
 * not come this way, so its collectors only pass rows on.
 */
void
sj_start_filters(PlanState *root)
{
	List *ancestors = NIL;
	MemoryContext old;

	if (sj_find_filter_statement(root->state) == NULL)
		return;

	old = MemoryContextSwitchTo(root->state->es_query_cxt);
	start_collectors(root, &ancestors);
	MemoryContextSwitchTo(old);
}

/* The filter on a column of a Hash's rows, or NULL. */
const SjFilter *
sj_collected_keys(PlanState *hash, AttrNumber column)
{
	SjCollector *collector = (SjCollector *) outerPlanState(hash);

	if (!sj_is_filter_plan(outerPlan(hash->plan), &sj_collector_methods))
		return NULL;
	for (int i = 0; i < collector->nfilters; i++)
	{
		if (collector->filters[i].column == column)
			return &collector->filters[i].filter;
	}
	return NULL;
}

static TupleTableSlot *
exec_collector(CustomScanState *css)
{
	SjCollector *collector = (SjCollector *) css;
	TupleTableSlot *slot;

	if (collector->ahead == NULL)
		return collect_next(collector);
	if (sj_ahead_next(collector->ahead, &slot))
		return slot;

	/* Once the join has built, no key is needed any more. */
	return sj_ahead_pass(collector->ahead,
						 sj_ahead_is_due(collector->ahead)
							 ? ExecProcNode(outerPlanState(css))
							 : collect_next(collector));
}

static void
clear_filters(SjCollector *collector)
{
	for (int i = 0; i < collector->nfilters; i++)
	{
		sj_filter_clear(&collector->filters[i].filter);
		collector->filters[i].own_share = InvalidDsaPointer;
	}
}

static void
rescan_collector(CustomScanState *css)
{
	SjCollector *collector = (SjCollector *) css;

	clear_filters(collector);
	if (collector->ahead != NULL)
		sj_ahead_reset(collector->ahead);
	sj_filter_node_rescan(css);
}

static Size
estimate_shared(CustomScanState *css, ParallelContext *context)
{
	return list_length(sj_filter_specs((SjFilterNode *) css)) *
		   sizeof(dsa_pointer_atomic);
}

/* Without an area there are no workers, and the Hash is a private one. */
static void
use_shared(SjCollector *collector, dsa_area *area, dsa_pointer_atomic *shares)
{
	for (int i = 0; i < collector->nfilters; i++)
	{
		SjCollected *collected = &collector->filters[i];

		collected->area = area;
		collected->shares = area != NULL ? &shares[i] : NULL;
		collected->filter.complete = area != NULL ? merge_shares : NULL;
	}
}

static void
create_shared(CustomScanState *css, ParallelContext *context, void *shared)
{
	dsa_pointer_atomic *shares = shared;

	for (int i = 0; i < list_length(sj_filter_specs((SjFilterNode *) css)); i++)
		dsa_pointer_atomic_init(&shares[i], InvalidDsaPointer);
	clear_filters((SjCollector *) css);
	use_shared((SjCollector *) css, css->ss.ps.state->es_query_dsa, shares);
}

/* The leader may come too late for the next build, and then gets no rescan. */
static void
recreate_shared(CustomScanState *css, ParallelContext *context, void *shared)
{
	SjCollector *collector = (SjCollector *) css;

	clear_filters(collector);
	for (int i = 0; i < collector->nfilters && context->seg != NULL; i++)
	{
		SjCollected *collected = &collector->filters[i];
		dsa_pointer share = dsa_pointer_atomic_read(collected->shares);

		while (DsaPointerIsValid(share))
		{
			dsa_pointer next =
				((SjShare *) dsa_get_address(collected->area, share))->next;

			dsa_free(collected->area, share);
			share = next;
		}
		dsa_pointer_atomic_write(collected->shares, InvalidDsaPointer);
	}
}

static void
attach_shared(CustomScanState *css, shm_toc *toc, void *shared)
{
	use_shared((SjCollector *) css, css->ss.ps.state->es_query_dsa, shared);
}

/* The Gather is about to give up its shared memory. */
static void
shut_down(CustomScanState *css)
{
	if (css->ss.ps.plan->parallel_aware)
		use_shared((SjCollector *) css, NULL, NULL);
	sj_filter_node_report(css);
}

static const CustomExecMethods exec_methods = {
	.CustomName = SJ_COLLECTOR_NAME,
	.BeginCustomScan = begin_collector,
	.ExecCustomScan = exec_collector,
	.EndCustomScan = sj_filter_node_end,
	.ReScanCustomScan = rescan_collector,
	.EstimateDSMCustomScan = estimate_shared,
	.InitializeDSMCustomScan = create_shared,
	.ReInitializeDSMCustomScan = recreate_shared,
	.InitializeWorkerCustomScan = attach_shared,
	.ShutdownCustomScan = shut_down,
	.ExplainCustomScan = sj_filter_node_explain,
};

static Node *
create_collector(CustomScan *plan)
{
	SjCollector *collector =
		(SjCollector *) newNode(sizeof(SjCollector), T_CustomScanState);

	collector->base.css.methods = &exec_methods;
	return (Node *) collector;
}

const CustomScanMethods sj_collector_methods = {
	.CustomName = SJ_COLLECTOR_NAME,
	.CreateCustomScanState = create_collector,
};
