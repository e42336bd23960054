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
#include "nodes/keyscan.h"
#include "runtime/fetch.h"

/* The nodes of a route, by their ids.  Pruned partitions are missing. */
typedef struct SjRoute
{
	Bitmapset *ids;
	PlanState **nodes;
	PlanState **keys_above; /* the Keys node of a scan, or NULL */
	SjTargets *found;
} SjRoute;

static bool
follow_route(PlanState *node, void *arg)
{
	SjRoute *route = arg;
	int id = node->plan->plan_node_id;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	/* A collector or a Keys node may have come since the route was made. */
	if (bms_is_member(id, route->ids))
		route->nodes[id] = node;
	else if (sj_is_custom_plan(node->plan, &sj_keys_methods) &&
			 bms_is_member(outerPlan(node->plan)->plan_node_id, route->ids))
		route->keys_above[outerPlan(node->plan)->plan_node_id] = node;
	else if (!sj_is_custom_plan(node->plan, &sj_collector_methods))
		return false;

	route->found->route = lappend(route->found->route, node);
	return planstate_tree_walker(node, follow_route, arg);
}

static SjTarget *
make_target(const SjTargetSpec *spec, PlanState **nodes)
{
	SjTarget *target = palloc0(sizeof(SjTarget));

	target->node = nodes[spec->node_id];
	target->place = spec->place;
	target->column = spec->column;
	target->width = spec->width;
	target->grouping = spec->grouping;
	target->hidden = spec->hidden;
	if (spec->needs_all_rows)
		target->may_stop = &sj_fetch.may_stop;
	for (int i = 0; i < list_length(spec->awaited_joins); i++)
		target->gates =
			lappend(target->gates,
					castNode(HashJoinState,
							 nodes[list_nth_int(spec->awaited_joins, i)]));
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
 * A Keys node counts its scan's rows to decide, so none is skipped on the page
 * before it has.  It may then return rows that bypass the scan, so a test that
 * must see every row goes on its output.
 */
static void
add_target_at_keys(SjTargets *found, SjTarget *target, PlanState *keys)
{
	if (target->place == SJ_PLACE_TABLE)
	{
		SjTarget *on_page = palloc(sizeof(SjTarget));

		*on_page = *target;
		on_page->keys_counting = &((SjKeysNode *) keys)->counts_rows;
		found->targets = lappend(found->targets, on_page);
		if (target->grouping != SJ_GROUPED_FIRST)
			return;

		on_page->grouping = SJ_GROUPED_BELOW;
		target->place = SJ_PLACE_OUTPUT;
		target->removed = found->removed;
		target->column = output_column(keys->plan, target->column);
	}
	target->node = keys;
	found->targets = lappend(found->targets, target);
}

/* Add the targets of one filter, which lie in or below an input of a node. */
void
sj_find_targets(SjTargets *found, SjFilter *filter, const SjFilterSpec *spec,
				PlanState *node, PlanState *input)
{
	SjRoute route = {.found = found};
	int last_id = node->plan->plan_node_id;
	ListCell *lc;

	foreach (lc, spec->route)
	{
		route.ids = bms_add_member(route.ids, lfirst_int(lc));
		last_id = Max(last_id, lfirst_int(lc));
	}
	route.nodes = palloc0((last_id + 1) * sizeof(PlanState *));
	route.keys_above = palloc0((last_id + 1) * sizeof(PlanState *));
	route.nodes[node->plan->plan_node_id] = node;
	follow_route(input, &route);

	foreach (lc, spec->targets)
	{
		int id = ((SjTargetSpec *) lfirst(lc))->node_id;
		SjTarget *target;

		if (route.nodes[id] == NULL)
			continue;
		target = make_target(lfirst(lc), route.nodes);
		target->filter = filter;
		target->removed = target->hidden ? NULL : found->removed;
		if (route.keys_above[id] != NULL)
			add_target_at_keys(found, target, route.keys_above[id]);
		else
			found->targets = lappend(found->targets, target);
	}
	pfree(route.nodes);
	pfree(route.keys_above);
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
