/*
 * scan_notes.h
 *		What the finished plan no longer says about its scans.
 */
#ifndef SJ_PLANTREE_SCAN_NOTES_H
#define SJ_PLANTREE_SCAN_NOTES_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

/* A table above a partition, and the column that leads its partition key. */
typedef struct SjPartitionLevel
{
	const RelOptInfo *parent;
	Oid parent_oid;
	Oid child_oid;	   /* the partition, or an ancestor */
	AttrNumber column; /* of the partition */
} SjPartitionLevel;

/* The planner's view of what a scan node reads. */
typedef struct SjScanNote
{
	PlannerInfo *root;
	RelOptInfo *rel;
	List *levels; /* SjPartitionLevel, from the top down */
} SjScanNote;

extern void sj_note_relation(PlannerInfo *root, RelOptInfo *rel,
							 const RangeTblEntry *entry);
extern const SjScanNote *sj_scan_note(const PlannedStmt *stmt, Index scanrelid);
extern bool sj_any_barrier_planned(void);
extern const PlannerInfo *sj_outermost_barrier(const PlannerInfo *root);
extern PlannerInfo *sj_note_root(const SjScanNote *note);

#endif /* SJ_PLANTREE_SCAN_NOTES_H */
