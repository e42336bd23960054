/*
 * filter.h
 *		What a plan carries about its key filters.
 *
 * A filter holds the values of one key column on one side of a join.  Its
 * targets are the places on the other side where rows are tested against it.
 * Three kinds of node carry filters, each a list of them:
 *
 * - our join, one for each of its leading keys;
 * - a collector, which makes the filters of one of core's joins from the rows
 *   that go by.  Its parent reads all of those before it returns any: it is a
 *   Hash, a Sort or a hashed Agg.  Or else its parent is the join, and it reads
 *   ahead by itself.  Its custom_exprs are the filters' keys;
 * - a relay, the child of a Gather, which applies in the workers the filters of
 *   joins above the Gather.
 *
 * The last two return their child's rows as they are.
 */
#ifndef SJ_NODES_FILTER_H
#define SJ_NODES_FILTER_H

#include "common/compat.h"
#include "nodes/codec.h"
#include "nodes/hash_key.h"
#include "nodes/wrapper.h"

#define SJ_COLLECTOR_NAME "KeyFilter"
#define SJ_RELAY_NAME "KeyFilterRelay"

/* Integers get a bitmap if it takes at most this many bits for each. */
#define SJ_BITMAP_BITS_PER_VALUE 128

/* Reading outer rows ahead pays if there are this many inner rows for each. */
#define SJ_INNER_ROWS_PER_ROW_AHEAD 4

typedef enum SjPlace
{
	SJ_PLACE_TABLE,	 /* a column of a Seq or Bitmap Heap Scan's table */
	SJ_PLACE_QUAL,	 /* a column of any other scan's tuple, before its qual */
	SJ_PLACE_OUTPUT, /* a column of any node's output */
	SJ_PLACE_WORKERS /* a Gather; the "column" is a position in its relay */
} SjPlace;

/*
 * The join drops a group that has lost only some of its rows, but not before
 * something like "HAVING 1 / (count(*) - 1) > 0" has failed on it.  So on each
 * way down from a grouping node, the first target tests every row.
 */
typedef enum SjGrouping
{
	SJ_UNGROUPED,
	SJ_GROUPED_FIRST,
	SJ_GROUPED_BELOW /* what it lets through, the first one removes */
} SjGrouping;

typedef struct SjTargetSpec
{
	int node_id; /* a plan_node_id */
	SjPlace place;
	AttrNumber column;
	int width; /* the typlen of that column */
	SjGrouping grouping;
	bool hidden; /* it tests rows that a policy or a barrier hides */

	/* It applies only while the executor is asked for all of the rows. */
	bool needs_all_rows;

	/* Ids of hash joins on the way; each needs its table and an outer row. */
	List *awaited_joins;
} SjTargetSpec;

typedef struct SjFilterSpec
{
	Oid opno; /* the join's */
	Oid collation;
	int join_id;		 /* a plan_node_id */
	SjSideId built_from; /* the side that has the keys */
	bool reads_ahead;

	/* Ids of hash joins that need their tables before a row is read ahead. */
	List *joins_above;

	List *route;   /* the ids of the targets, and of the nodes above them */
	List *targets; /* SjTargetSpec; our join's filters may have none */
} SjFilterSpec;

extern const CustomScanMethods sj_collector_methods;
extern const CustomScanMethods sj_relay_methods;

extern void sj_code_filter(SjCodec *codec, void *spec);

/* A collector's or a relay's list of SjFilterSpec. */
extern List *sj_encode_filters(List *filters);
extern List *sj_decode_filters(const CustomScan *plan);

/* A join that returns the unmatched rows of a side cannot filter that side. */
static inline bool
sj_drops_unmatched_outer_rows(JoinType type)
{
	return type == JOIN_INNER || type == JOIN_SEMI || type == JOIN_RIGHT ||
		   sj_is_right_semi_or_anti(type);
}

static inline bool
sj_drops_unmatched_inner_rows(JoinType type)
{
	return type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI ||
		   type == JOIN_ANTI || sj_is_right_semi(type);
}

#endif /* SJ_NODES_FILTER_H */
