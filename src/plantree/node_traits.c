/*
 * node_traits.c
 *		How each node of a finished plan reads each of its inputs.
 *
 * Every feature that changes which rows are read, or when, asks here.  The
 * answers follow the executor's source, and hold for every execution of the
 * plan: with or without workers, and with any number of batches.  Under a
 * Gather, they describe all participants taken together.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analyze/equality.h"
#include "analyze/functions.h"
#include "analyze/shapes.h"
#include "common/compat.h"
#include "common/finder.h"
#include "nodes/filter.h"
#include "nodes/join.h"
#include "nodes/lookup.h"
#include "plantree/memo.h"
#include "plantree/node_traits.h"

#define ALL_FIRST                                                              \
	(SJ_INPUT_ALL_FIRST | SJ_INPUT_READ_AHEAD | SJ_INPUT_REORDERED)

/* Does the join return, or look for, the rows of a side that have no match? */
static bool
fills_outer(const Join *join)
{
	return !sj_drops_unmatched_outer_rows(join->jointype);
}

static bool
fills_inner(const Join *join)
{
	return !sj_drops_unmatched_inner_rows(join->jointype);
}

/*
 * May a join fetch an outer row before it begins its inner side?  A hash join
 * does if that looks cheaper than building.  So does a Parallel Hash Join, when
 * it runs without shared memory.
 */
bool
sj_reads_outer_row_first(const Join *join)
{
	if (!IsA(join, HashJoin))
		return true;
	return !fills_inner(join) &&
		   (fills_outer(join) ||
			outerPlan(join)->startup_cost < innerPlan(join)->total_cost);
}

/* The outer rows of later batches are put off, which is reading ahead. */
static SjInputTraits
hash_join_input(const Join *join, bool outer)
{
	bool outer_first = sj_reads_outer_row_first(join);

	if (!outer)
		return ALL_FIRST | (outer_first ? SJ_INPUT_SKIPPED_IF_EMPTY : 0);
	if (fills_outer(join))
		return SJ_INPUT_READ_AHEAD;
	return SJ_INPUT_READ_AHEAD | SJ_INPUT_SKIPPED_IF_EMPTY |
		   (outer_first ? SJ_INPUT_STOPPED_IF_EMPTY : 0);
}

/* It ends with either side, unless it has the other's unmatched rows to go. */
static SjInputTraits
merge_join_input(const Join *join, bool outer)
{
	if (outer)
		return SJ_INPUT_READ_AHEAD | (fills_outer(join) ? 0 : SJ_INPUT_STOPPED);
	return SJ_INPUT_READ_AHEAD | SJ_INPUT_MARKED |
		   (fills_inner(join) ? 0 : SJ_INPUT_STOPPED | SJ_INPUT_SKIPPED);
}

static SjInputTraits
nested_loop_input(const Join *join, bool outer)
{
	bool one_match = join->inner_unique || join->jointype == JOIN_SEMI ||
					 join->jointype == JOIN_ANTI;

	if (outer)
		return 0;
	return SJ_INPUT_RESCANNED | SJ_INPUT_SKIPPED_IF_EMPTY |
		   (one_match ? SJ_INPUT_STOPPED : 0);
}

/*
 * Built left, our join stops once each left row has matched.  When rescanned it
 * may build the right side instead; see join/exec/rescan.c.
 */
static SjInputTraits
own_join_input(const CustomScan *join, bool left, bool runs_once)
{
	int flags = sj_plan_flags(join);
	bool builds_left = (flags & SJ_FLAG_BUILD_LEFT) != 0;

	if (!left)
		return builds_left
				   ? SJ_INPUT_READ_AHEAD | SJ_INPUT_STOPPED | SJ_INPUT_SKIPPED
				   : ALL_FIRST | SJ_INPUT_KEPT | SJ_INPUT_SKIPPED_IF_EMPTY;
	if (builds_left && runs_once)
		return ALL_FIRST;
	if (!(flags & SJ_FLAG_ANTI))
		return SJ_INPUT_READ_AHEAD | SJ_INPUT_STOPPED_IF_EMPTY |
			   SJ_INPUT_SKIPPED_IF_EMPTY;

	/* One NULL on the right can settle NOT IN. */
	return SJ_INPUT_READ_AHEAD |
		   (list_nth(join->custom_exprs, SJ_EXPRS_NULL_AWARE_KEYS) != NIL
				? SJ_INPUT_STOPPED
				: 0);
}

static SjInputTraits
custom_input(const CustomScan *node, const Plan *input, bool runs_once)
{
	const Plan *plan = &node->scan.plan;

	if (sj_is_join_plan(plan))
		return own_join_input(node, input == linitial(node->custom_plans),
							  runs_once);

	/* A collector reads ahead only what is certain to be read. */
	if (sj_is_custom_plan(plan, &sj_collector_methods) ||
		sj_is_custom_plan(plan, &sj_relay_methods))
		return 0;
	return SJ_INPUT_UNKNOWN |
		   (node->methods == &sj_materialize_methods ? SJ_INPUT_KEPT : 0);
}

/* A sorted group ends when the first row of the next has been fetched. */
static SjInputTraits
agg_input(const Agg *agg)
{
	if (agg->aggstrategy == AGG_HASHED)
		return ALL_FIRST | SJ_INPUT_KEPT;
	return agg->aggstrategy == AGG_PLAIN ? ALL_FIRST : SJ_INPUT_READ_AHEAD;
}

/* Only from version 18 has it an inner input, which ends with the outer. */
static SjInputTraits
set_operation_input(const SetOp *setop, bool outer)
{
	if (setop->strategy == SETOP_HASHED)
		return ALL_FIRST | SJ_INPUT_KEPT |
			   (outer ? 0 : SJ_INPUT_SKIPPED_IF_EMPTY);
	return SJ_INPUT_READ_AHEAD |
		   (outer ? 0 : SJ_INPUT_STOPPED | SJ_INPUT_SKIPPED);
}

/* Is it an Append or MergeAppend that leaves out partitions at run time? */
bool
sj_prunes_partitions(const Plan *plan)
{
	if (IsA(plan, MergeAppend))
		return sj_prunes_at_run_time((const MergeAppend *) plan);
	return IsA(plan, Append) && sj_prunes_at_run_time((const Append *) plan);
}

/* An asynchronous child is asked for rows along with the others. */
static SjInputTraits
append_input(const Plan *plan)
{
	SjInputTraits traits = sj_prunes_partitions(plan) ? SJ_INPUT_SKIPPED : 0;

	if (IsA(plan, MergeAppend))
		return traits | SJ_INPUT_READ_AHEAD | SJ_INPUT_REORDERED;
	return traits |
		   (((const Append *) plan)->nasyncplans > 0 ? SJ_INPUT_READ_AHEAD : 0);
}

SjInputTraits
sj_input_traits(const Plan *parent, const Plan *input, bool parent_runs_once)
{
	bool outer = input == outerPlan(parent);

	switch (nodeTag(parent))
	{
		case T_Group:
		case T_LockRows:
		case T_ProjectSet:
		case T_SubqueryScan:
		case T_Unique:
			return 0;
		case T_Material:
			return SJ_INPUT_KEPT;
		case T_BitmapHeapScan:
			return ALL_FIRST;
		case T_Hash:
		case T_Sort:
			return ALL_FIRST | SJ_INPUT_KEPT;
		case T_Gather:
		case T_GatherMerge:
			return SJ_INPUT_READ_AHEAD;
		case T_IncrementalSort:
			return SJ_INPUT_READ_AHEAD | SJ_INPUT_REORDERED;
		case T_Agg:
			return agg_input((const Agg *) parent);
		case T_Append:
		case T_MergeAppend:
			return append_input(parent);
		case T_CustomScan:
			return custom_input((const CustomScan *) parent, input,
								parent_runs_once);
		case T_HashJoin:
			return hash_join_input((const Join *) parent, outer);
		case T_Limit:
			return SJ_INPUT_STOPPED | SJ_INPUT_SKIPPED;
		case T_Memoize:
			return SJ_INPUT_SKIPPED |
				   (((const Memoize *) parent)->singlerow ? SJ_INPUT_STOPPED
														  : 0);
		case T_MergeJoin:
			return merge_join_input((const Join *) parent, outer);
		case T_ModifyTable:
			return ((const ModifyTable *) parent)->returningLists == NIL
					   ? ALL_FIRST
					   : 0;
		case T_NestLoop:
			return nested_loop_input((const Join *) parent, outer);
		case T_RecursiveUnion:
			return outer ? 0 : SJ_INPUT_RESCANNED;
		case T_Result:
			return ((const Result *) parent)->resconstantqual != NULL
					   ? SJ_INPUT_SKIPPED
					   : 0;
		case T_SetOp:
			return set_operation_input((const SetOp *) parent, outer);
		case T_WindowAgg:
			return SJ_INPUT_READ_AHEAD |
				   (sj_has_run_condition(parent) &&
							((const WindowAgg *) parent)->partNumCols == 0
						? SJ_INPUT_STOPPED
						: 0);
		default:
			return SJ_INPUT_UNKNOWN;
	}
}

/* Of equal values such as 1 and 1.0, a group keeps the one that comes first. */
static bool
has_several_forms(Node *value)
{
	return sj_equal_values_may_differ(exprType(value), exprTypmod(value),
									  exprCollation(value));
}

/* Outside an aggregate, a column is one of the grouping keys. */
static bool
depends_on_order(Node *node, SjFinder *finder)
{
	const Aggref *call = (const Aggref *) node;

	if (!IsA(node, Aggref))
		return IsA(node, Var) && has_several_forms(node);

	finder->skip_children = true;
	return !sj_ignores_order(call->aggfnoid) ||
		   (sj_is_min_or_max(call->aggfnoid) &&
			has_several_forms(sj_aggregate_argument(call)));
}

/* Above a join, a Var still names the table that it was written for. */
static bool
reads_joined_table(Node *node, SjFinder *finder)
{
	const ModifyTable *write = finder->arg;

	finder->skip_children =
		IsA(node, TargetEntry) && ((TargetEntry *) node)->resjunk;
	return IsA(node, Var) && IS_SPECIAL_VARNO(((Var *) node)->varno) &&
		   ((Var *) node)->varnosyn != write->nominalRelation;
}

/* Of a row's several matches, UPDATE and DELETE take the first. */
static bool
write_picks(ModifyTable *write)
{
	if (write->operation != CMD_UPDATE && write->operation != CMD_DELETE)
		return write->onConflictAction != ONCONFLICT_NONE;
	return write->rowMarks != NIL &&
		   sj_find_in_expr(list_make2(outerPlan(write)->targetlist,
									  write->returningLists != NIL
										  ? linitial(write->returningLists)
										  : NULL),
						   reads_joined_table, write);
}

static bool
picks_among_rows(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Unique:
			if (((const Unique *) plan)->numCols <
				list_length(plan->targetlist))
				return true;
			/* FALLTHROUGH */
		case T_Agg:
		case T_Group:
		case T_RecursiveUnion:
		case T_SetOp:
			return sj_find_in_expr(list_make2(plan->targetlist, plan->qual),
								   depends_on_order, NULL);
		case T_ModifyTable:
			return write_picks((ModifyTable *) plan);
		default:
			return IsA(plan, Limit) || IsA(plan, WindowAgg);
	}
}

/* May it return other rows when its input comes in another order? */
bool
sj_picks_among_rows(const PlannedStmt *stmt, Plan *plan)
{
	SjNodeMemo *memo = sj_node_memo(stmt, plan);

	if (memo->picks == SJ_UNASKED)
		memo->picks = picks_among_rows(plan) ? SJ_YES : SJ_NO;
	return memo->picks == SJ_YES;
}
