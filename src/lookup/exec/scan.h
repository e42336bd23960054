/*
 * scan.h
 *		Applying the qual and target list that a Lookup has taken from its scan.
 */
#ifndef SJ_LOOKUP_EXEC_SCAN_H
#define SJ_LOOKUP_EXEC_SCAN_H

#include "runtime/scan_tuple.h"

typedef struct SjLookupScan
{
	PlanState *node; /* the Lookup */
	SjScanReader reader;
	TupleTableSlot *slot; /* virtual; shares the values of the child's row */
	int qual_columns;	  /* how many leading columns the qual needs */
	int output_columns;	  /* and the target list */
} SjLookupScan;

extern void sj_lookup_scan_init(SjLookupScan *scan, PlanState *node,
								PlanState *child);

/*
 * A CustomScan's expressions are compiled for a virtual scan tuple.  Ours
 * borrows the row's arrays, so only the first ncolumns may be read from it.
 */
static inline void
sj_lookup_scan_set_row(SjLookupScan *scan, TupleTableSlot *row, int ncolumns)
{
	TupleTableSlot *slot = row;

	if (!TTS_IS_VIRTUAL(row))
	{
		slot = scan->slot;
		slot_getsomeattrs(row, ncolumns);
		slot->tts_values = row->tts_values;
		slot->tts_isnull = row->tts_isnull;
		slot->tts_tid = row->tts_tid;
		slot->tts_tableOid = row->tts_tableOid;
	}
	scan->node->ps_ExprContext->ecxt_scantuple = slot;
}

/* These two take a scan tuple, just read or kept from before. */
static inline bool
sj_lookup_scan_qual(SjLookupScan *scan, TupleTableSlot *row)
{
	sj_lookup_scan_set_row(scan, row, scan->qual_columns);
	return ExecQual(scan->node->qual, scan->node->ps_ExprContext);
}

static inline TupleTableSlot *
sj_lookup_scan_project(SjLookupScan *scan, TupleTableSlot *row)
{
	if (scan->node->ps_ProjInfo == NULL)
		return row;
	sj_lookup_scan_set_row(scan, row, scan->output_columns);
	return ExecProject(scan->node->ps_ProjInfo);
}

#endif /* SJ_LOOKUP_EXEC_SCAN_H */
