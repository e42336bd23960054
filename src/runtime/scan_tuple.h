/*
 * scan_tuple.h
 *		Reading a scan whose qual and target list our node has taken over.
 */
#ifndef SJ_RUNTIME_SCAN_TUPLE_H
#define SJ_RUNTIME_SCAN_TUPLE_H

#include "executor/executor.h"

/*
 * The next scan tuple, or NULL.  A scan that projects has a dummy target list
 * (see plantree/split_scan.c), and has just evaluated that on the tuple.
 */
static inline TupleTableSlot *
sj_read_scan_tuple(PlanState *scan)
{
	TupleTableSlot *row = ExecProcNode(scan);

	if (TupIsNull(row))
		return NULL;
	return scan->ps_ProjInfo == NULL ? row
									 : scan->ps_ExprContext->ecxt_scantuple;
}

#endif /* SJ_RUNTIME_SCAN_TUPLE_H */
