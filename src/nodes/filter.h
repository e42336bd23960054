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
 *   ahead by itself.  Its custom_exprs are the filters' keys.  Or its child is
 *   the join: a merge join, whose current key on one side says where the other
 *   may go on, or a nested loop, whose keys it reads from the probed table;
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
	SJ_PLACE_TABLE,	  /* a column of a Seq or Bitmap Heap Scan's table */
	SJ_PLACE_QUAL,	  /* a column of any other scan's tuple, before its qual */
	SJ_PLACE_OUTPUT,  /* a column of any node's output */
	SJ_PLACE_WORKERS, /* a Gather; the "column" is a position in its relay */

	/* The rest are uses of the keys themselves, which spare reading rows: */
	SJ_PLACE_PARTITION, /* any scan of a partition that may hold none of them */
	SJ_PLACE_INDEX,		/* a Seq Scan, whose pages an index can choose */
	SJ_PLACE_SEEK,		/* an index scan in their order, which can jump ahead */
	SJ_PLACE_SHARD		/* a postgres_fdw scan, or its asynchronous Append */
} SjPlace;

static inline bool
sj_is_use(SjPlace place)
{
	return place >= SJ_PLACE_PARTITION;
}

/*
 * The join drops a group that has lost only some of its rows, but not before
 * something like "HAVING 1 / (count(*) - 1) > 0" has failed on it.  So on each
 * way down from a grouping node, the first target tests every row.  A window's
 * partition counts as a group.
 */
typedef enum SjGrouping
{
	SJ_UNGROUPED,
	SJ_GROUPED_HARMLESSLY, /* nothing up to the join can fail */
	SJ_GROUPED_FIRST,
	SJ_GROUPED_BELOW /* what it lets through, the first one removes */
} SjGrouping;

static inline bool
sj_needs_whole_groups(SjGrouping grouping)
{
	return grouping >= SJ_GROUPED_FIRST;
}

/* What a use needs, beyond its place. */
typedef struct SjUseSpec
{
	Oid opno;		  /* an equality of the column's own type */
	Oid key_type;	  /* the column's, but for a seek in a merge join */
	List *partitions; /* the Oids of a parent and its child, at each level */
	Oid relation;	  /* the index, or the foreign table */
	int index_column; /* from 1 */
	int param;		  /* for a shard's keys; the next says that they are set */
	int max_keys;	  /* more would not pay for a partition or a shard */
	bool ordered;	  /* the keys are integers, in the order of the type */
	bool reads_all;	  /* nothing above will stop the scan before its end */
	bool probe_each;  /* stock spends about a probe's time on each key */
	bool same_keys;	  /* the join runs once */
	bool forced;
} SjUseSpec;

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

	SjUseSpec use;
} SjTargetSpec;

/* How a collector comes by the keys. */
typedef enum SjCollecting
{
	SJ_COLLECT_IN_PASSING,
	SJ_COLLECT_AHEAD_IF_SURE, /* once stock is sure to read those rows too */
	SJ_COLLECT_AHEAD,		  /* when they are wanted, since none can fail */
	SJ_COLLECT_FROM_TABLE,
	SJ_FOLLOW_MERGE
} SjCollecting;

/* The table that a nested loop probes.  No expression can fail or change. */
typedef struct SjProbedTable
{
	Index relid;
	AttrNumber column; /* that has the keys */
	List *qual;		   /* a row that fails it matches nothing */
	Oid index;		   /* finds the rows for which its first column has */
	Oid opno;		   /* this equality */
	Expr *value;	   /* with this value; or else there is no index */
	int patience;	   /* the loop's least time for each unit of reading */
} SjProbedTable;

typedef struct SjFilterSpec
{
	Oid opno; /* the join's */
	Oid collation;
	int join_id;		 /* a plan_node_id */
	SjSideId built_from; /* the side that has the keys */
	SjCollecting collecting;
	SjProbedTable table;
	int rows_ahead;	   /* the most that it reads ahead */
	bool calls_stable; /* those rows may differ from one FETCH to the next */
	bool builds_first; /* the hash join is to fetch no outer row before that */
	bool has_uses;	   /* here or in the workers, so the keys are listed */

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
