/*
 * access.h
 *		How else a scan's rows could be reached: by partition, or by index.
 */
#ifndef SJ_PLANTREE_ACCESS_H
#define SJ_PLANTREE_ACCESS_H

#include "plantree/scan_notes.h"

/* The column by which an index scan's rows ascend or descend. */
typedef struct SjSeekColumn
{
	IndexOptInfo *index; /* NULL if the scan cannot seek */
	int position;		 /* from 1 */
	bool descending;
} SjSeekColumn;

extern AttrNumber sj_scanned_column(const Scan *scan, const void *expr);
extern List *sj_partitioned_by(const SjScanNote *note, AttrNumber column,
							   Oid opno, Oid collation);
extern IndexOptInfo *sj_scanned_index(const Plan *scan, const RelOptInfo *rel,
									  bool *backward);
extern bool sj_index_has_all_rows(const IndexOptInfo *index);
extern SjSeekColumn sj_seek_column(const Plan *scan, const RelOptInfo *rel);
extern bool sj_can_seek_to(SjSeekColumn column, Oid key_type);

#endif /* SJ_PLANTREE_ACCESS_H */
