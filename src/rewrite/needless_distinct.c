/*
 * needless_distinct.c
 *		Drops a DISTINCT or GROUP BY that has no duplicates to remove.
 *
 *		SELECT DISTINCT l.id, l.body FROM l WHERE EXISTS (...)
 *
 * is the same without DISTINCT if id is a unique key of l and never NULL.  That
 * spares sorting or hashing wide rows, and lets a LIMIT stop early.  The same
 * goes for a GROUP BY without aggregates, and for count(DISTINCT l.id).
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "analyze/duplicates.h"
#include "analyze/effects.h"
#include "analyze/row_marks.h"
#include "analyze/shapes.h"
#include "analyze/tables.h"
#include "analyze/unique_keys.h"
#include "common/compat.h"
#include "plantree/walk.h"
#include "rewrite/build/from_list.h"
#include "rewrite/needless_distinct.h"
#include "rewrite/rewrites.h"

/* To fetch and hash so many bytes takes as long as to call an operator. */
#define BYTES_PER_OPERATOR 16

typedef struct NeedlessMatch
{
	SjMatch match;
	SjNeedless needless;
} NeedlessMatch;

/*
 * Would each group of these SortGroupClauses be one row?  Without them the
 * planner may pull the level up, which must add no row mark.
 */
static bool
can_do_without(SjQueryLevel *level, const Bitmapset *tables, List *clauses)
{
	return !level->query->hasTargetSRFs && !sj_pull_up_adds_row_marks(level) &&
		   bms_equal(tables,
					 sj_tables_identified_by(level, tables, clauses,
											 level->query->targetList, true));
}

/*
 * Would each group be one row, with only these tables?  The caller sees to
 * aggregates and HAVING.
 */
bool
sj_grouping_is_needless(SjQueryLevel *level, const Bitmapset *tables)
{
	return level->query->groupClause != NIL &&
		   can_do_without(level, tables, level->query->groupClause);
}

static List *
find_needless_counts(SjQueryLevel *level, const Bitmapset *tables)
{
	List *counts = NIL;
	ListCell *lc;

	foreach (lc, sj_aggregates_of(level->query))
	{
		Aggref *call = lfirst(lc);

		if (call->aggfnoid == F_COUNT_ANY && call->aggdistinct != NIL &&
			call->aggorder == NIL && call->agglevelsup == 0 &&
			bms_equal(tables,
					  sj_tables_identified_by(level, tables, call->aggdistinct,
											  call->args, false)))
			counts = lappend(counts, call);
	}
	return counts;
}

static double
toasted_bytes_per_row(Oid relid)
{
	Relation table = table_open(relid, NoLock);
	Oid toast_id = table->rd_rel->reltoastrelid;
	double rows = table->rd_rel->reltuples;
	double bytes;

	table_close(table, NoLock);
	if (!OidIsValid(toast_id) || rows <= 0)
		return 0;

	table = table_open(toast_id, AccessShareLock);
	bytes = (double) table->rd_rel->relpages * BLCKSZ;
	table_close(table, AccessShareLock);
	return bytes / rows;
}

/*
 * The bytes per row that the outputs may have in TOAST tables.  No statistic
 * tells which column those belong to, so any varlena may.
 */
static double
toasted_bytes(const Query *query)
{
	Bitmapset *seen = NULL;
	double bytes = 0;
	ListCell *lc;

	foreach (lc, query->targetList)
	{
		const Var *var =
			sj_plain_column((Node *) lfirst_node(TargetEntry, lc)->expr);
		const RangeTblEntry *rte =
			var ? rt_fetch(var->varno, query->rtable) : NULL;

		if (rte == NULL || rte->rtekind != RTE_RELATION ||
			bms_is_member((int) var->varno, seen) ||
			get_typlen(var->vartype) != -1)
			continue;
		seen = bms_add_member(seen, (int) var->varno);
		bytes += toasted_bytes_per_row(rte->relid);
	}
	return bytes;
}

/* What could go, with only these tables in FROM?  Returns false if nothing. */
bool
sj_find_needless(SjQueryLevel *level, const Bitmapset *tables,
				 SjNeedless *needless)
{
	Query *query = level->query;

	*needless = (SjNeedless){0};
	if (query->hasAggs)
		needless->counts = find_needless_counts(level, tables);
	else if (query->havingQual != NULL)
		return false;
	else if (query->groupClause != NIL)
		needless->grouping = sj_grouping_is_needless(level, tables);
	else if (query->distinctClause != NIL && !query->hasDistinctOn)
		needless->distinct =
			can_do_without(level, tables, query->distinctClause);
	if (needless->distinct)
		needless->toasted = toasted_bytes(query);
	return needless->distinct || needless->grouping || needless->counts != NIL;
}

/* The bytes that the busiest node which removes duplicates has to compare. */
static double
bytes_compared(Plan *plan, double toasted)
{
	List *children = sj_plan_children(plan);
	double bytes = 0;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(plan, Unique) || (IsA(plan, Agg) && ((Agg *) plan)->numCols > 0))
		return outerPlan(plan)->plan_rows *
			   (outerPlan(plan)->plan_width + toasted);

	/* Below a LIMIT, only some of the rows are. */
	foreach (lc, IsA(plan, Limit) ? NIL : children)
	{
		double below =
			lfirst(lc) != NULL ? bytes_compared(lfirst(lc), toasted) : 0;

		bytes = Max(bytes, below);
	}
	return bytes;
}

/* The planner charges one operator for a column of DISTINCT, however long. */
Cost
sj_cost_of_wide_keys(const SjNeedless *needless, PlannedStmt *written)
{
	if (!needless->distinct)
		return 0;
	return bytes_compared(written->planTree, needless->toasted) /
		   BYTES_PER_OPERATOR * cpu_operator_cost;
}

static bool
is_referenced(const Query *query, Index reference)
{
	List *clauses = list_concat_copy(query->sortClause, query->distinctClause);
	ListCell *lc;

	foreach (lc, query->windowClause)
	{
		const WindowClause *window = lfirst(lc);

		clauses = list_concat(clauses, window->partitionClause);
		clauses = list_concat(clauses, window->orderClause);
	}
	return get_sortgroupref_clause_noerr(reference, clauses) != NULL;
}

/* The planner computes even an unused output if it has a ressortgroupref. */
static void
forget_references(Query *query)
{
	ListCell *lc;

	foreach (lc, query->targetList)
	{
		TargetEntry *output = lfirst(lc);

		if (!is_referenced(query, output->ressortgroupref))
			output->ressortgroupref = 0;
	}
}

static void
drop_grouping(Query *query)
{
	ListCell *lc;

	query->targetList = (List *) sj_ungrouped(query, query->targetList);
	query->groupClause = NIL;
	query->groupDistinct = false;
	sj_forget_group_entry(query);
	foreach (lc, query->rtable)
		if (sj_group_exprs(lfirst(lc)) != NIL)
			sj_drop_entry(query, foreach_current_index(lc) + 1);
}

/* This may leave a vacant range table entry. */
void
sj_drop_needless(Query *query, const SjNeedless *needless)
{
	ListCell *lc;

	foreach (lc, needless->counts)
	{
		Aggref *call = lfirst(lc);

		call->aggdistinct = NIL;
		linitial_node(TargetEntry, call->args)->ressortgroupref = 0;
	}

	if (needless->grouping)
		drop_grouping(query);
	if (needless->distinct)
		query->distinctClause = NIL;
	if (needless->grouping || needless->distinct)
		forget_references(query);
}

/* Only in a level with a sublink, be that the user's or a rewrite's. */
static List *
find_needless_distinct(SjQueryLevel *level)
{
	Query *query = level->query;
	NeedlessMatch *found;

	if (level->sublinks == NIL || query->distinctClause == NIL ||
		level->sublink != NULL)
		return NIL;

	found = palloc0(sizeof(NeedlessMatch));
	found->match.level = level;
	found->match.table = sj_level_table(level);
	if (!sj_find_needless(level, sj_jointree_tables((Node *) query->jointree),
						  &found->needless) ||
		sj_level_has_effects(level))
		return NIL;
	return list_make1(found);
}

static void
apply_needless_distinct(SjMatch *match, SjNeeds *needs)
{
	sj_drop_needless(match->level->query, &((NeedlessMatch *) match)->needless);
}

static Cost
unseen_cost(const SjMatch *match, PlannedStmt *written)
{
	return sj_cost_of_wide_keys(&((const NeedlessMatch *) match)->needless,
								written);
}

const SjRewrite sj_needless_distinct_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "DISTINCT with a unique key",
	.result = "plain SELECT",
	.handles = SJ_RECURSION,
	.find = find_needless_distinct,
	.apply = apply_needless_distinct,
	.unseen_cost = unseen_cost,
	.unseen_cost_is_a_risk = true,
};
