/*
 * subplan_gain.c
 *		Is a join evidently better than the subquery as stock runs it?
 *
 * Stock hashes an uncorrelated IN or NOT IN that fits in memory.  It builds the
 * table once for the statement, and takes linear time whatever the estimates.
 * A join can do better, but only one whose time is as certain may replace it.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "parser/parsetree.h"

#include "common/compat.h"
#include "plantree/walk.h"
#include "rewrite/build/subquery_join.h"
#include "rewrite/subplan_gain.h"

/*
 * A nested loop may replace the hashed SubPlan only over so few rows, whose
 * index probes take no longer than planning does.
 */
#define FEW_PROBES 100

/* A partition is scanned under its parent's name. */
static bool
is_same_table(const RangeTblEntry *scanned, const RangeTblEntry *table)
{
	return strcmp(scanned->eref->aliasname, table->eref->aliasname) == 0 &&
		   (table->rtekind != RTE_RELATION || scanned->relid == table->relid ||
			has_subclass(table->relid));
}

/* The nodes within a plan that read a table of the statement as written. */
List *
sj_scans_of(const PlannedStmt *stmt, Plan *plan, const RangeTblEntry *table)
{
	List *scans = NIL;
	List *children;
	Index relid;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (plan == NULL || table == NULL)
		return NIL;

	relid = sj_scanned_relid(plan);
	if (relid > 0 && is_same_table(rt_fetch(relid, stmt->rtable), table))
		return list_make1(plan);

	children = sj_plan_children(plan);
	foreach (lc, children)
		scans = list_concat(scans, sj_scans_of(stmt, lfirst(lc), table));
	return scans;
}

/* Of the subplans that read a table, the one with the most rows; or NULL. */
Plan *
sj_largest_subplan_of(const PlannedStmt *stmt, const RangeTblEntry *table)
{
	Plan *largest = NULL;
	ListCell *lc;

	foreach (lc, stmt->subplans)
	{
		Plan *plan = lfirst(lc);

		if (sj_scans_of(stmt, plan, table) != NIL &&
			(largest == NULL || plan->plan_rows > largest->plan_rows))
			largest = plan;
	}
	return largest;
}

/* An index condition is estimated from its column's own statistics. */
static bool
is_short_index_scan(const Plan *plan)
{
	return (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
			IsA(plan, BitmapHeapScan)) &&
		   plan->qual == NIL && plan->plan_rows <= FEW_PROBES;
}

/* The planner expects one row from most anti joins, and then loops over it. */
static bool
is_uncertain_loop(Plan *plan)
{
	return IsA(plan, NestLoop) && (((NestLoop *) plan)->nestParams == NIL ||
								   !is_short_index_scan(outerPlan(plan)));
}

/* Is it small enough for the planner to hash as the subquery of a NOT IN? */
static bool
fits_hashed_subplan(const Plan *plan)
{
	Size row = MAXALIGN(plan->plan_width) + MAXALIGN(SizeofHeapTupleHeader);

	return plan->plan_rows * (double) row <= (double) get_hash_memory_limit();
}

static bool
may_hash_subplan(const PlannedStmt *stmt)
{
	ListCell *lc;

	foreach (lc, stmt->subplans)
		if (lfirst(lc) != NULL && fits_hashed_subplan(lfirst(lc)))
			return true;
	return false;
}

/* A check_gain function; the match is an SjSubqueryJoin. */
SjVerdict
sj_check_gain_over_hashing(const SjMatch *match, PlannedStmt *written,
						   PlannedStmt *rewritten)
{
	const SjSubqueryJoin *join = (const SjSubqueryJoin *) match;
	Plan *subplan;

	if (join->correlated || match->new_joins == 0)
		return SJ_ACCEPT;

	subplan = sj_largest_subplan_of(written, match->table);
	if (subplan != NULL ? !fits_hashed_subplan(subplan)
						: !may_hash_subplan(written))
		return SJ_ACCEPT;

	if (join->rescanned ||
		(rewritten != NULL &&
		 sj_count_plan_nodes(rewritten, is_uncertain_loop) >
			 sj_count_plan_nodes(written, is_uncertain_loop)))
		return SJ_REFUSE_ALREADY_HASHED;
	return SJ_ACCEPT;
}
