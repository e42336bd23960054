/*
 * node.c
 *		Starting, ending and explaining a Lookup node.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/ruleutils.h"

#include "common/compat.h"
#include "common/stats.h"
#include "filter/exec/collector.h"
#include "lookup/exec/lookup.h"
#include "lookup/exec/node.h"
#include "nodes/keyscan.h"
#include "nodes/registry.h"
#include "nodes/wrapper.h"

/* Has a lookup been started that sj_link_lookups() has work for? */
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

	/*
	 * A whole table's predicate lock brings conflicts that an index's do not.
	 */
	if (lookup->spec.kind == SJ_LOOKUP_INDEX && IsolationIsSerializable())
		return true;

	/* Under EvalPlanQual the child returns the row's new version alone. */
	return epq != NULL && bms_is_member(epq->epqParam, node->plan->allParam);
}

static const SjLookupKey *
filter_key(const SjLookup *lookup)
{
	if (lookup->spec.filter_key < 0 || lookup->never_builds ||
		lookup->keeper.counts_could_leak)
		return NULL;
	return list_nth(lookup->spec.keys, lookup->spec.filter_key);
}

static void
begin_lookup(CustomScanState *state, EState *estate, int eflags)
{
	SjLookup *lookup = (SjLookup *) state;
	PlanState *child;

	sj_keeper_begin(&lookup->keeper, &lookup->spec.common, eflags);
	if (eflags & EXEC_FLAG_EXPLAIN_ONLY)
		return;

	child = lookup->keeper.child;
	if (sj_lookup_owns_scan(&lookup->spec))
		sj_lookup_scan_init(&lookup->scan, &state->ss.ps, child);
	sj_payback_reset(&lookup->payback, &lookup->spec);
	lookup->has_outer_values = !serves_join(lookup);
	lookup->never_builds = must_never_build(lookup);
	if (lookup->never_builds)
		return;

	sj_lookup_prepare(lookup);
	if (lookup->spec.kind == SJ_LOOKUP_SCAN && filter_key(lookup) != NULL)
		lookup->child_filter =
			sj_table_filter_create(filter_key(lookup), child);
	any_to_link |= serves_join(lookup) || lookup->child_filter != NULL;

	/* The rows that a child's own qual removes are part of a run's cost. */
	if (child->instrument == NULL && child->qual != NULL)
		child->instrument = InstrAlloc(1, INSTRUMENT_ROWS, false);
}

static void
end_lookup(CustomScanState *state)
{
	SjLookup *lookup = (SjLookup *) state;

	if (lookup->spec.kind != SJ_LOOKUP_EVERY_ROW)
		sj_stats_add(state->ss.ps.state, SJ_SUBQUERY_LOOKUP,
					 SJ_STAT_LOOKUPS_BUILT, lookup->builds);
	sj_lookup_drop_build(lookup);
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

static void
explain_lookup(CustomScanState *state, List *ancestors, ExplainState *es)
{
	SjLookup *lookup = (SjLookup *) state;
	bool all = es->format != EXPLAIN_FORMAT_TEXT;

	explain_key(lookup, ancestors, es);
	if (!es->analyze || lookup->spec.kind == SJ_LOOKUP_EVERY_ROW)
		return;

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

static SjLookup *
as_lookup(PlanState *state)
{
	return IsA(state, CustomScanState) &&
				   ((CustomScanState *) state)->methods == &exec_methods
			   ? (SjLookup *) state
			   : NULL;
}

/* ---- Linking a lookup to the nodes above it ---- */

typedef struct Linking
{
	Bitmapset *visited;	  /* plan_node_ids; partitions share their SubPlans */
	SjKeyGuess **guesses; /* at the values of each parameter */
	List *filtering;	  /* the SjLookups that have a child_filter */
} Linking;

/* A SubPlan's argument may be a column of a table, or of a hash table. */
static void
note_guesses(Linking *linking, PlanState *host, const SubPlan *subplan)
{
	ListCell *id;
	ListCell *value;

	forboth (id, subplan->parParam, value, subplan->args)
	{
		Var *column = lfirst(value);
		SjKeyGuess *guess;

		if (!IsA(column, Var) || column->varattno <= 0)
			continue;

		guess = palloc0(sizeof(SjKeyGuess));
		guess->column = column->varattno;
		if (IsA(host, SeqScanState))
			guess->table = ((ScanState *) host)->ss_currentRelation;
		else if (column->varno == INNER_VAR)
			guess->hashed =
				sj_collected_keys(innerPlanState(host), column->varattno);
		if (guess->table != NULL || guess->hashed != NULL)
			linking->guesses[lfirst_int(id)] = guess;
	}
}

/*
 * A guess reads its table without that table's policy.  A function in
 * build_qual could then tell, from the rows that it meets, which keys are
 * hidden.
 */
static void
link_guess(const Linking *linking, SjLookup *lookup)
{
	Param *param = (Param *) filter_key(lookup)->outer_value;

	if (IsA(param, RelabelType))
		param = (Param *) ((RelabelType *) param)->arg;
	if (IsA(param, Param) && param->paramkind == PARAM_EXEC)
		lookup->guess = linking->guesses[param->paramid];
	if (lookup->guess != NULL && lookup->guess->table != NULL &&
		lookup->spec.common.near_hidden_rows)
		lookup->guess = NULL;
}

static void
link_join(PlanState *join, PlanState *input, SjLookupKind kind)
{
	SjLookup *lookup = as_lookup(input);

	if (lookup == NULL || lookup->spec.kind != kind)
		return;

	lookup->join = join;
	lookup->has_outer_values = true;
	if (filter_key(lookup) != NULL)
	{
		PlanState *outer = outerPlanState(join);
		SjLookupKey key = sj_reverse_loop_key(filter_key(lookup), outer->plan);

		lookup->outer_filter = sj_table_filter_create(&key, outer);
	}
}

static bool
link_node(PlanState *state, Linking *linking)
{
	SjLookup *lookup;
	PlanState *host;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	if (state == NULL ||
		bms_is_member(state->plan->plan_node_id, linking->visited))
		return false;
	linking->visited =
		bms_add_member(linking->visited, state->plan->plan_node_id);

	if ((lookup = as_lookup(state)) != NULL && lookup->child_filter != NULL)
		linking->filtering = lappend(linking->filtering, lookup);
	if (IsA(state, NestLoopState))
		link_join(state, innerPlanState(state), SJ_LOOKUP_LOOP);
	if (IsA(state, HashJoinState))
		link_join(state, outerPlanState(state), SJ_LOOKUP_HASH);

	/* The SubPlans of a node that owns its scan get that scan's columns. */
	host = lookup != NULL ? lookup->keeper.child : state;
	if (sj_is_custom_plan(state->plan, &sj_keys_methods))
		host = outerPlanState(state);
	if (IsA(host, HashJoinState) || IsA(host, SeqScanState))
	{
		foreach (lc, state->subPlan)
			note_guesses(linking, host, lfirst_node(SubPlanState, lc)->subplan);
	}
	return planstate_tree_walker(state, link_node, linking);
}

/*
 * A PlanState does not know its parent, so this is called after ExecutorStart,
 * once the key filters have been linked.  EvalPlanQual's plan is not linked,
 * and there a join's lookup only runs its child.
 */
void
sj_link_lookups(QueryDesc *query)
{
	int nparams = list_length(query->plannedstmt->paramExecTypes);
	Linking linking = {0};
	MemoryContext old;
	ListCell *lc;

	if (!any_to_link)
		return;
	any_to_link = false;

	old = MemoryContextSwitchTo(query->estate->es_query_cxt);
	linking.guesses = palloc0(nparams * sizeof(SjKeyGuess *));
	link_node(query->planstate, &linking);

	/* A ModifyTable starts some of its SubPlans only when it needs them. */
	foreach (lc, query->estate->es_subplanstates)
		link_node(lfirst(lc), &linking);
	foreach (lc, linking.filtering)
		link_guess(&linking, lfirst(lc));
	MemoryContextSwitchTo(old);
}
