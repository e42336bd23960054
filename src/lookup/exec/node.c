/*
 * node.c
 *		Starting, ending and explaining a Lookup node.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "utils/ruleutils.h"

#include "common/compat.h"
#include "lookup/exec/build.h"
#include "lookup/exec/lookup.h"
#include "lookup/exec/node.h"
#include "nodes/registry.h"

/* Where no count may depend on hidden rows, neither may the clock decide. */
#define UNCLOCKED_RUN 8

/* Under "force", IN asks its index until this run, and so shows both ways. */
#define FORCED_INDEX_RUNS 50

static bool any_to_link = false;

static bool
serves_join(const SjLookup *lookup)
{
	return lookup->spec.kind == SJ_LOOKUP_LOOP ||
		   lookup->spec.kind == SJ_LOOKUP_HASH;
}

static bool
must_never_build(const SjLookup *lookup)
{
	const PlanState *node = &lookup->keeper.css.ss.ps;
	const EPQState *epq = node->state->es_epq_active;

	/*
	 * EXPLAIN would show how many hidden rows reach the join or the SubPlan, or
	 * are kept: their size decides when a build is dropped or spills.
	 */
	if (lookup->keeper.counts_could_leak &&
		(serves_join(lookup) || lookup->spec.probes_with_whole_qual ||
		 lookup->spec.keeps_hidden_rows))
		return true;

	/* Only the clock can tell whether a build beats an index. */
	if (lookup->keeper.counts_could_leak &&
		lookup->spec.tables.has_index_scan && !lookup->spec.common.forced)
		return true;

	/* Under EvalPlanQual the child returns the row's new version alone. */
	return epq != NULL && bms_is_member(epq->epqParam, node->plan->allParam);
}

/* The run that builds, or zero if the clock decides. */
static int
fixed_run(const SjLookup *lookup)
{
	const SjLookupSpec *spec = &lookup->spec;

	if (spec->kind == SJ_LOOKUP_EVERY_ROW ||
		(spec->was_hashed && lookup->index == NULL))
		return 1;
	if (spec->common.forced)
		return lookup->index != NULL ? FORCED_INDEX_RUNS : 2;
	return lookup->keeper.counts_could_leak || lookup->never_builds
			   ? UNCLOCKED_RUN
			   : 0;
}

/* The key of IN reads the scan's output, and its filter the scan's table. */
static SjTableFilter *
filter_on_child(const SjLookup *lookup)
{
	PlanState *child = lookup->keeper.child;
	SjLookupKey key = *sj_lookup_filter_key(lookup);

	if (lookup->spec.kind == SJ_LOOKUP_ANY)
		key.row_value =
			linitial_node(TargetEntry, child->plan->targetlist)->expr;
	return sj_table_filter_create(&key, child,
								  lookup->spec.kind == SJ_LOOKUP_ANY &&
									  !lookup->spec.excludes_nulls);
}

static void
begin_lookup(CustomScanState *state, EState *estate, int eflags)
{
	SjLookup *lookup = (SjLookup *) state;
	const SjLookupSpec *spec = &lookup->spec;

	sj_keeper_begin(&lookup->keeper, &spec->common, eflags);
	if (eflags & EXEC_FLAG_EXPLAIN_ONLY)
		return;

	if (spec->kind == SJ_LOOKUP_SCAN)
		sj_lookup_scan_init(&lookup->scan, &state->ss.ps, lookup->keeper.child);
	lookup->has_outer_values = !serves_join(lookup) && spec->handed_param < 0;
	lookup->never_builds = must_never_build(lookup);
	if (!lookup->never_builds)
	{
		sj_lookup_prepare(lookup);
		any_to_link |= spec->kind != SJ_LOOKUP_TABLE;

		/* An index's predicate locks are not those of stock's scan. */
		if (OidIsValid(spec->index.opno) && !IsolationIsSerializable() &&
			!lookup->keeper.counts_could_leak)
			lookup->index = sj_index_probe_create(spec, lookup->tables,
												  state->ss.ps.ps_ExprContext);
		if (!serves_join(lookup) && sj_lookup_filter_key(lookup) != NULL)
			lookup->child_filter = filter_on_child(lookup);
	}

	lookup->payback = (SjPayback){.spec = spec, .fixed_run = fixed_run(lookup)};
	sj_payback_reset(&lookup->payback, sj_lookup_uses_index(lookup));
	if (!sj_payback_is_clocked(&lookup->payback))
	{
		sj_meter_switch_off(&lookup->plain_meter);
		sj_meter_switch_off(&lookup->probe_meter);
	}
}

static void
end_lookup(CustomScanState *state)
{
	SjLookup *lookup = (SjLookup *) state;

	if (lookup->spec.kind != SJ_LOOKUP_EVERY_ROW)
		sj_keeper_count(&lookup->keeper, SJ_STAT_LOOKUPS_BUILT, lookup->builds);
	sj_drop_build(lookup);
	sj_keeper_end(&lookup->keeper);
}

static char *
deparse(Expr *expr, Plan *plan, List *ancestors, ExplainState *es)
{
	return deparse_expression(
		(Node *) expr,
		set_deparse_context_plan(es->deparse_cxt, plan, ancestors), true,
		false);
}

static void
explain_key(SjLookup *lookup, List *ancestors, ExplainState *es)
{
	const SjLookupSpec *spec = &lookup->spec;
	Plan *plan = lookup->keeper.css.ss.ps.plan;
	List *columns = NIL;
	bool greatest = false;
	ListCell *lc;

	foreach (lc, spec->keys)
	{
		const SjLookupKey *key = lfirst(lc);
		char *row = deparse(key->row_value, plan, ancestors, es);
		char *outer = serves_join(lookup)
						  ? deparse(key->outer_value, linitial(ancestors),
									list_copy_tail(ancestors, 1), es)
						  : deparse(key->outer_value, plan, ancestors, es);

		columns = lappend(
			columns,
			psprintf(spec->key_is_list ? "%s %s ANY (%s)" : "%s %s %s", row,
					 key->nulls == SJ_NULL_MATCHES_NULL ? "IS NOT DISTINCT FROM"
														: "=",
					 outer));
	}
	if (columns != NIL)
		ExplainPropertyList("Lookup Key", columns, es);

	if (spec->witness == NULL)
		return;
	get_equality_op_for_ordering_op(spec->witness_order, &greatest);
	ExplainPropertyText(
		"Lookup Keeps",
		psprintf("%s %s", greatest ? "greatest" : "least",
				 deparse((Expr *) spec->witness, plan, ancestors, es)),
		es);
}

/* Of a partitioned table, the first partition's index is named. */
static void
explain_index(const SjLookup *lookup, ExplainState *es)
{
	const SjLookupTable *first = linitial(lookup->spec.tables.tables);
	const char *name = get_rel_name(first->index);

	if (name != NULL)
		ExplainPropertyText("Lookup Index", name, es);
	if (es->analyze)
		ExplainPropertyInteger("Index Probes", NULL, lookup->index_probes, es);
}

static void
explain_lookup(CustomScanState *state, List *ancestors, ExplainState *es)
{
	SjLookup *lookup = (SjLookup *) state;
	bool all = es->format != EXPLAIN_FORMAT_TEXT;

	/* A hashed SubPlan passes no value that the key could be said to equal. */
	if (lookup->hashed_at_run == 0)
		explain_key(lookup, ancestors, es);
	if (OidIsValid(lookup->spec.index.opno))
		explain_index(lookup, es);
	if (!es->analyze || lookup->spec.kind == SJ_LOOKUP_EVERY_ROW)
		return;

	if (lookup->hashed_at_run > 0 || (all && lookup->spec.was_hashed))
		ExplainPropertyInteger("Hashed At Run", NULL, lookup->hashed_at_run,
							   es);
	if (all || lookup->builds != 1)
		ExplainPropertyInteger("Builds", NULL, lookup->builds, es);
	if (all || lookup->builds > 0)
	{
		ExplainPropertyInteger("Built At Run", NULL, lookup->first_build_run,
							   es);
		if (!lookup->keeper.counts_could_leak)
			ExplainPropertyInteger("Rows Read", NULL, lookup->rows_read, es);
		ExplainPropertyInteger("Probes", NULL, lookup->probes, es);
	}
	sj_keeper_explain_usage(&lookup->keeper, es);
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

	lookup->keeper.css.methods = &exec_methods;
	lookup->spec = sj_decode_lookup(plan);
	return (Node *) lookup;
}

const CustomScanMethods sj_lookup_methods = {
	.CustomName = SJ_LOOKUP_NAME,
	.CreateCustomScanState = create_lookup,
};

const CustomScanMethods sj_materialize_methods = {
	.CustomName = SJ_MATERIALIZE_NAME,
	.CreateCustomScanState = create_lookup,
};

void
sj_register_lookups(void)
{
	sj_register_node(&sj_materialize_methods);
	sj_register_node(&sj_lookup_methods);
	sj_register_node(&sj_cache_methods);
}

/* NULL for any other node. */
SjLookup *
sj_as_lookup(PlanState *state)
{
	return IsA(state, CustomScanState) &&
				   ((CustomScanState *) state)->methods == &exec_methods
			   ? (SjLookup *) state
			   : NULL;
}

/* Has one been started, since this was last asked, that link.c has work for? */
bool
sj_take_unlinked_lookups(void)
{
	bool any = any_to_link;

	any_to_link = false;
	return any;
}
