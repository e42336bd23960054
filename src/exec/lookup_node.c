/*
 * lookup_node.c
 *		Starting, ending and explaining a Lookup node.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/ruleutils.h"

#include "compat.h"
#include "exec/lookup_node.h"
#include "exec/lookup_state.h"
#include "spec/nodes.h"
#include "stats.h"

/* Has a nested loop's lookup been started since the last were linked? */
static bool loops_to_link = false;

/* A recheck gives such scans one row, in place of their table's. */
static bool
is_rechecked(const PlanState *state)
{
	const EPQState *recheck = state->state->es_epq_active;

	return recheck != NULL &&
		   bms_is_member(recheck->epqParam, state->plan->allParam);
}

static void
begin_lookup(CustomScanState *state, EState *estate, int eflags)
{
	SjLookup *lookup = (SjLookup *) state;
	PlanState *input;

	sj_wrapper_begin(&lookup->wrapper, eflags);
	sj_payback_reset(&lookup->payback, &lookup->spec);
	lookup->may_probe =
		lookup->spec.kind != SJ_LOOKUP_LOOP && !is_rechecked(&state->ss.ps);
	loops_to_link |= lookup->spec.kind == SJ_LOOKUP_LOOP;

	/* Have a scan count the rows that its conditions reject. */
	input = lookup->wrapper.input;
	if (input->instrument == NULL && input->qual != NULL)
		input->instrument = InstrAlloc(1, INSTRUMENT_ROWS, false);
}

static void
end_lookup(CustomScanState *state)
{
	SjLookup *lookup = (SjLookup *) state;

	sj_stats_add(state->ss.ps.state, SJ_SUBQUERY_LOOKUP, SJ_STAT_LOOKUPS_BUILT,
				 lookup->builds);
	sj_lookup_drop_rows(lookup);
	sj_wrapper_end(&lookup->wrapper);
}

/* Columns are those of the scan, or else of this node. */
static char *
deparse_row_value(Expr *expr, SjLookup *lookup, List *ancestors,
				  ExplainState *es)
{
	Plan *plan = lookup->wrapper.scan.ss.ps.plan;

	if (lookup->spec.kind == SJ_LOOKUP_SCAN)
	{
		ancestors = lcons(plan, list_copy(ancestors));
		plan = outerPlan(plan);
	}
	return deparse_expression(
		(Node *) expr,
		set_deparse_context_plan(es->deparse_cxt, plan, ancestors), true,
		false);
}

static char *
deparse_outer_value(Expr *expr, SjLookup *lookup, List *ancestors,
					ExplainState *es)
{
	if (lookup->spec.kind != SJ_LOOKUP_LOOP)
		return deparse_row_value(expr, lookup, ancestors, es);
	return deparse_expression(
		(Node *) expr,
		set_deparse_context_plan(es->deparse_cxt, linitial(ancestors),
								 list_copy_tail(ancestors, 1)),
		true, false);
}

static void
explain_key(SjLookup *lookup, List *ancestors, ExplainState *es)
{
	const SjLookupSpec *spec = &lookup->spec;
	List *columns = NIL;
	bool greatest = false;
	ListCell *lc;

	foreach (lc, spec->keys)
	{
		const SjLookupKey *key = lfirst(lc);

		columns = lappend(
			columns,
			psprintf(
				"%s %s %s",
				deparse_row_value(key->row_value, lookup, ancestors, es),
				key->nulls == SJ_NULL_MATCHES_NULL ? "IS NOT DISTINCT FROM"
												   : "=",
				deparse_outer_value(key->outer_value, lookup, ancestors, es)));
	}
	if (columns != NIL)
		ExplainPropertyList("Lookup Key", columns, es);

	if (spec->witness == NULL)
		return;
	get_equality_op_for_ordering_op(spec->witness_order, &greatest);
	ExplainPropertyText("Lookup Keeps",
						psprintf("%s %s", greatest ? "greatest" : "least",
								 deparse_row_value((Expr *) spec->witness,
												   lookup, ancestors, es)),
						es);
}

static void
explain_lookup(CustomScanState *state, List *ancestors, ExplainState *es)
{
	SjLookup *lookup = (SjLookup *) state;
	bool all = es->format != EXPLAIN_FORMAT_TEXT;

	explain_key(lookup, ancestors, es);
	if (!es->analyze)
		return;

	if (all || lookup->builds != 1)
		ExplainPropertyInteger("Builds", NULL, lookup->builds, es);
	if (all || lookup->builds > 0)
	{
		ExplainPropertyInteger("Built At Run", NULL, lookup->first_build_run,
							   es);
		ExplainPropertyInteger("Rows Read", NULL, lookup->rows_read, es);
		ExplainPropertyInteger("Probes", NULL, lookup->probes, es);
	}
	sj_wrapper_explain_usage(&lookup->wrapper, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = SJ_LOOKUP_NAME,
	.BeginCustomScan = begin_lookup,
	.ExecCustomScan = sj_lookup_next,
	.EndCustomScan = end_lookup,
	.ReScanCustomScan = sj_lookup_rescan,
	.ExplainCustomScan = explain_lookup,
};

static Node *
create_lookup(CustomScan *plan)
{
	SjLookup *lookup =
		(SjLookup *) newNode(sizeof(SjLookup), T_CustomScanState);

	lookup->wrapper.scan.methods = &exec_methods;
	lookup->spec = sj_decode_lookup(plan->custom_private);
	return (Node *) lookup;
}

const CustomScanMethods sj_lookup_methods = {
	.CustomName = SJ_LOOKUP_NAME,
	.CreateCustomScanState = create_lookup,
};

void
sj_register_lookups(void)
{
	sj_register_node(&sj_lookup_methods);
	sj_register_node(&sj_cache_methods);
}

static bool
link_loops(PlanState *state, void *unused)
{
	PlanState *inner = innerPlanState(state);

	check_stack_depth();
	if (IsA(state, NestLoopState) && IsA(inner, CustomScanState) &&
		((CustomScanState *) inner)->methods == &exec_methods &&
		((SjLookup *) inner)->spec.kind == SJ_LOOKUP_LOOP)
	{
		((SjLookup *) inner)->loop = state->ps_ExprContext;
		((SjLookup *) inner)->may_probe = true;
	}
	return planstate_tree_walker(state, link_loops, NULL);
}

/*
 * Show each nested loop's lookup where the outer row is, since a node does not
 * know its parent.  One that is not linked, as in a recheck, passes rows
 * through.
 */
void
sj_link_lookups(QueryDesc *query)
{
	ListCell *lc;

	if (!loops_to_link)
		return;
	loops_to_link = false;

	link_loops(query->planstate, NULL);

	/* Some subqueries of a write are tied to their node only when first run. */
	foreach (lc, query->estate->es_subplanstates)
	{
		if (lfirst(lc) != NULL)
			link_loops(lfirst(lc), NULL);
	}
}
