/*
 * join.h
 *		What the plan node carries from the planner to the executor.
 *
 * The node's scan tuple is a left row followed by a right row.  Each holds the
 * columns of its child that the join needs, among them the keys, which the
 * child computes, and the summarised operands, which the node does.  "Column"
 * below means a position in such a row, counted from zero.
 *
 * The check of the finished plan relies on three things.  The right side is not
 * begun while the left has no row.  Built left, it is not begun unless some
 * left row has no NULL in a key where that matches nothing.  And the residual
 * fails only where stock's would; see join/plan/residual.c.
 */
#ifndef SJ_NODES_JOIN_H
#define SJ_NODES_JOIN_H

#include "nodes/extensible.h"
#include "nodes/plannodes.h"

#include "nodes/hash_key.h"
#include "nodes/summary.h"

#define SJ_NODE_NAME "SemiJoin"

/* The members of custom_private. */
enum
{
	SJ_PRIVATE_FLAGS,		  /* Integer: SJ_FLAG_* */
	SJ_PRIVATE_LEFT_COLUMNS,  /* per column, its position in the child's row */
	SJ_PRIVATE_RIGHT_COLUMNS, /* likewise */
	SJ_PRIVATE_COMPARED,	  /* Integer: how many leading left columns the
							   * join condition reads */
	SJ_PRIVATE_KEYS,		  /* per key, an OID list of SJ_KEY_* */
	SJ_PRIVATE_WITNESSES,	  /* a list of rules; see nodes/summary.h */
	SJ_PRIVATE_SEARCH,		  /* SJ_SEARCH_*, or NIL */
	SJ_PRIVATE_OPERANDS,	  /* the columns of SJ_EXPRS_OPERANDS */
	SJ_PRIVATE_FILTERS,		  /* one for each key; see nodes/filter.h */
	SJ_PRIVATE_KEEPING,		  /* one for each side, or NIL; see below */
	SJ_PRIVATE_COUNT
};

/*
 * A side that may be kept from one run to the next has a list of integers:
 * whether it calls a stable function, and then the parameters that it reads.
 */

/* The members of custom_exprs.  The keys and fields are only for EXPLAIN. */
enum
{
	SJ_EXPRS_KEYS,
	SJ_EXPRS_NULL_AWARE_KEYS,
	SJ_EXPRS_RESIDUAL,
	SJ_EXPRS_FIELDS,   /* a list per field: the search's, then the rules' */
	SJ_EXPRS_OPERANDS, /* the right values that the node computes */
	SJ_EXPRS_SEARCH_OPERANDS, /* the left values that the search compares */
	SJ_EXPRS_SEARCH_GUARD, /* quals that stock tests before it computes those */
	SJ_EXPRS_COUNT
};

#define SJ_FLAG_ANTI 0x01
#define SJ_FLAG_BUILD_LEFT 0x02
#define SJ_FLAG_PARTIAL_BUILD 0x04	  /* each participant reads a share */
#define SJ_FLAG_FILTER_RIGHT 0x10	  /* key filters may enter the right side */
#define SJ_FLAG_SEES_HIDDEN_ROWS 0x20 /* it may be in a policy or a barrier */
#define SJ_FLAG_RECHECK_USING 0x80	  /* see join/exec/recheck.c */
#define SJ_FLAG_PRECHECK_OPERANDS 0x100 /* see nodes/precheck.h */

/* The NULL-aware keys, in which a NULL matches all, come last. */
enum
{
	SJ_KEY_OPERATOR, /* takes the left value first */
	SJ_KEY_COLLATION,
	SJ_KEY_LEFT_COLUMN,
	SJ_KEY_RIGHT_COLUMN,
	SJ_KEY_NULLS, /* SjNullPolicy */
	SJ_KEY_WRITTEN_OPERATOR,
	SJ_KEY_LEFT_TYPE,
	SJ_KEY_RIGHT_TYPE,
	SJ_KEY_COUNT
};

#define SJ_MAX_NULL_AWARE_KEYS 64

/*
 * The work for rows with NULLs can quadruple with each bit of their pattern.
 * If there are more NULL-aware keys than bits, the further ones share the last
 * bit, and all that share it are in the residual too.
 */
#define SJ_PATTERN_BITS 6

extern const CustomScanMethods sj_scan_methods;

static inline bool
sj_is_join_plan(const Plan *plan)
{
	return IsA(plan, CustomScan) &&
		   ((const CustomScan *) plan)->methods == &sj_scan_methods;
}

static inline int
sj_plan_flags(const CustomScan *plan)
{
	return intVal(list_nth(plan->custom_private, SJ_PRIVATE_FLAGS));
}

#endif /* SJ_NODES_JOIN_H */
