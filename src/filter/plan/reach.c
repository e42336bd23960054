/*
 * reach.c
 *		How far below its join a key filter may be applied.
 *
 * A filter on an output column of a node may move to an input if that removes
 * no other output rows and changes none.  That holds for a column that is
 * passed through, except from the nullable side of an outer join, and below
 * grouping only for a grouping key.  A window's PARTITION BY is like grouping.
 * It does not hold below anything else that numbers, counts or locks rows, or
 * whose rows others read too.
 *
 * Both the cost model, on paths, and the placing of filters, on the finished
 * plan, ask here.
 */
#include "postgres.h"

#include "common/compat.h"
#include "filter/plan/reach.h"
#include "nodes/join.h"

/*
 * The least reach with which a filter moves below a kind of node.  The caller
 * rules out grouping sets, and any Custom Scan that is not our join.
 */
SjReach
sj_reach_to_pass(NodeTag plantype)
{
	switch (plantype)
	{
		case T_Append:
		case T_HashJoin:
		case T_NestLoop:
		case T_Result:
		case T_SubqueryScan:
			return SJ_REACH_STREAMING;
		case T_CustomScan:
		case T_Hash:
		case T_IncrementalSort:
		case T_Material:
		case T_MergeAppend:
		case T_MergeJoin:
		case T_Sort:
			return SJ_REACH_ROWS;
		case T_Agg:
		case T_Group:
		case T_Unique:
		case T_WindowAgg:
			return SJ_REACH_GROUPS;
		case T_Gather:
		case T_GatherMerge:
			return SJ_REACH_WORKERS;
		default:
			return SJ_REACH_NEVER;
	}
}

/* Does leaving out a row of this input only leave out the rows made from it? */
bool
sj_filter_enters_join(JoinType type, bool outer, SjReach reach)
{
	if (outer)
		return type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI ||
			   type == JOIN_ANTI;
	return reach >= SJ_REACH_ROWS &&
		   (type == JOIN_INNER || type == JOIN_RIGHT ||
			sj_is_right_semi_or_anti(type));
}

/*
 * The reach of our join's filter on its right side.
 *
 * Below grouping a filter must apply from the first row, or a group would keep
 * only some of its rows.  NOT IN first reads right rows unfiltered, to learn
 * whether there are any, so its filter stays above grouping.
 */
SjReach
sj_right_filter_reach(bool null_aware_key)
{
	return null_aware_key ? SJ_REACH_ROWS : SJ_REACH_GROUPS;
}

/*
 * The reach of a hash join's filter on its outer side.
 *
 * A join that runs again may hash other keys.  A sort or an aggregate below it
 * would then have to do its work again, where stock reuses the result.
 */
SjReach
sj_hash_join_filter_reach(bool runs_once)
{
	return runs_once ? SJ_REACH_WORKERS : SJ_REACH_STREAMING;
}
