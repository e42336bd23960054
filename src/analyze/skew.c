/*
 * skew.c
 *		How far the most common key of a join exceeds the average one.
 *
 * The planner expects each row to join an average number of others.  The first
 * page of customers may be those with thousands of orders.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "analyze/columns.h"
#include "analyze/ordering.h"
#include "analyze/skew.h"

/* How many rows share a value of a column. */
typedef struct RowsPerValue
{
	double average;
	double most;
} RowsPerValue;

static double
table_rows(Oid relid)
{
	Relation table = table_open(relid, NoLock);
	double rows = table->rd_rel->reltuples;

	table_close(table, NoLock);
	return Max(rows, 1);
}

static RowsPerValue
rows_per_value(const SjQueryLevel *level, const Var *var)
{
	RangeTblEntry *rte = rt_fetch(var->varno, level->query->rtable);
	RowsPerValue result = {1, 1};
	AttStatsSlot common;
	HeapTuple tuple;
	double distinct;
	double rows;

	if (rte->rtekind != RTE_RELATION)
		return result;
	tuple = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(rte->relid),
							Int16GetDatum(var->varattno),
							BoolGetDatum(rte->inh && has_subclass(rte->relid)));
	if (!HeapTupleIsValid(tuple))
		return result;

	/* A negative number of distinct values is a share of the rows. */
	rows = table_rows(rte->relid);
	distinct = ((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct;
	result.average = rows / Max(distinct < 0 ? -distinct * rows : distinct, 1);
	result.most = result.average;

	if (get_attstatsslot(&common, tuple, STATISTIC_KIND_MCV, InvalidOid,
						 ATTSTATSSLOT_NUMBERS))
	{
		result.most = Max(common.numbers[0] * rows, result.average);
		free_attstatsslot(&common);
	}
	ReleaseSysCache(tuple);
	return result;
}

/* How many more pairs than expected one key of these tables' join can make. */
double
sj_extra_pairs(SjQueryLevel *level, const Bitmapset *kept,
			   const Bitmapset *tested)
{
	double extra = 0;
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		const SjCondition *condition = lfirst(lc);
		Node *expr = condition->expr;
		RowsPerValue one;
		RowsPerValue other;

		if (!bms_overlap(condition->tables, kept) ||
			!bms_overlap(condition->tables, tested) ||
			!sj_compares_columns(expr) ||
			!op_mergejoinable(((OpExpr *) expr)->opno,
							  exprType(get_leftop(expr))))
			continue;

		one = rows_per_value(level, sj_plain_column(get_leftop(expr)));
		other = rows_per_value(level, sj_plain_column(get_rightop(expr)));
		extra = Max(extra, one.most * other.most - one.average * other.average);
	}
	return extra;
}
