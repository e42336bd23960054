/*
 * relay.c
 *		The node that takes key filters across a Gather.
 *
 * A join above the Gather runs in the leader alone.  Once its filter is ready,
 * the leader puts a copy in shared memory, where the workers read it.  Nobody
 * waits: a worker that started earlier passes all rows until it sees the copy.
 *
 * Below grouping, all processes must filter from their first row or none may.
 * A filter that is to apply there is forwarded before the Gather first runs,
 * and so is in shared memory before any worker starts.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/dsa.h"

#include "filter/exec/node.h"
#include "filter/exec/relay.h"
#include "filter/exec/scan_filter.h"

typedef struct SjRelayed
{
	SjFilter filter;
	struct SjRelay *relay;
	SjFilterImage *image; /* the leader's copy */
	Size size;
} SjRelayed;

typedef struct SjRelay
{
	SjFilterNode base;
	SjRelayed *filters;
	int nfilters;
	bool attached;

	/* While the Gather has shared memory: */
	dsa_area *area;
	dsa_pointer_atomic *images; /* per filter, invalid until it is ready */
} SjRelay;

static void
publish(SjRelay *relay, int position)
{
	const SjRelayed *relayed = &relay->filters[position];
	dsa_pointer copy;

	if (relay->area == NULL || relayed->image == NULL)
		return;

	copy = dsa_allocate(relay->area, relayed->size);
	memcpy(dsa_get_address(relay->area, copy), relayed->image, relayed->size);
	pg_write_barrier();
	dsa_pointer_atomic_write(&relay->images[position], copy);
}

/* The filter of a target on a Gather has become ready. */
void
sj_relay_forward(SjTarget *target)
{
	SjRelay *relay = (SjRelay *) outerPlanState(target->node);
	SjRelayed *relayed = &relay->filters[target->column];

	Assert(sj_is_custom_plan(relay->base.css.ss.ps.plan, &sj_relay_methods));
	relayed->size = sj_filter_image_size(target->filter);
	relayed->image =
		MemoryContextAlloc(target->node->state->es_query_cxt, relayed->size);
	sj_filter_write_image(target->filter, relayed->image);
	sj_filter_borrow_image(&relayed->filter, relayed->image);
	publish(relay, target->column);
}

/* In a worker, while the filter is not ready. */
static void
look_for_image(SjFilter *filter)
{
	SjRelayed *relayed = (SjRelayed *) filter;
	SjRelay *relay = relayed->relay;
	dsa_pointer image =
		dsa_pointer_atomic_read(&relay->images[relayed - relay->filters]);

	if (!DsaPointerIsValid(image))
		return;
	pg_read_barrier();
	sj_filter_borrow_image(filter, dsa_get_address(relay->area, image));
}

static void
begin_relay(CustomScanState *css, EState *estate, int eflags)
{
	SjRelay *relay = (SjRelay *) css;

	sj_filter_node_begin(&relay->base, estate, eflags);

	/* There are no filters under EvalPlanQual. */
	relay->nfilters =
		estate->es_epq_active == NULL ? list_length(relay->base.specs) : 0;
	relay->filters = palloc0(relay->nfilters * sizeof(SjRelayed));
	for (int i = 0; i < relay->nfilters; i++)
	{
		SjFilter *filter = &relay->filters[i].filter;

		relay->filters[i].relay = relay;
		sj_filter_node_init_filter(&relay->base, i, filter);
		sj_find_targets(&relay->base.found, filter,
						list_nth(relay->base.specs, i), &css->ss.ps,
						outerPlanState(css));
	}
}

static TupleTableSlot *
exec_relay(CustomScanState *css)
{
	SjRelay *relay = (SjRelay *) css;

	if (unlikely(!relay->attached))
	{
		sj_attach_targets(relay->base.found.targets);
		relay->attached = true;
	}
	return ExecProcNode(outerPlanState(css));
}

static Size
estimate_shared(CustomScanState *css, ParallelContext *context)
{
	return ((SjRelay *) css)->nfilters * sizeof(dsa_pointer_atomic);
}

static void
create_shared(CustomScanState *css, ParallelContext *context, void *shared)
{
	SjRelay *relay = (SjRelay *) css;

	relay->attached = false;
	relay->area = css->ss.ps.state->es_query_dsa;
	relay->images = shared;
	for (int i = 0; i < relay->nfilters; i++)
	{
		dsa_pointer_atomic_init(&relay->images[i], InvalidDsaPointer);
		publish(relay, i);
	}
}

static void
attach_shared(CustomScanState *css, shm_toc *toc, void *shared)
{
	SjRelay *relay = (SjRelay *) css;

	relay->area = css->ss.ps.state->es_query_dsa;
	relay->images = shared;
	for (int i = 0; i < relay->nfilters; i++)
		relay->filters[i].filter.complete = look_for_image;
}

/* The Gather is about to give up its shared memory. */
static void
shut_down(CustomScanState *css)
{
	((SjRelay *) css)->area = NULL;
	sj_filter_node_report(css);
}

static const CustomExecMethods exec_methods = {
	.CustomName = SJ_RELAY_NAME,
	.BeginCustomScan = begin_relay,
	.ExecCustomScan = exec_relay,
	.EndCustomScan = sj_filter_node_end,
	.ReScanCustomScan = sj_filter_node_rescan,
	.EstimateDSMCustomScan = estimate_shared,
	.InitializeDSMCustomScan = create_shared,
	.InitializeWorkerCustomScan = attach_shared,
	.ShutdownCustomScan = shut_down,
	.ExplainCustomScan = sj_filter_node_explain,
};

static Node *
create_relay(CustomScan *plan)
{
	SjRelay *relay = (SjRelay *) newNode(sizeof(SjRelay), T_CustomScanState);

	relay->base.css.methods = &exec_methods;
	return (Node *) relay;
}

const CustomScanMethods sj_relay_methods = {
	.CustomName = SJ_RELAY_NAME,
	.CreateCustomScanState = create_relay,
};
