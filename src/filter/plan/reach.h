/*
 * reach.h
 *		How far below its join a key filter may be applied.
 */
#ifndef SJ_FILTER_PLAN_REACH_H
#define SJ_FILTER_PLAN_REACH_H

#include "nodes/nodes.h"

/* What a filter may pass on its way down.  Each includes those before it. */
typedef enum SjReach
{
	SJ_REACH_STREAMING, /* nodes that keep no rows from one run to the next */
	SJ_REACH_ROWS,		/* sorts, and the inner sides of joins */
	SJ_REACH_GROUPS,	/* grouping */
	SJ_REACH_WORKERS,	/* Gather */
	SJ_REACH_NEVER		/* no filter has this reach */
} SjReach;

extern SjReach sj_reach_to_pass(NodeTag plantype);
extern bool sj_filter_enters_join(JoinType type, bool outer, SjReach reach);
extern SjReach sj_right_filter_reach(bool null_aware_key);
extern SjReach sj_hash_join_filter_reach(bool runs_once);

#endif /* SJ_FILTER_PLAN_REACH_H */
