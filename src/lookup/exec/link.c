/*
 * link.c
 *		Linking lookups to the nodes above them, once the executor has started.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "filter/exec/collector.h"
#include "lookup/exec/hashing.h"
#include "lookup/exec/link.h"
#include "lookup/exec/node.h"
#include "nodes/keyscan.h"
#include "nodes/wrapper.h"

typedef struct Linking
{
	Bitmapset *visited;	  /* plan_node_ids; partitions share their SubPlans */
	SjKeyGuess **guesses; /* at the values of each parameter */
	List *lookups;
} Linking;

/* A SubPlan's argument may be a column of a table, or of a hash table. */
static void
note_guesses(Linking *linking, PlanState *host, const SubPlan *subplan)
{
	ListCell *id;
	ListCell *value;

	forboth (id, subplan->parParam, value, subplan->args)
	{
		Var *column = sj_plain_var(lfirst(value));
		SjKeyGuess *guess;

		if (column == NULL)
			continue;

		guess = palloc0(sizeof(SjKeyGuess));
		guess->column = column->varattno;
		guess->scanrelid = sj_scanned_relid(host->plan);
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
	Param *param = (Param *) sj_lookup_filter_key(lookup)->outer_value;
	const SjKeyGuess *source;
	SjKeyGuess *guess;

	if (IsA(param, RelabelType))
		param = (Param *) ((RelabelType *) param)->arg;
	if (!IsA(param, Param) || param->paramkind != PARAM_EXEC ||
		(source = linking->guesses[param->paramid]) == NULL ||
		(source->table != NULL && lookup->spec.common.near_hidden_rows))
		return;

	guess = memcpy(palloc(sizeof(SjKeyGuess)), source, sizeof(SjKeyGuess));
	if (guess->scanrelid == lookup->spec.caller_relid)
		guess->qual = ExecInitQual(lookup->spec.caller_qual, NULL);
	lookup->guess = guess;
}

static void
link_join(PlanState *join, PlanState *input, SjLookupKind kind)
{
	SjLookup *lookup = sj_as_lookup(input);

	if (lookup == NULL || lookup->spec.kind != kind)
		return;

	lookup->join = join;
	lookup->has_outer_values = true;
	if (sj_lookup_filter_key(lookup) != NULL)
		lookup->outer_filter = sj_outer_filter_create(
			sj_lookup_filter_key(lookup), &lookup->spec.outer_route, join);
}

static void
link_caller(SubPlanState *caller)
{
	SjLookup *lookup = sj_as_lookup(caller->planstate);

	if (lookup != NULL && lookup->spec.was_hashed &&
		!caller->subplan->useHashTable)
		sj_prepare_hashing(lookup, caller);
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

	if ((lookup = sj_as_lookup(state)) != NULL)
		linking->lookups = lappend(linking->lookups, lookup);
	if (lookup != NULL && lookup->spec.kind == SJ_LOOKUP_SCAN)
		lookup->struck_by_constants = lookup->keeper.child->instrument;
	foreach (lc, state->subPlan)
		link_caller(lfirst(lc));
	if (IsA(state, NestLoopState))
		link_join(state, innerPlanState(state), SJ_LOOKUP_LOOP);
	if (IsA(state, HashJoinState))
		link_join(state, outerPlanState(state), SJ_LOOKUP_HASH);

	/* The SubPlans of a node that owns its scan get that scan's columns. */
	host = lookup != NULL && lookup->spec.kind == SJ_LOOKUP_SCAN
			   ? lookup->keeper.child
			   : state;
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

	if (!sj_take_unlinked_lookups())
		return;

	old = MemoryContextSwitchTo(query->estate->es_query_cxt);
	linking.guesses = palloc0(nparams * sizeof(SjKeyGuess *));
	link_node(query->planstate, &linking);

	/* A ModifyTable starts some of its SubPlans only when it needs them. */
	foreach (lc, query->estate->es_subplanstates)
		link_node(lfirst(lc), &linking);
	foreach (lc, linking.lookups)
	{
		SjLookup *lookup = lfirst(lc);

		if (lookup->child_filter != NULL)
			link_guess(&linking, lookup);
		if (lookup->callers != NIL && lookup->index == NULL &&
			lookup->guess == NULL)
			sj_go_back_to_hashing(lookup);
	}
	MemoryContextSwitchTo(old);
}
