/*
 * scan_tuple.h
 *		Reading a scan whose qual and target list our node has taken over.
 */
#ifndef SJ_RUNTIME_SCAN_TUPLE_H
#define SJ_RUNTIME_SCAN_TUPLE_H

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"

typedef struct SjScanReader
{
	ScanState *scan;
	ExecProcNodeMtd plain_seq_scan; /* core's function, or NULL */
} SjScanReader;

/* Call when the scan has just been started, before any key filter is on it. */
static inline SjScanReader
sj_scan_reader(PlanState *scan)
{
	bool is_plain = IsA(scan, SeqScanState) && scan->instrument == NULL &&
					scan->state->es_epq_active == NULL;

	return (SjScanReader){(ScanState *) scan,
						  is_plain ? scan->ExecProcNodeReal : NULL};
}

/*
 * The next scan tuple, or NULL.
 *
 * Going through a Seq Scan for each row that our qual then rejects would take a
 * tenth longer than stock's one node.  So once the scan has opened its table,
 * and has nothing to do but fetch from it, we fetch from it ourselves.
 *
 * A scan that projects has a dummy target list (see plantree/split_scan.c), and
 * has just evaluated that on the tuple.
 */
static inline TupleTableSlot *
sj_read_scan_tuple(const SjScanReader *reader)
{
	ScanState *scan = reader->scan;
	TupleTableSlot *row = scan->ss_ScanTupleSlot;

	if (scan->ps.ExecProcNodeReal == reader->plain_seq_scan &&
		scan->ss_currentScanDesc != NULL && scan->ps.chgParam == NULL)
	{
		CHECK_FOR_INTERRUPTS();
		return table_scan_getnextslot(scan->ss_currentScanDesc,
									  scan->ps.state->es_direction, row)
				   ? row
				   : NULL;
	}

	row = ExecProcNode(&scan->ps);
	if (TupIsNull(row))
		return NULL;
	return scan->ps.ps_ProjInfo == NULL
			   ? row
			   : scan->ps.ps_ExprContext->ecxt_scantuple;
}

#endif /* SJ_RUNTIME_SCAN_TUPLE_H */
