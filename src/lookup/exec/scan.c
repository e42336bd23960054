/*
 * scan.c
 *		Applying the qual and target list that a Lookup has taken from its scan.
 *
 * The executor has compiled both, and started their SubPlans, as the Lookup's
 * own.  Their Vars are columns of the child's scan tuple; see
 * plantree/split_scan.c.
 */
#include "postgres.h"

#include "optimizer/clauses.h"

#include "common/finder.h"
#include "lookup/exec/scan.h"

static bool
note_column(Node *node, SjFinder *finder)
{
	int *last = finder->arg;

	if (IsA(node, Var))
		*last = ((Var *) node)->varattno == InvalidAttrNumber
					? MaxAttrNumber
					: Max(*last, ((Var *) node)->varattno);
	return false;
}

static int
columns_needed(List *exprs, TupleDesc row)
{
	int last = 0;

	sj_find_in_expr(exprs, note_column, &last);
	return Min(last, row->natts);
}

void
sj_lookup_scan_init(SjLookupScan *scan, PlanState *node, PlanState *child)
{
	List *tlist = node->plan->targetlist;
	TupleDesc row =
		((ScanState *) child)->ss_ScanTupleSlot->tts_tupleDescriptor;

	scan->node = node;
	scan->reader = sj_scan_reader(child);
	scan->slot = ExecStoreAllNullTuple(
		ExecInitExtraTupleSlot(node->state, row, &TTSOpsVirtual));
	scan->qual_columns = columns_needed(node->plan->qual, row);
	scan->output_columns = columns_needed(tlist, row);

	/*
	 * The executor decided whether to project before the scan tuple's type was
	 * known.  Decide again if the target list could be just that tuple.
	 */
	if (node->ps_ProjInfo == NULL ||
		(list_length(tlist) == row->natts && !contain_subplans((Node *) tlist)))
		ExecConditionalAssignProjectionInfo(
			node, row,
			((CustomScan *) node->plan)->custom_scan_tlist != NIL
				? INDEX_VAR
				: (int) ((Scan *) child->plan)->scanrelid);
	node->resultopsfixed = false;
}
