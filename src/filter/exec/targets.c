/*
 * targets.c
 *		Finding, in a running plan, the places that the planner chose for a
 *		key filter.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "filter/exec/targets.h"

typedef struct RouteWalk
{
	Bitmapset *ids;	   /* of the route's nodes */
	PlanState **nodes; /* by id; NULL for a pruned partition */
	SjTargets *found;
} RouteWalk;

/*
 * A collector or a Keys node may have been added since the route was planned.
 * The latter returns the columns that its scan did, so it takes that one's id.
 */
static bool
follow_route(PlanState *node, void *arg)
{
	RouteWalk *walk = arg;
	bool is_keys = sj_is_custom_plan(node->plan, &sj_keys_methods);
	int id = (is_keys ? outerPlan(node->plan) : node->plan)->plan_node_id;
	bool on_route = bms_is_member(id, walk->ids);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!on_route && !sj_is_custom_plan(node->plan, &sj_collector_methods))
		return false;

	walk->found->route = lappend(walk->found->route, node);
	planstate_tree_walker(node, follow_route, arg);
	if (on_route)
		walk->nodes[id] = node;
	return false;
}

static SjTarget *
make_target(const SjTargetSpec *spec, PlanState **nodes)
{
	SjTarget *target = palloc(sizeof(SjTarget));
	ListCell *lc;

	*target = (SjTarget){.node = nodes[spec->node_id],
						 .place = spec->place,
						 .column = spec->column,
						 .width = spec->width,
						 .grouping = spec->grouping,
						 .hidden = spec->hidden,
						 .needs_all_rows = spec->needs_all_rows};
	foreach (lc, spec->awaited_joins)
		target->awaited_joins =
			lappend(target->awaited_joins,
					castNode(HashJoinState, nodes[lfirst_int(lc)]));
	return target;
}

static AttrNumber
output_column(const Plan *scan, AttrNumber attribute)
{
	ListCell *lc;

	foreach (lc, scan->targetlist)
	{
		TargetEntry *entry = lfirst(lc);
		Var *var = sj_plain_var((Node *) entry->expr);

		if (var != NULL && var->varattno == attribute)
			return entry->resno;
	}
	elog(ERROR, "scan does not return filtered column %d", attribute);
}

/*
 * Move a target on a table from a Keys node to its scan.  The rows that the
 * node fetches bypass that scan, so a test that must see every row is repeated
 * on the node's output.  No scan with a SubPlan in its qual has a hidden
 * target.
 */
static void
add_table_target_at_keys(SjTargets *found, SjTarget *target)
{
	SjTarget *on_scan = palloc(sizeof(SjTarget));

	Assert(!target->hidden);
	*on_scan = *target;
	on_scan->node = outerPlanState(target->node);
	on_scan->keys_node = (SjKeysNode *) target->node;
	found->targets = lappend(found->targets, on_scan);
	if (target->grouping != SJ_GROUPED_FIRST)
		return;

	on_scan->grouping = SJ_GROUPED_BELOW;
	target->place = SJ_PLACE_OUTPUT;
	target->column = output_column(target->node->plan, target->column);
	found->targets = lappend(found->targets, target);
}

/* Add the targets of one filter, which lie in or below an input of a node. */
void
sj_find_targets(SjTargets *found, SjFilter *filter, const SjFilterSpec *spec,
				PlanState *node, PlanState *input)
{
	RouteWalk walk = {.found = found};
	int last_id = node->plan->plan_node_id;
	ListCell *lc;

	foreach (lc, spec->route)
	{
		walk.ids = bms_add_member(walk.ids, lfirst_int(lc));
		last_id = Max(last_id, lfirst_int(lc));
	}
	walk.nodes = palloc0((last_id + 1) * sizeof(PlanState *));
	walk.nodes[node->plan->plan_node_id] = node;
	follow_route(input, &walk);

	foreach (lc, spec->targets)
	{
		SjTarget *target;

		if (walk.nodes[((SjTargetSpec *) lfirst(lc))->node_id] == NULL)
			continue;
		target = make_target(lfirst(lc), walk.nodes);
		target->filter = filter;
		target->removed = target->hidden ? NULL : found->removed;
		if (!sj_is_custom_plan(target->node->plan, &sj_keys_methods) ||
			target->place == SJ_PLACE_OUTPUT)
			found->targets = lappend(found->targets, target);
		else if (target->place == SJ_PLACE_TABLE)
			add_table_target_at_keys(found, target);
	}
	pfree(walk.nodes);
}

static const char *
describe_target(const SjTarget *target, const ExplainState *es)
{
	Index relid = sj_scanned_relid(target->node->plan);
	const char *name =
		relid > 0 ? list_nth(es->rtable_names, (int) relid - 1) : NULL;
	TupleDesc descriptor;

	if (target->place == SJ_PLACE_WORKERS)
		return "relayed to workers";
	if (name == NULL)
		return "intermediate rows";
	if (target->place == SJ_PLACE_OUTPUT)
		return psprintf("rows of %s", quote_identifier(name));

	if (target->place == SJ_PLACE_QUAL)
		return psprintf("rows of %s before its filter", quote_identifier(name));

	descriptor =
		RelationGetDescr(((ScanState *) target->node)->ss_currentRelation);
	return quote_qualified_identifier(
		name, NameStr(TupleDescAttr(descriptor, target->column - 1)->attname));
}

void
sj_explain_targets(const SjTargets *found, ExplainState *es)
{
	List *names = NIL;
	ListCell *lc;

	foreach (lc, found->targets)
		names =
			lappend(names, unconstify(char *, describe_target(lfirst(lc), es)));
	if (names != NIL)
		ExplainPropertyList("Key Filter", names, es);
}
