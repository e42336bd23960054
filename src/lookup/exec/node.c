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
#include "lookup/exec/node.h"
#include "lookup/exec/state.h"
#include "nodes/registry.h"

/* Has a lookup that needs its join been started since the last were linked? */
static bool any_to_link = false;

/* A recheck gives such scans one row, in place of their table's. */
static bool
is_rechecked(const PlanState *state)
{
	const EPQState *recheck = state->state->es_epq_active;

	return recheck != NULL &&
		   bms_is_member(recheck->epqParam, state->plan->allParam);
}

static bool
serves_join(const SjLookup *lookup)
{
	return lookup->spec.kind == SJ_LOOKUP_LOOP ||
		   lookup->spec.kind == SJ_LOOKUP_HASH;
}

/*
 * How many rows reach a join, or a subquery in a scan's conditions, would tell
 * of the hidden rows' keys.  Reading a table in place of its index would bring
 * a serializable transaction conflicts that stock does not have.
 */
static bool
must_only_pass(const SjLookup *lookup)
{
	if (lookup->wrapper.discreet &&
		(serves_join(lookup) || lookup->spec.residual_is_scans))
		return true;
	if (lookup->spec.kind == SJ_LOOKUP_INDEX && IsolationIsSerializable())
		return true;
	return is_rechecked(&lookup->wrapper.scan.ss.ps);
}

static const SjLookupKey *
sieved_key(const SjLookup *lookup)
{
	if (lookup->spec.sieved_key < 0 || lookup->only_passes ||
		lookup->wrapper.discreet)
		return NULL;
	return list_nth(lookup->spec.keys, lookup->spec.sieved_key);
}

static void
begin_lookup(CustomScanState *state, EState *estate, int eflags)
{
	SjLookup *lookup = (SjLookup *) state;
	PlanState *input;

	sj_wrapper_begin(&lookup->wrapper, &lookup->spec.common, eflags);
	if (eflags & EXEC_FLAG_EXPLAIN_ONLY)
		return;

	input = lookup->wrapper.input;
	sj_payback_reset(&lookup->payback, &lookup->spec);
	lookup->only_passes = must_only_pass(lookup);
	lookup->may_probe = !serves_join(lookup);
	if (!lookup->only_passes)
		sj_lookup_prepare(lookup);
	if (lookup->spec.kind == SJ_LOOKUP_SCAN && sieved_key(lookup) != NULL)
		lookup->sieve = sj_lookup_sieve_create(sieved_key(lookup), input);
	any_to_link |= serves_join(lookup) || lookup->sieve != NULL;

	/* Have a scan count the rows that its conditions reject. */
	if (input->instrument == NULL && input->qual != NULL)
		input->instrument = InstrAlloc(1, INSTRUMENT_ROWS, false);
}

static void
end_lookup(CustomScanState *state)
{
	SjLookup *lookup = (SjLookup *) state;

	if (lookup->spec.kind != SJ_LOOKUP_EVERY_ROW)
		sj_stats_add(state->ss.ps.state, SJ_SUBQUERY_LOOKUP,
					 SJ_STAT_LOOKUPS_BUILT, lookup->builds);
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
	if (!serves_join(lookup))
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
				spec->key_is_list ? "%s %s ANY (%s)" : "%s %s %s",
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
	if (!es->analyze || lookup->spec.kind == SJ_LOOKUP_EVERY_ROW)
		return;

	if (all || lookup->builds != 1)
		ExplainPropertyInteger("Builds", NULL, lookup->builds, es);
	if (all || lookup->builds > 0)
	{
		ExplainPropertyInteger("Built At Run", NULL, lookup->first_build_run,
							   es);
		if (!lookup->wrapper.discreet)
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

typedef struct Linking
{
	Bitmapset *visited;	  /* node ids; partitions share their subqueries */
	SjKeyGuess **guesses; /* at the values of each parameter */
	List *sieving;		  /* SjLookup */
} Linking;

/*
 * A column that a subquery is passed has its values in a hash table or a table.
 */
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
 * A table is read for a guess without its policy, and a function in the
 * lookup's filter would see which keys that gave.
 */
static void
link_guess(const Linking *linking, SjLookup *lookup)
{
	Param *param = (Param *) sieved_key(lookup)->outer_value;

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
	lookup->may_probe = true;
	if (sieved_key(lookup) != NULL)
	{
		PlanState *outer = outerPlanState(join);
		SjLookupKey key = sj_reverse_loop_key(sieved_key(lookup), outer->plan);

		lookup->outer_sieve = sj_lookup_sieve_create(&key, outer);
	}
}

static bool
link_node(PlanState *state, Linking *linking)
{
	SjLookup *lookup;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	if (state == NULL ||
		bms_is_member(state->plan->plan_node_id, linking->visited))
		return false;
	linking->visited =
		bms_add_member(linking->visited, state->plan->plan_node_id);

	if ((lookup = as_lookup(state)) != NULL && lookup->sieve != NULL)
		linking->sieving = lappend(linking->sieving, lookup);
	if (IsA(state, NestLoopState))
		link_join(state, innerPlanState(state), SJ_LOOKUP_LOOP);
	if (IsA(state, HashJoinState))
		link_join(state, outerPlanState(state), SJ_LOOKUP_HASH);
	if (IsA(state, HashJoinState) || IsA(state, SeqScanState))
	{
		foreach (lc, state->subPlan)
			note_guesses(linking, state,
						 lfirst_node(SubPlanState, lc)->subplan);
	}
	return planstate_tree_walker(state, link_node, linking);
}

/*
 * Show each lookup what it needs of a join above, since a node does not know
 * its parent.  A join's that is not linked, as in a recheck, passes rows
 * through.  The key filters must have been started.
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

	/* Some subqueries of a write are tied to their node only when first run. */
	foreach (lc, query->estate->es_subplanstates)
		link_node(lfirst(lc), &linking);
	foreach (lc, linking.sieving)
		link_guess(&linking, lfirst(lc));
	MemoryContextSwitchTo(old);
}
