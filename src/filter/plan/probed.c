/*
 * probed.c
 *		Finds the keys that a nested loop's index probes can match.
 *
 *		Nested Loop
 *		  -> Seq Scan on sales
 *		  -> Index Scan on days          Index Cond: id = sales.day
 *		                                 Filter: year = 2024
 *
 * No node sees those keys before the outer side is read.  But they are among
 * the ids of the days of 2024, which the executor can read by itself.  It may
 * leave out any condition, so it takes only those that are cheap and harmless.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "analyze/shapes.h"
#include "common/finder.h"
#include "common/work_units.h"
#include "filter/plan/probed.h"
#include "nodes/keyscan.h"
#include "nodes/lookup.h"
#include "plantree/access.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"

/* The keys must be expected to be at most this share of the table's. */
#define MAX_SELECTIVITY 0.5

/* An index is used for a condition that picks at most this share. */
#define MAX_INDEX_SELECTIVITY 0.05

/*
 * While most probes find nothing, reading the table may take a quarter of the
 * loop's time; or as much again, if the loop is expected to take far longer.
 */
#define PATIENCE 4

/* The loop's cost is too far below that of reading the table. */
#define HOPELESS 0.75

/* Below the nodes that only remember what a probe has found. */
static Scan *
probing_scan(Plan *plan)
{
	while (IsA(plan, Memoize) || sj_is_custom_plan(plan, &sj_lookup_methods))
		plan = outerPlan(plan);
	return IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
				   IsA(plan, BitmapHeapScan)
			   ? (Scan *) plan
			   : NULL;
}

static const Var *
outer_column(const NestLoop *loop, Node *operand)
{
	const Param *param = (Param *) sj_without_relabel(operand);
	ListCell *lc;

	foreach (lc, loop->nestParams)
		if (IsA(param, Param) && param->paramkind == PARAM_EXEC &&
			param->paramid == lfirst_node(NestLoopParam, lc)->paramno)
			return sj_plain_var(
				(Node *) lfirst_node(NestLoopParam, lc)->paramval);
	return NULL;
}

static bool
find_equality(const NestLoop *loop, const Scan *scan, SjProbe *probe)
{
	ListCell *lc;

	foreach (lc, sj_recheck_qual(&scan->plan))
	{
		OpExpr *op = lfirst(lc);

		for (int side = 0;
			 side < 2 && IsA(op, OpExpr) && list_length(op->args) == 2; side++)
		{
			Node *inner = list_nth(op->args, 1 - side);

			probe->outer = outer_column(loop, list_nth(op->args, side));
			probe->table.column = sj_scanned_column(scan, inner);
			probe->opno = side == 0 ? op->opno : get_commutator(op->opno);
			probe->collation = op->inputcollid;
			probe->inner_type = exprType(inner);
			if (probe->outer != NULL && probe->table.column != 0 &&
				OidIsValid(probe->opno) && op_strict(probe->opno) &&
				op_hashjoinable(probe->opno, probe->inner_type))
				return true;
		}
	}
	return false;
}

static bool
varies(Node *node, SjFinder *finder)
{
	return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
		   IsA(node, PlaceHolderVar) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN);
}

static bool
is_cheap_and_harmless(const PlannedStmt *stmt, Node *clause)
{
	return !sj_find_in_expr(clause, varies, NULL) &&
		   !contain_mutable_functions(clause) &&
		   !sj_expr_can_fail(stmt, clause) && !sj_may_take_long(clause);
}

/* Returns false unless the clause is an equality on an index's first column. */
static bool
choose_index(const RelOptInfo *rel, const OpExpr *op, SjProbedTable *table)
{
	const Var *column;
	ListCell *lc;

	if (!IsA(op, OpExpr) || list_length(op->args) != 2 ||
		(column = sj_plain_var(linitial(op->args))) == NULL ||
		contain_var_clause(lsecond(op->args)))
		return false;

	foreach (lc, rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(lc);

		if (index->relam != BTREE_AM_OID || index->indpred != NIL ||
			index->hypothetical || index->indexkeys[0] != column->varattno ||
			index->opfamily[0] >= FirstNormalObjectId ||
			index->indexcollations[0] != op->inputcollid ||
			get_op_opfamily_strategy(op->opno, index->opfamily[0]) !=
				BTEqualStrategyNumber)
			continue;
		table->index = index->indexoid;
		table->opno = op->opno;
		table->value = lsecond(op->args);
		return true;
	}
	return false;
}

/* Returns the share of the table's rows that are to be read. */
static double
choose_conditions(const PlannedStmt *stmt, const RelOptInfo *rel,
				  SjProbedTable *table, double *selectivity)
{
	double read = MAX_INDEX_SELECTIVITY;
	ListCell *lc;

	foreach (lc, rel->baserestrictinfo)
	{
		const RestrictInfo *info = lfirst(lc);
		double share = info->norm_selec >= 0 ? Min(info->norm_selec, 1) : 1;
		Node *clause = copyObjectImpl(info->clause);

		CHECK_FOR_INTERRUPTS();
		if (!is_cheap_and_harmless(stmt, clause))
			continue;
		fix_opfuncids(clause);
		table->qual = lappend(table->qual, clause);
		*selectivity *= share;
		if (share < read && choose_index(rel, (OpExpr *) clause, table))
			read = share;
	}
	return OidIsValid(table->index) ? read : 1;
}

bool
sj_find_probe(const PlannedStmt *stmt, const SjVisit *loop, bool forced,
			  SjProbe *probe)
{
	Scan *scan = probing_scan(innerPlan(loop->plan));
	const SjScanNote *note =
		scan != NULL ? sj_scan_note(stmt, scan->scanrelid) : NULL;
	double selectivity = 1;
	double share;
	Cost reading;

	*probe = (SjProbe){0};
	if (note == NULL || note->rel->baserestrictinfo == NIL ||
		sj_scan_sees_hidden_rows(stmt, scan->scanrelid) ||
		!find_equality((NestLoop *) loop->plan, scan, probe))
		return false;

	share = choose_conditions(stmt, note->rel, &probe->table, &selectivity);
	reading = Min(note->rel->pages, share * note->rel->tuples) *
				  cpu_tuple_cost * SJ_TABLE_PAGE +
			  share * note->rel->tuples * cpu_tuple_cost;
	probe->table.relid = scan->scanrelid;
	probe->table.patience =
		forced													 ? 0
		: !loop->limited && loop->plan->total_cost > 2 * reading ? 1
																 : PATIENCE;
	return probe->table.qual != NIL &&
		   (forced || (selectivity <= MAX_SELECTIVITY &&
					   loop->plan->total_cost > HOPELESS * reading));
}
