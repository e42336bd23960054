/*
 * uses.c
 *		What a scan could do with a join's keys, beside testing its rows.
 *
 * Each function fills in its part of a use, or returns false.  No estimate of
 * the keys decides anything here: the executor knows how many there are.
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
#include "filter/plan/uses.h"
#include "plantree/access.h"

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
bool
sj_begin_use(const SjKeyedScan *keyed, SjUseSpec *use)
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

bool
sj_use_partitions(const SjKeyedScan *keyed, SjUseSpec *use)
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

/* The smallest index of a method.  In BRIN, any column is as good as another.
 */
bool
sj_use_index(const SjKeyedScan *keyed, Oid method, SjUseSpec *use)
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

bool
sj_use_seeks(const SjKeyedScan *keyed, SjUseSpec *use)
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
