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

#include "common/stats.h"
#include "filter/exec/seek.h"
#include "filter/exec/targets.h"
#include "runtime/spare_index.h"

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
						 .needs_all_rows = spec->needs_all_rows,
						 .use = &spec->use,
						 .command = GetCurrentCommandId(false)};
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

/* Returns false if it cannot be used.  A Keys node has ways of its own. */
static bool
prepare_use(SjTarget *target)
{
	if (target->place == SJ_PLACE_PARTITION || target->place == SJ_PLACE_SHARD)
		return true;
	if (IsA(target->node, CustomScanState))
		return false;
	if (target->place == SJ_PLACE_INDEX)
		return sj_lock_spare_index(target->use->relation);
	sj_prepare_seek(target);
	return true;
}

/*
 * Add the targets of one filter, which lie in or below an input of a node.
 * Call while the executor starts.  A merge join's targets have no filter.
 */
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
	if (spec->has_uses && filter != NULL)
		sj_filter_list_keys(filter);

	foreach (lc, spec->targets)
	{
		SjTarget *target;

		if (walk.nodes[((SjTargetSpec *) lfirst(lc))->node_id] == NULL)
			continue;
		target = make_target(lfirst(lc), walk.nodes);
		target->filter = filter;
		target->removed = target->hidden ? NULL : found->removed;
		target->join = node;
		target->built_from = spec->built_from;
		if (sj_is_use(target->place))
		{
			if (prepare_use(target))
				found->targets = lappend(found->targets, target);
		}
		else if (!sj_is_custom_plan(target->node->plan, &sj_keys_methods) ||
				 target->place == SJ_PLACE_OUTPUT)
			found->targets = lappend(found->targets, target);
		else if (target->place == SJ_PLACE_TABLE)
			add_table_target_at_keys(found, target);
	}
	pfree(walk.nodes);
}

void
sj_count_spared_rows(const SjTargets *found, EState *estate)
{
	double rows = 0;
	ListCell *lc;

	foreach (lc, found->targets)
		rows += ((SjTarget *) lfirst(lc))->rows_spared;
	if (rows > 0)
		sj_stats_add(estate, SJ_KEYS_TO_INDEX, SJ_STAT_ROWS_SKIPPED,
					 (uint64) rows);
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

static const char *
describe_use(const SjTarget *target)
{
	const SjUseSpec *use = target->use;
	const char *name = get_rel_name(target->place == SJ_PLACE_PARTITION
										? linitial_oid(use->partitions)
										: use->relation);

	return psprintf(target->place == SJ_PLACE_PARTITION ? "partitions of %s"
					: target->place == SJ_PLACE_SHARD	? "shard %s"
					: target->place == SJ_PLACE_SEEK	? "seeks in %s"
														: "index %s",
					name != NULL ? quote_identifier(name) : "(dropped)");
}

/* How many scans a kind of use has served; of seeks, how many there were. */
static void
explain_count(const SjTargets *found, SjPlace place, const char *label,
			  ExplainState *es)
{
	Bitmapset *scans = NULL;
	int64 seeks = 0;
	bool planned = false;
	ListCell *lc;

	foreach (lc, found->targets)
	{
		const SjTarget *target = lfirst(lc);
		const double *shared;

		if (target->place != place)
			continue;
		planned = true;
		shared = sj_shared_use_count(target);
		if (place == SJ_PLACE_SEEK || place == SJ_PLACE_SHARD)
			seeks += (int64) target->times_used;
		else if (target->times_used > 0 ||
				 (shared != NULL && *shared > 0 &&
				  target->node->worker_instrument != NULL))
			scans = bms_add_member(scans, target->node->plan->plan_node_id);
	}
	if (planned)
		ExplainPropertyInteger(label, NULL, seeks + bms_num_members(scans), es);
}

/* Has any target a use? */
static bool
explain_uses(const SjTargets *found, ExplainState *es)
{
	List *names = NIL;
	ListCell *lc;

	foreach (lc, found->targets)
	{
		const SjTarget *target = lfirst(lc);
		const char *name;
		bool known = false;

		if (!sj_is_use(target->place))
			continue;
		name = describe_use(target);
		for (int i = 0; i < list_length(names) && !known; i++)
			known = strcmp(list_nth(names, i), name) == 0;
		if (!known)
			names = lappend(names, unconstify(char *, name));
	}
	if (names != NIL)
		ExplainPropertyList("Keys To", names, es);
	return names != NIL;
}

void
sj_explain_targets(const SjTargets *found, ExplainState *es)
{
	List *names = NIL;
	ListCell *lc;

	foreach (lc, found->targets)
	{
		const SjTarget *target = lfirst(lc);

		if (!sj_is_use(target->place))
			names =
				lappend(names, unconstify(char *, describe_target(target, es)));
	}
	if (names != NIL)
		ExplainPropertyList("Key Filter", names, es);
	if (!explain_uses(found, es) || !es->analyze)
		return;

	explain_count(found, SJ_PLACE_PARTITION, "Partitions Skipped", es);
	explain_count(found, SJ_PLACE_INDEX, "Scans by Index", es);
	explain_count(found, SJ_PLACE_SEEK, "Index Seeks", es);
	explain_count(found, SJ_PLACE_SHARD, "Shards Sent Keys", es);
}
