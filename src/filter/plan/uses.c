/*
 * uses.c
 *		What a scan could do with a join's keys, beside testing its rows.
 *
 * No estimate of the keys decides anything here: the executor knows how many
 * there are.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analyze/equality.h"
#include "common/settings.h"
#include "filter/plan/order.h"
#include "filter/plan/shards.h"
#include "filter/plan/uses.h"
#include "nodes/join.h"
#include "plantree/access.h"
#include "plantree/hidden_rows.h"

/* A remote row costs as much as many local ones, so a shard counts as this. */
#define SHARD_ROWS 100000

/* A smaller table is read in less time than it takes to open an index. */
#define MIN_PAGES 16
#define MIN_ROWS_TO_SEEK 1000

/* Finding a key's partition takes as long as testing so many rows in place. */
#define ROWS_PER_PRUNED_KEY 100
#define FREE_PRUNED_KEYS 256

static bool
is_deterministic(Oid collation)
{
	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

static bool
is_ordered_as_integer(Oid type)
{
	return sj_is_integer_type(type) || type == DATEOID || type == TIMEOID ||
		   type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

/*
 * The part that all uses share.  Integers are converted to the column's type,
 * and any other key must have it.  Deterministic collations agree on equality.
 */
static bool
begin_use(const SjKeyedScan *keyed, SjUseSpec *use)
{
	const SjRouteRequest *request = keyed->request;
	Oid type = getBaseType(keyed->column->vartype);
	Oid types[SJ_NUM_SIDES];

	op_input_types(request->opno, &types[SJ_LEFT], &types[SJ_RIGHT]);
	*use = (SjUseSpec){.opno = request->opno,
					   .key_type = types[request->built_from],
					   .same_keys = request->join->once,
					   .forced =
						   sj_feature_mode(SJ_KEYS_TO_INDEX) == SJ_MODE_FORCE};
	if (sj_follows_merge(request))
		return true;

	if (sj_is_integer_type(type) && sj_is_integer_type(use->key_type) &&
		sj_key_kind(request->opno, request->collation) == SJ_KIND_INTEGER)
	{
		use->opno = lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;
		use->key_type = type;
	}
	else if (types[SJ_LEFT] != types[SJ_RIGHT] || use->key_type == RECORDOID ||
			 (IsPolymorphicType(use->key_type) && use->key_type != ANYENUMOID))
		return false;

	use->ordered =
		is_ordered_as_integer(use->key_type) &&
		sj_key_kind(request->opno, request->collation) == SJ_KIND_INTEGER;
	return is_deterministic(request->collation);
}

static bool
use_partitions(const SjKeyedScan *keyed, SjUseSpec *use)
{
	const SjPartitionLevel *lowest;

	use->partitions = sj_partitioned_by(
		keyed->note, sj_scanned_column(keyed->scan, keyed->column), use->opno,
		keyed->request->collation);
	if (use->partitions == NIL)
		return false;

	lowest = llast(keyed->note->levels);
	use->max_keys = (int) Min(
		FREE_PRUNED_KEYS + Max(lowest->parent->tuples, 0) / ROWS_PER_PRUNED_KEY,
		PG_INT32_MAX);
	return true;
}

/* Does this column of the index, from 1, find the rows that equal a key? */
static bool
finds_keys(const SjKeyedScan *keyed, const IndexOptInfo *index, int position,
		   const SjUseSpec *use)
{
	Oid family = index->opfamily[position - 1];

	if (index->indexkeys[position - 1] !=
			sj_scanned_column(keyed->scan, keyed->column) ||
		!op_in_opfamily(use->opno, family) ||
		!is_deterministic(index->indexcollations[position - 1]))
		return false;
	if (index->relam == BRIN_AM_OID)
		return family < FirstNormalObjectId;
	return get_op_opfamily_strategy(use->opno, family) ==
			   BTEqualStrategyNumber &&
		   sj_trust_stand_in(use->opno, keyed->request->collation,
							 keyed->column->vartype, keyed->column->vartype,
							 family) != SJ_TRUST_NEVER;
}

/* The smallest index of a method.  In BRIN, any of its columns will do. */
static bool
use_index(const SjKeyedScan *keyed, Oid method, SjUseSpec *use)
{
	const IndexOptInfo *best = NULL;
	ListCell *lc;

	if (!IsA(keyed->scan, SeqScan) ||
		(keyed->note->rel->pages < MIN_PAGES && !use->forced))
		return false;

	foreach (lc, keyed->note->rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(lc);
		int columns = method == BRIN_AM_OID ? index->nkeycolumns : 1;

		for (int i = 1; i <= columns && index->relam == method; i++)
		{
			if ((best != NULL && index->pages >= best->pages) ||
				!finds_keys(keyed, index, i, use) ||
				!sj_index_has_all_rows(index))
				continue;
			best = index;
			use->relation = index->indexoid;
			use->index_column = i;
		}
	}
	return best != NULL;
}

/* Are the scan's rows in the order in which the join merges its first key? */
static bool
has_merge_order(const MergeJoin *join, SjSeekColumn column)
{
	Oid collation = column.index->indexcollations[column.position - 1];

	return join->mergeFamilies[0] ==
			   column.index->opfamily[column.position - 1] &&
		   (!OidIsValid(collation) || join->mergeCollations[0] == collation) &&
		   sj_merge_descends(join, 0) == column.descending;
}

static bool
use_seeks(const SjKeyedScan *keyed, SjUseSpec *use)
{
	const SjRouteRequest *request = keyed->request;
	SjSeekColumn column = sj_seek_column(&keyed->scan->plan, keyed->note->rel);

	if (column.index == NULL ||
		(keyed->note->rel->tuples < MIN_ROWS_TO_SEEK && !use->forced) ||
		column.index->indexkeys[column.position - 1] !=
			sj_scanned_column(keyed->scan, keyed->column) ||
		!sj_can_seek_to(column, use->key_type))
		return false;

	use->relation = column.index->indexoid;
	use->index_column = column.position;
	return sj_follows_merge(request)
			   ? has_merge_order((MergeJoin *) request->join->plan, column)
			   : finds_keys(keyed, column.index, column.position, use);
}

static bool
may_have_uses(const Plan *plan)
{
	return IsA(plan, SeqScan) || IsA(plan, IndexScan) ||
		   IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan) ||
		   (IsA(plan, ForeignScan) && sj_scanned_relid(plan) != 0);
}

static SjTargetSpec *
add_use(SjRouting *route, const SjStep *step, SjPlace place, const Var *var,
		const SjUseSpec *use)
{
	SjTargetSpec *target =
		sj_make_target(step, place, var->varattno, var->vartype);

	if (target->grouping == SJ_GROUPED_FIRST)
		target->grouping = SJ_GROUPED_BELOW;
	target->use = *use;
	route->uses = lappend(route->uses, target);
	route->has_uses = true;
	return target;
}

/*
 * A shard may return its rows in another order.  It also reads ahead, so it has
 * to be read to its end, unless our join's check has found all of it safe.
 */
static void
route_shard(SjRouting *route, SjStep step, const SjKeyedScan *keyed,
			SjUseSpec *use)
{
	const SjRouteRequest *request = route->request;
	const SjVisit *parent = step.visit.parent;
	SjKeyedShard *shard;
	SjTargetSpec *target;

	if (!step.visit.once || !request->join->once ||
		sj_needs_whole_groups(step.grouping) ||
		(IsA(request->join->plan, NestLoop) &&
		 request->collecting != SJ_COLLECT_AHEAD &&
		 request->collecting != SJ_COLLECT_AHEAD_IF_SURE) ||
		!(sj_is_join_plan(request->join->plan) ||
		  sj_count_on_end(&step.visit, &step.needs_all_rows)) ||
		!sj_route_may_reorder(route, &step, &step.visit) ||
		!sj_use_shard(keyed, use))
		return;

	/* An asynchronous child is not read by way of its usual function. */
	target = add_use(route, &step, SJ_PLACE_SHARD, keyed->column, use);
	if (step.visit.plan->async_capable)
		target->node_id = parent->plan->plan_node_id;
	shard = palloc(sizeof(SjKeyedShard));
	*shard = (SjKeyedShard){*keyed, &target->use};
	route->shards = lappend(route->shards, shard);
}

/*
 * A seek stops at the last key, so it may also be where the scan is cut short.
 * After it a rescan finds no NULL.  It loses a mark, which does no harm only if
 * that is the followed join's own: the join has gone past it.
 */
static bool
may_seek(const SjRouting *route, const SjStep *step)
{
	const SjRouteRequest *request = route->request;

	if (sj_follows_merge(request))
		return step->visit.once &&
			   (!step->visit.marked || step->visit.parent == request->join) &&
			   (!step->cut_short || sj_route_is_harmless(route));
	return !step->visit.marked &&
		   (step->visit.once ||
			(request->join->once && step->awaited_joins == NIL)) &&
		   (!step->cut_short || (!IsA(request->join->plan, MergeJoin) &&
								 sj_route_is_harmless(route)));
}

/*
 * May a use do without a target that tests every row?  A scan that follows a
 * merge join drops all the rows of a key or none, but only its own.
 */
static bool
keeps_groups_whole(const SjRouting *route, const SjStep *step)
{
	if (!sj_needs_whole_groups(step->grouping))
		return true;
	if (!sj_follows_merge(route->request) || step->grouping != SJ_GROUPED_FIRST)
		return false;
	for (const SjVisit *visit = &step->visit; visit != route->request->join;
		 visit = visit->parent)
	{
		if (IsA(visit->plan, Append) || IsA(visit->plan, MergeAppend))
			return false;
	}
	return true;
}

/*
 * How many rows an index finds shows in the time and the pages read, so it gets
 * no keys where some are hidden.  A partition is skipped by its bounds alone.
 */
void
sj_route_uses(SjRouting *route, const SjStep *step, const Var *var)
{
	const SjRouteRequest *request = route->request;
	Scan *scan = (Scan *) step->visit.plan;
	SjKeyedScan keyed = {request, scan,
						 may_have_uses(&scan->plan)
							 ? sj_scan_note(request->stmt, scan->scanrelid)
							 : NULL,
						 var};
	bool collects = !sj_follows_merge(request) && !step->cut_short;
	int before = list_length(route->uses);
	SjUseSpec use;

	if (sj_feature_mode(SJ_KEYS_TO_INDEX) == SJ_MODE_OFF ||
		request->nulls_match || keyed.note == NULL ||
		(keyed.note->rel->indexlist == NIL && keyed.note->levels == NIL &&
		 !IsA(scan, ForeignScan)) ||
		(request->only_uses && !keeps_groups_whole(route, step)) ||
		!begin_use(&keyed, &use))
		return;

	use.reads_all = step->visit.extent != SJ_UNFINISHED;
	use.probe_each = sj_is_join_plan(request->join->plan);
	if (collects && use_partitions(&keyed, &use))
		add_use(route, step, SJ_PLACE_PARTITION, var, &use);
	use.partitions = NIL;

	if (!sj_scan_sees_hidden_rows(request->stmt, scan->scanrelid))
	{
		if (collects && use_index(&keyed, BTREE_AM_OID, &use))
			add_use(route, step, SJ_PLACE_INDEX, var, &use);
		if (collects && use_index(&keyed, BRIN_AM_OID, &use))
			add_use(route, step, SJ_PLACE_INDEX, var, &use);
		if (may_seek(route, step) && use_seeks(&keyed, &use))
			add_use(route, step, SJ_PLACE_SEEK, var, &use);
		if (collects && IsA(scan, ForeignScan))
			route_shard(route, *step, &keyed, &use);
	}
	if (list_length(route->uses) > before)
		route->use_rows += IsA(scan, ForeignScan)
							   ? Max(keyed.note->rel->tuples, SHARD_ROWS)
							   : Max(keyed.note->rel->tuples, 0);
}
