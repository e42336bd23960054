/*
 * statistics.c
 *		What ANALYZE has measured of a table and its columns.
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

#include "analyze/shapes.h"
#include "analyze/statistics.h"

/* Distinct values per row, as pg_statistic.stadistinct has them negated. */
#define NEARLY_UNIQUE 0.9

/* How many rows share a value of a column. */
typedef struct RowsPerValue
{
	double average;
	double most;
} RowsPerValue;

/* How many rows it had when it was last measured; zero if that is unknown. */
double
sj_table_rows(const RangeTblEntry *rte)
{
	Relation table;
	double rows;

	if (rte->rtekind != RTE_RELATION)
		return 0;

	table = table_open(rte->relid, NoLock);
	rows = Max(table->rd_rel->reltuples, 0);
	table_close(table, NoLock);
	return rows;
}

/* A column's row of pg_statistic, for the caller to release; or NULL. */
static HeapTuple
statistics_of(const RangeTblEntry *rte, AttrNumber column)
{
	if (rte->rtekind != RTE_RELATION)
		return NULL;
	return SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(rte->relid),
						   Int16GetDatum(column),
						   BoolGetDatum(rte->inh && has_subclass(rte->relid)));
}

/* Has nearly each row its own value, and has no value many rows? */
bool
sj_is_nearly_unique(const RangeTblEntry *rte, AttrNumber column)
{
	HeapTuple tuple = statistics_of(rte, column);
	AttStatsSlot common;
	bool result;

	if (!HeapTupleIsValid(tuple))
		return false;
	result =
		-((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct >= NEARLY_UNIQUE &&
		!get_attstatsslot(&common, tuple, STATISTIC_KIND_MCV, InvalidOid, 0);
	ReleaseSysCache(tuple);
	return result;
}

static RowsPerValue
rows_per_value(const SjQueryLevel *level, const Var *var)
{
	RangeTblEntry *rte = rt_fetch(var->varno, level->query->rtable);
	RowsPerValue result = {1, 1};
	AttStatsSlot common;
	HeapTuple tuple = statistics_of(rte, var->varattno);
	double distinct;
	double rows;

	if (!HeapTupleIsValid(tuple))
		return result;

	/* A negative number of distinct values is a share of the rows. */
	rows = Max(sj_table_rows(rte), 1);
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

/*
 * How many more pairs than expected the most common key of these tables' join
 * can make.  The planner expects each row to join an average number of others,
 * but the first page of customers may be those with thousands of orders.
 */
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
			!sj_compares_columns(expr) || sj_btree_equality(expr) == NULL)
			continue;

		one = rows_per_value(level, sj_plain_column(get_leftop(expr)));
		other = rows_per_value(level, sj_plain_column(get_rightop(expr)));
		extra = Max(extra, one.most * other.most - one.average * other.average);
	}
	return extra;
}
