/*
 * key_meter.c
 *		Stops a query for keys once it has spent its credit.
 *
 * The executor has no way to stop a query but an error.  Where none can be
 * caught, each input seems to end instead.  The query then goes on for a moment
 * with wrong rows, and a policy's NOT EXISTS may let a hidden one through.  So
 * that way is only for a query in which no function can fail or tell.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"

#include "compat.h"
#include "exec/key_meter.h"

/* In rows of a Seq Scan; see key_source.h. */
#define INDEXED_ROW_WORK 4

/* That of the query that is running. */
static SjMeter *current = NULL;

static bool
can_pay(double work)
{
	current->credit -= work;
	if (current->credit < 0 && current->stops_by_error)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("a query for keys has spent its budget")));
	return current->credit >= 0;
}

static TupleTableSlot *
exec_metered(PlanState *node)
{
	return can_pay(IsA(node, MaterialState) ? 1 : INDEXED_ROW_WORK)
			   ? node->ExecProcNodeReal(node)
			   : NULL;
}

/* A scan comes back only with a row, so at the end any row will do. */
static Datum
filter_metered(ExprState *meter, ExprContext *context, bool *isnull)
{
	Datum passes = ExecEvalExpr(meter->evalfunc_private, context, isnull);

	return BoolGetDatum(DatumGetBool(passes) || !can_pay(INDEXED_ROW_WORK));
}

static void
meter_filter(PlanState *scan)
{
	ExprState *meter = makeNode(ExprState);

	meter->flags = EEO_FLAG_IS_QUAL;
	meter->evalfunc = filter_metered;
	meter->evalfunc_private = scan->qual;
	scan->qual = meter;
}

static bool
install_meters(PlanState *node, void *advance)
{
	if (IsA(node, SeqScanState) || IsA(node, BitmapIndexScanState) ||
		IsA(node, FunctionScanState))
		*(double *) advance +=
			node->plan->total_cost / (2 * DEFAULT_CPU_TUPLE_COST);

	if ((sj_scanned_relid(node->plan) != 0 && !IsA(node, SeqScanState) &&
		 !IsA(node, BitmapIndexScanState)) ||
		IsA(node, MaterialState) || IsA(node, NestLoopState))
	{
		node->ExecProcNode = exec_metered;
		if (node->qual != NULL)
			meter_filter(node);
	}
	return planstate_tree_walker(node, install_meters, advance);
}

/*
 * A Seq Scan, a bitmap or a function does much of its work at once.  Returns
 * what those should be charged in advance, by their cost.
 */
double
sj_install_meters(QueryDesc *query)
{
	MemoryContext old = MemoryContextSwitchTo(query->estate->es_query_cxt);
	double advance = 0;

	install_meters(query->planstate, &advance);
	MemoryContextSwitchTo(old);
	return advance;
}

void
sj_run_metered(QueryDesc *query, SjMeter *meter)
{
	SjMeter *outer = current;

	current = meter;
	PG_TRY();
	{
		sj_run_to_end(query);
	}
	PG_FINALLY();
	{
		current = outer;
	}
	PG_END_TRY();
}
