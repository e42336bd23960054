/*
 * collector.c
 *		The node that makes the key filters of one of core's joins.
 *
 *		Hash Join
 *		  -> Seq Scan on sales           tests its rows against the filter
 *		  -> Hash
 *		       -> Custom Scan (KeyFilter)      notes the keys that go by
 *		            -> Seq Scan on items
 *
 * Such a filter applies only while the join has its hash table.  The join may
 * read an outer row before it builds that.  After a rescan, core has by then
 * not yet rescanned this node, which still holds the previous keys.
 *
 * A collector on a join's outer side makes filters for the inner side.  It is
 * never rescanned, and so its filters apply as soon as they are ready.
 *
 * A collector above its join takes no keys from the rows that go by.  Above a
 * merge join it links the index scans to that; see seek.c.  Above a nested loop
 * it has the probed table read; see table_keys.c.
 *
 * Under a Parallel Hash, each participant sees a share of the rows.  It leaves
 * their keys in shared memory before it tells the Hash that its input has
 * ended, and so before core's barrier at the end of the build.  Whoever reads
 * an outer row has passed that barrier, and merges the shares without waiting.
 *
 * If sj_start_filters() does not find a collector's join, there are no targets.
 * It collects all the same, since other participants count on its share.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/dsa.h"

#include "filter/exec/collector.h"
#include "filter/exec/constants.h"
#include "filter/exec/node.h"
#include "filter/exec/read_ahead.h"
#include "filter/exec/relay.h"
#include "filter/exec/scan_filter.h"
#include "filter/exec/statement.h"
#include "filter/exec/table_keys.h"

typedef struct SjCollected
{
	SjFilter filter;
	struct SjCollector *collector;
	AttrNumber column; /* of the child's row, or zero for an expression */
	ExprState *expr;

	/* While the Gather has shared memory: */
	dsa_area *area;
	dsa_pointer_atomic *shares; /* heads the list of SjFilterImage */
	dsa_pointer own_share;
} SjCollected;

typedef struct SjCollector
{
	SjFilterNode base;
	SjCollected *filters;
	int nfilters;	/* zero under EvalPlanQual */
	SjAhead *ahead; /* NULL unless it reads ahead */
	SjTableKeys *table;
	uint64 rows; /* that it has returned, if it has a table */
} SjCollector;

/* Add this participant's keys to the list in shared memory. */
static void
publish_share(SjCollected *collected)
{
	SjFilterImage *share;

	collected->own_share =
		dsa_allocate(collected->area, sj_filter_image_size(&collected->filter));
	share = dsa_get_address(collected->area, collected->own_share);
	sj_filter_write_image(&collected->filter, share);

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
		SjFilterImage *share = dsa_get_address(collected->area, next);

		if (next != collected->own_share)
			sj_filter_merge_image(filter, share);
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

/* Inner rows want the filter.  Give up if the outer rows are too many. */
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
init_filter(SjCollector *collector, int position)
{
	PlanState *ps = &collector->base.css.ss.ps;
	SjCollected *collected = &collector->filters[position];
	Expr *key = list_nth(((CustomScan *) ps->plan)->custom_exprs, position);

	sj_filter_node_init_filter(&collector->base, position, &collected->filter);
	collected->filter.memory = &sj_filter_statement(ps->state)->memory;
	collected->filter.expected = ps->plan->plan_rows;
	collected->collector = collector;
	if (collector->ahead != NULL)
		collected->filter.complete = read_ahead;
	if (IsA(key, Var))
		collected->column = ((Var *) key)->varattno;
	else
		collected->expr = ExecInitExpr(key, ps);
}

static PlanState *
filtered_input(PlanState *join, const SjFilterSpec *spec)
{
	return spec->built_from == SJ_RIGHT ? outerPlanState(join)
										: innerPlanState(join);
}

static void
link_to_child(SjFilterNode *node, SjFilter *filter)
{
	PlanState *join = outerPlanState(node);
	ListCell *lc;

	foreach (lc, node->specs)
		sj_find_targets(&node->found, filter, lfirst(lc), join,
						filtered_input(join, lfirst(lc)));
	foreach (lc, node->found.targets)
		((SjTarget *) lfirst(lc))->forward = sj_relay_forward;
	sj_attach_targets(node->found.targets);
}

static void
begin_collector(CustomScanState *css, EState *estate, int eflags)
{
	SjCollector *collector = (SjCollector *) css;
	const SjFilterSpec *spec;

	sj_filter_node_begin(&collector->base, estate, eflags);
	if (estate->es_epq_active != NULL)
		return;

	spec = linitial(collector->base.specs);
	if (spec->collecting == SJ_COLLECT_FROM_TABLE)
		collector->table =
			sj_table_keys_begin(&collector->base, &collector->rows, eflags);
	if (spec->collecting == SJ_FOLLOW_MERGE || collector->table != NULL)
	{
		link_to_child(&collector->base,
					  collector->table != NULL
						  ? sj_table_keys_filter(collector->table)
						  : NULL);
		return;
	}
	if (spec->collecting != SJ_COLLECT_IN_PASSING)
		collector->ahead = sj_ahead_create(&css->ss.ps, spec);
	collector->nfilters = list_length(collector->base.specs);
	collector->filters = palloc0(collector->nfilters * sizeof(SjCollected));
	for (int i = 0; i < collector->nfilters; i++)
		init_filter(collector, i);
}

static void
link_collector(SjCollector *collector, PlanState *join)
{
	ListCell *lc;

	for (int i = 0; i < collector->nfilters; i++)
	{
		SjFilter *filter = &collector->filters[i].filter;
		const SjFilterSpec *spec = list_nth(collector->base.specs, i);

		/* This is how the join knows from its last run not to try. */
		if (spec->builds_first && !IsolationIsSerializable())
			castNode(HashJoinState, join)->hj_OuterNotEmpty = true;
		if (collector->base.css.ss.ps.plan->parallel_aware)
			filter->expected = ((Hash *) innerPlan(join->plan))->rows_total;
		sj_sample_set_join(&filter->sample, join,
						   filter->built_from == SJ_RIGHT &&
								   IsA(join, HashJoinState)
							   ? collector->filters[i].column
							   : 0);
		sj_find_targets(&collector->base.found, filter, spec, join,
						filtered_input(join, spec));
	}

	foreach (lc, collector->base.found.targets)
	{
		SjTarget *target = lfirst(lc);

		if (target->filter->built_from == SJ_RIGHT && IsA(join, HashJoinState))
			target->builder = castNode(HashJoinState, join);
		target->forward = sj_relay_forward;
	}
	sj_attach_targets(collector->base.found.targets);
}

/* The walk over the plan that finds the collectors' joins. */
typedef struct JoinWalk
{
	List *joins;		/* of core's, above the current node */
	Bitmapset *visited; /* a subplan is reached from each node that uses it */
} JoinWalk;

static PlanState *
find_join(const JoinWalk *walk, int id)
{
	for (int i = list_length(walk->joins) - 1; i >= 0; i--)
	{
		PlanState *join = list_nth(walk->joins, i);

		if (join->plan->plan_node_id == id)
			return join;
	}
	return NULL;
}

/* A worker lacks the joins above its Gather, and then reads no row ahead. */
static void
link_to_joins(SjCollector *collector, const JoinWalk *walk)
{
	const SjFilterSpec *spec = linitial(collector->base.specs);
	PlanState *join = find_join(walk, spec->join_id);
	List *above = NIL;

	if (join == NULL)
		return;
	link_collector(collector, join);

	for (int i = 0; i < list_length(spec->joins_above); i++)
		above =
			lappend(above, find_join(walk, list_nth_int(spec->joins_above, i)));
	if (collector->ahead != NULL && !list_member_ptr(above, NULL))
		sj_ahead_start(collector->ahead, (JoinState *) join, above);
}

static bool
link_collectors(PlanState *node, void *arg)
{
	JoinWalk *walk = arg;
	bool is_join;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (node == NULL || bms_is_member(node->plan->plan_node_id, walk->visited))
		return false;
	walk->visited = bms_add_member(walk->visited, node->plan->plan_node_id);

	is_join = IsA(node, HashJoinState) || IsA(node, MergeJoinState) ||
			  IsA(node, NestLoopState);
	if (is_join)
		walk->joins = lappend(walk->joins, node);
	planstate_tree_walker(node, link_collectors, walk);
	if (is_join)
		walk->joins = list_delete_last(walk->joins);

	/* Below a join, no scan runs backward. */
	if (sj_is_custom_plan(node->plan, &sj_collector_methods))
		link_to_joins((SjCollector *) node, walk);
	else if (walk->joins != NIL)
		sj_filter_by_constants(node);
	return false;
}

/*
 * Link each collector to its join, since a PlanState does not know its parent.
 * Call after ExecutorStart.  EvalPlanQual's plan is not linked, and so has no
 * filters.
 */
void
sj_start_filters(PlanState *root)
{
	JoinWalk walk = {0};
	MemoryContext old;
	ListCell *lc;

	if (sj_find_filter_statement(root->state) == NULL)
		return;

	old = MemoryContextSwitchTo(root->state->es_query_cxt);
	link_collectors(root, &walk);

	/* ModifyTable initializes some SubPlans, as of RETURNING, only on use. */
	foreach (lc, root->state->es_subplanstates)
		link_collectors(lfirst(lc), &walk);
	MemoryContextSwitchTo(old);
}

/* The filter on a column of a Hash's rows, or NULL. */
const SjFilter *
sj_collected_keys(PlanState *hash, AttrNumber column)
{
	SjCollector *collector = (SjCollector *) outerPlanState(hash);

	if (!sj_is_custom_plan(outerPlan(hash->plan), &sj_collector_methods))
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

	if (collector->table != NULL)
	{
		slot = ExecProcNode(outerPlanState(css));
		collector->rows += !TupIsNull(slot);
		return slot;
	}
	if (collector->ahead == NULL)
		return collect_next(collector);
	if (sj_ahead_next(collector->ahead, &slot))
		return slot;

	/* Once the join has its table, it is too late to filter the inner side. */
	if (sj_ahead_is_over(collector->ahead))
		return ExecProcNode(outerPlanState(css));
	return sj_ahead_pass(collector->ahead, collect_next(collector));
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
	return list_length(((SjFilterNode *) css)->specs) *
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

	for (int i = 0; i < list_length(((SjFilterNode *) css)->specs); i++)
		dsa_pointer_atomic_init(&shares[i], InvalidDsaPointer);
	clear_filters((SjCollector *) css);
	use_shared((SjCollector *) css, css->ss.ps.state->es_query_dsa, shares);
}

/* A leader that comes too late for the next build never rescans this node. */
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
				((SjFilterImage *) dsa_get_address(collected->area, share))
					->next;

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

static void
end_collector(CustomScanState *css)
{
	if (((SjCollector *) css)->table != NULL)
		sj_table_keys_end(((SjCollector *) css)->table);
	sj_filter_node_end(css);
}

static void
explain_collector(CustomScanState *css, List *ancestors, ExplainState *es)
{
	if (((SjCollector *) css)->table != NULL)
		sj_table_keys_explain(((SjCollector *) css)->table, es);
	sj_filter_node_explain(css, ancestors, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = SJ_COLLECTOR_NAME,
	.BeginCustomScan = begin_collector,
	.ExecCustomScan = exec_collector,
	.EndCustomScan = end_collector,
	.ReScanCustomScan = rescan_collector,
	.EstimateDSMCustomScan = estimate_shared,
	.InitializeDSMCustomScan = create_shared,
	.ReInitializeDSMCustomScan = recreate_shared,
	.InitializeWorkerCustomScan = attach_shared,
	.ShutdownCustomScan = shut_down,
	.ExplainCustomScan = explain_collector,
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
