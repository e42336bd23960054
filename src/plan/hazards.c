/*
 * hazards.c
 *		Finding what makes it unsafe to skip rows or to read them out of turn.
 *
 * The node reads fewer rows than stock and compares them in another order.
 * That changes how often a volatile function runs, and which rows a subquery
 * locks.  A key filter also sees rows before the quals that would hide them.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "plan/hazards.h"
#include "plan/join_notes.h"

typedef struct SjHazards
{
	PlannerInfo *root;
	bool effects;
	bool barrier;
	bool reads_cte;
} SjHazards;

static bool
is_volatile(Oid function, void *unused)
{
	return func_volatile(function) == PROVOLATILE_VOLATILE;
}

/* The planner may inline it, and it may read anything. */
static bool
is_sql_function(Node *call)
{
	HeapTuple tuple;
	bool result;

	if (!IsA(call, FuncExpr))
		return false;

	tuple =
		SearchSysCache1(PROCOID, ObjectIdGetDatum(((FuncExpr *) call)->funcid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u",
			 ((FuncExpr *) call)->funcid);
	result = ((Form_pg_proc) GETSTRUCT(tuple))->prolang == SQLlanguageId;
	ReleaseSysCache(tuple);
	return result;
}

/* Stops at the first side effect, which rules the join out anyway. */
static bool
inspect(Node *node, void *context)
{
	SjHazards *found = context;

	if (node == NULL)
		return false;
	check_stack_depth();

	if (IsA(node, RangeTblEntry))
	{
		RangeTblEntry *entry = (RangeTblEntry *) node;

		found->barrier |=
			entry->security_barrier || entry->securityQuals != NIL;
		found->reads_cte |= entry->rtekind == RTE_CTE;
		return false;
	}
	if (IsA(node, RestrictInfo))
		return inspect((Node *) ((RestrictInfo *) node)->clause, context);
	if (IsA(node, Query))
		return (found->effects |= ((Query *) node)->rowMarks != NIL) ||
			   query_tree_walker((Query *) node, inspect, context,
								 QTW_EXAMINE_RTES_BEFORE);

	if (IsA(node, RangeTblFunction))
		found->barrier |=
			is_sql_function(((RangeTblFunction *) node)->funcexpr);
	else if (IsA(node, SubPlan))
	{
		PlannerInfo *subroot = list_nth(found->root->glob->subroots,
										((SubPlan *) node)->plan_id - 1);

		if (inspect((Node *) subroot->parse, context))
			return true;
	}
	else if (IsA(node, NextValueExpr) ||
			 check_functions_in_node(node, is_volatile, NULL))
		return found->effects = true;
	return expression_tree_walker(node, inspect, context);
}

/*
 * A CTE that only reads runs as far as it is read.  Rather than follow the
 * references from one to the next, look at all that are in scope.
 */
static void
inspect_ctes(SjHazards *found)
{
	SjHazards in_ctes = {.root = found->root};
	ListCell *lc;

	for (PlannerInfo *root = found->root; found->reads_cte && root != NULL;
		 root = root->parent_root)
	{
		foreach (lc, root->parse->cteList)
		{
			Query *query =
				castNode(Query, lfirst_node(CommonTableExpr, lc)->ctequery);

			if (query->commandType == CMD_SELECT)
				found->effects |= inspect((Node *) query, &in_ctes);
		}
	}
}

static void
inspect_relation(SjJoinNotes *notes, int relid)
{
	PlannerInfo *root = notes->root;
	RelOptInfo *rel = root->simple_rel_array[relid];
	SjHazards found = {.root = root};
	MemoryContext old;

	/* An outer join has a number, but no relation. */
	if (rel != NULL)
	{
		range_table_entry_walker(root->simple_rte_array[relid], inspect, &found,
								 QTW_EXAMINE_RTES_BEFORE);
		inspect((Node *) rel->baserestrictinfo, &found);
		inspect((Node *) rel->joininfo, &found);
		inspect((Node *) rel->reltarget->exprs, &found);
		inspect_ctes(&found);
	}

	old = MemoryContextSwitchTo(root->planner_cxt);
	notes->inspected = bms_add_member(notes->inspected, relid);
	if (found.effects)
		notes->volatile_rels = bms_add_member(notes->volatile_rels, relid);
	if (found.barrier)
		notes->barrier_rels = bms_add_member(notes->barrier_rels, relid);
	MemoryContextSwitchTo(old);
}

static const SjJoinNotes *
inspect_relations(PlannerInfo *root, Relids relids)
{
	SjJoinNotes *notes = sj_join_notes(root);

	if (bms_is_subset(relids, notes->inspected))
		return notes;
	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
	{
		if (!bms_is_member(relid, notes->inspected))
			inspect_relation(notes, relid);
	}
	return notes;
}

/* In either side, or in a clause that joins them to anything. */
bool
sj_has_side_effects(const SjCandidate *join)
{
	Relids relids = sj_parent_relids(join->joinrel);

	return bms_overlap(relids,
					   inspect_relations(join->root, relids)->volatile_rels);
}

/* Does row security or a security-barrier view hide some of a side's rows? */
bool
sj_has_barrier(const SjCandidate *join, SjSideId side)
{
	Relids relids = sj_parent_relids(join->rels[side]);

	return bms_overlap(relids,
					   inspect_relations(join->root, relids)->barrier_rels);
}
