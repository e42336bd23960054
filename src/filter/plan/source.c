/*
 * source.c
 *		Finding where the keys of a join's outer side are all known early.
 *
 * A merge join reads an outer row before it starts its inner side, and so do
 * most hash joins.  If the key has come through a sort, a hashed aggregate or a
 * hash table by then, that node has seen every value that the key will have.
 * Those can filter the inner side, and no row has to be read ahead for it.
 *
 * The node may see values that never reach the join, which does no harm.  So
 * the search passes whatever only drops rows, repeats them or adds NULLs.
 * Inside a security barrier it does harm: the user's own functions on the inner
 * side could tell which rows the filter lets through.
 */
#include "postgres.h"

#include "filter/plan/source.h"
#include "nodes/filter.h"
#include "plantree/hidden_rows.h"
#include "plantree/node_traits.h"

/* A nested loop's inner side runs again, perhaps with other values. */
static Plan *
join_input(const SjRouteRequest *request, Join *join, Var **column)
{
	bool outer = (*column)->varno == OUTER_VAR;
	Var *other;

	if (IsA(join, NestLoop) && !outer)
		return NULL;
	if (!outer)
		return innerPlan(join);

	/* The scan on the outer side streams, but each key is in the table too. */
	if (IsA(join, HashJoin) &&
		(join->jointype == JOIN_INNER || join->jointype == JOIN_SEMI) &&
		(other = sj_equal_column(request, ((HashJoin *) join)->hashclauses,
								 *column)) != NULL &&
		other->vartype == (*column)->vartype)
	{
		*column = other;
		return innerPlan(join);
	}
	return outerPlan(join);
}

/* The input that a column of the node's expressions comes from, or NULL. */
static Plan *
input_of(const SjRouteRequest *request, Plan *plan, Var **column)
{
	switch (nodeTag(plan))
	{
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			return join_input(request, (Join *) plan, column);
		case T_CustomScan:
			return sj_is_custom_plan(plan, &sj_collector_methods)
					   ? outerPlan(plan)
					   : NULL;
		case T_SubqueryScan:
			return ((SubqueryScan *) plan)->subplan;
		case T_Agg:
		case T_Group:
		case T_IncrementalSort:
		case T_Material:
		case T_Result:
		case T_Unique:
		case T_WindowAgg:
			return outerPlan(plan);
		default:
			return NULL;
	}
}

static bool
can_hold_collector(const Plan *plan)
{
	return (IsA(plan, Agg) || IsA(plan, Hash) || IsA(plan, Sort)) &&
		   (sj_input_traits(plan, outerPlan(plan), true) & SJ_INPUT_ALL_FIRST);
}

/* The key is a column of the join's outer side, which runs once. */
SjCollectorPlace
sj_find_source(const SjRouteRequest *request, Plan *outer, Var *key)
{
	Var *column = key;

	for (Plan *plan = outer; plan != NULL && !plan->parallel_aware;
		 plan = input_of(request, plan, &column))
	{
		column =
			sj_plain_var((Node *) list_nth_node(TargetEntry, plan->targetlist,
												column->varattno - 1)
							 ->expr);
		if (column == NULL || sj_may_hide_input_rows(request->stmt, plan))
			break;
		if (can_hold_collector(plan))
			return (SjCollectorPlace){plan, column};
	}
	return (SjCollectorPlace){0};
}
