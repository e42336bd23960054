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
 * fails only where stock's would; see join/plan/errors.c.
 */
#ifndef SJ_NODES_JOIN_H
#define SJ_NODES_JOIN_H

#include "nodes/filter.h"
#include "nodes/summary.h"

#define SJ_NODE_NAME "SemiJoin"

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
#define SJ_FLAG_PRECHECK_OPERANDS 0x100 /* see runtime/precheck.c */

typedef struct SjJoinKeySpec
{
	Oid opno; /* takes the left value first */
	Oid written_opno;
	Oid collation;
	SjNullPolicy nulls;
	int columns[SJ_NUM_SIDES];
	Oid types[SJ_NUM_SIDES];
} SjJoinKeySpec;

typedef struct SjSideSpec
{
	List *columns; /* for each, its position in the child's row */

	/* May its rows outlast a rescan?  If so, what they depend on. */
	bool may_keep;
	bool calls_stable;
	Bitmapset *params;
} SjSideSpec;

typedef struct SjJoinSpec
{
	int flags; /* SJ_FLAG_* */
	SjSideSpec sides[SJ_NUM_SIDES];
	int compared_columns;  /* leading left ones that the join condition reads */
	List *operand_columns; /* where the values of SJ_EXPRS_OPERANDS go */
	List *keys;	   /* SjJoinKeySpec; those in which a NULL matches all last */
	List *rules;   /* SjRuleSpec, for the witnesses */
	List *filters; /* SjFilterSpec, one for each leading key */
	bool has_search;
	SjSearchSpec search;
} SjJoinSpec;

#define SJ_MAX_NULL_AWARE_KEYS 64

/*
 * The work for rows with NULLs can quadruple with each bit of their pattern.
 * If there are more NULL-aware keys than bits, the further ones share the last
 * bit, and all that share it are in the residual too.
 */
#define SJ_PATTERN_BITS 6

extern const CustomScanMethods sj_scan_methods;

extern List *sj_encode_join(SjJoinSpec *spec);
extern SjJoinSpec sj_decode_join(const CustomScan *plan);

static inline bool
sj_is_join_plan(const Plan *plan)
{
	return sj_is_custom_plan(plan, &sj_scan_methods);
}

static inline int
sj_plan_flags(const CustomScan *plan)
{
	return sj_decode_join(plan).flags;
}

#endif /* SJ_NODES_JOIN_H */
