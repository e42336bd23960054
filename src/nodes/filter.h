/*
 * filter.h
 *		What a plan carries about its key filters.
 *
 * A filter holds the values of one key column on one side of a join.  Its
 * targets are the places on the other side where rows are tested against it.
 * Three kinds of node carry filters, each a list of them:
 *
 * - our join, in SJ_PRIVATE_FILTERS, one for each of its leading keys;
 * - a collector, which makes the filters of one of core's joins from the rows
 *   that go by.  Its parent reads all of those before it returns any: it is a
 *   Hash, a Sort or a hashed Agg.  Or else its parent is the join, and it reads
 *   ahead by itself.  Its custom_exprs are the filters' keys;
 * - a relay, the child of a Gather, which applies in the workers the filters of
 *   joins above the Gather.
 *
 * The last two return their child's rows as they are, and their custom_private
 * is the list of filters.
 */
#ifndef SJ_NODES_FILTER_H
#define SJ_NODES_FILTER_H

#include "nodes/extensible.h"
#include "nodes/plannodes.h"

#include "common/compat.h"

#define SJ_COLLECTOR_NAME "KeyFilter"
#define SJ_RELAY_NAME "KeyFilterRelay"

/* Integers get a bitmap if it takes at most this many bits for each. */
#define SJ_BITMAP_BITS_PER_VALUE 128

/* Reading outer rows ahead pays if there are this many inner rows for each. */
#define SJ_INNER_ROWS_PER_ROW_AHEAD 4

/* The members of one filter. */
enum
{
	SJ_FILTER_EQUALITY, /* OID list: the join's operator and collation */
	SJ_FILTER_ORIGIN,	/* an integer list of SJ_ORIGIN_* */
	SJ_FILTER_ROUTE,	/* the ids of the targets and the nodes above them */
	SJ_FILTER_TARGETS,	/* per target, an integer list of SJ_TARGET_* */
	SJ_FILTER_COUNT
};

enum
{
	SJ_ORIGIN_JOIN, /* a plan_node_id */
	SJ_ORIGIN_SIDE, /* the SjSideId of the keys */
	SJ_ORIGIN_READS_AHEAD,
	SJ_ORIGIN_COUNT /* the rest are the ids of hash joins above, which must have
					 * built their tables before any row is read ahead */
};

enum
{
	SJ_TARGET_NODE,	 /* a plan_node_id */
	SJ_TARGET_PLACE, /* SjPlace */
	SJ_TARGET_COLUMN,
	SJ_TARGET_WIDTH,	/* the typlen of that column */
	SJ_TARGET_GROUPING, /* SjGrouping */
	SJ_TARGET_HIDDEN,	/* it tests rows that a policy or a barrier hides */
	SJ_TARGET_NEEDS_ALL_ROWS, /* it applies only while the executor is asked
							   * for all of the statement's rows */
	SJ_TARGET_COUNT /* the rest are the ids of hash joins on the way, which
					 * must have their tables and an outer row */
};

typedef enum SjPlace
{
	SJ_PLACE_TABLE,	 /* a column of a Seq or Bitmap Heap Scan's table */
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

extern const CustomScanMethods sj_collector_methods;
extern const CustomScanMethods sj_relay_methods;

static inline bool
sj_is_filter_plan(const Plan *plan, const CustomScanMethods *methods)
{
	return IsA(plan, CustomScan) &&
		   ((const CustomScan *) plan)->methods == methods;
}

/* The user column that an expression just relabels, or NULL. */
static inline Var *
sj_plain_var(Node *expr)
{
	while (IsA(expr, RelabelType))
		expr = (Node *) ((RelabelType *) expr)->arg;
	return IsA(expr, Var) && ((Var *) expr)->varattno > 0 ? (Var *) expr : NULL;
}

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
