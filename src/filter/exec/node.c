/*
 * node.c
 *		What the collector and the relay have in common; see nodes/filter.h.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "common/stats.h"
#include "filter/exec/key_list.h"
#include "filter/exec/node.h"

/* The node returns its child's slots, and so has its child's kind of slot. */
void
sj_filter_node_begin(SjFilterNode *node, EState *estate, int eflags)
{
	PlanState *ps = &node->css.ss.ps;

	Assert(!(eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
	outerPlanState(ps) = ExecInitNode(outerPlan(ps->plan), estate, eflags);
	ps->resultops =
		ExecGetResultSlotOps(outerPlanState(ps), &ps->resultopsfixed);
	ps->resultopsset = true;
	ps->ps_ResultTupleDesc = ExecGetResultType(outerPlanState(ps));
	node->specs = sj_decode_filters((CustomScan *) ps->plan);
	node->found.removed = &node->rows_removed;
}

void
sj_filter_node_init_filter(SjFilterNode *node, int position, SjFilter *filter)
{
	const SjFilterSpec *spec = list_nth(node->specs, position);

	*filter = (SjFilter){.key = palloc0(sizeof(SjKey)),
						 .built_from = spec->built_from};
	sj_key_init(filter->key, spec->opno, spec->collation,
				node->css.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
	filter->key->nulls = SJ_NULL_MATCHES_NOTHING;
	if (spec->has_uses)
		sj_filter_list_keys(filter);
}

void
sj_filter_node_rescan(CustomScanState *css)
{
	/* With changed parameters, the child rescans itself when next read. */
	if (outerPlanState(css)->chgParam == NULL)
		ExecReScan(outerPlanState(css));
}

/* Core adds up nfiltered2 over the workers, and has no use for it here. */
void
sj_filter_node_report(CustomScanState *css)
{
	SjFilterNode *node = (SjFilterNode *) css;

	InstrCountFiltered2(css,
						(double) (node->rows_removed - node->rows_reported));
	node->rows_reported = node->rows_removed;
}

void
sj_filter_node_end(CustomScanState *css)
{
	sj_stats_add(css->ss.ps.state, SJ_JOIN_FILTER, SJ_STAT_ROWS_SKIPPED,
				 ((SjFilterNode *) css)->rows_removed);
	sj_count_spared_rows(&((SjFilterNode *) css)->found, css->ss.ps.state);
	ExecEndNode(outerPlanState(css));
}

void
sj_filter_node_explain(CustomScanState *css, List *ancestors, ExplainState *es)
{
	sj_explain_targets(&((SjFilterNode *) css)->found, es);
	if (!es->analyze || css->ss.ps.instrument == NULL ||
		((SjFilterSpec *) linitial(((SjFilterNode *) css)->specs))
				->collecting == SJ_FOLLOW_MERGE)
		return;

	sj_filter_node_report(css);
	ExplainPropertyFloat("Rows Skipped by Key Filter", NULL,
						 css->ss.ps.instrument->nfiltered2, 0, es);
}
