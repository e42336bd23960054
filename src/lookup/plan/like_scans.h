/*
 * like_scans.h
 *		A scan of a table, or like scans of its partitions, as one set of quals.
 */
#ifndef SJ_LOOKUP_PLAN_LIKE_SCANS_H
#define SJ_LOOKUP_PLAN_LIKE_SCANS_H

#include "lookup/plan/site.h"

/* All Vars are columns of the first table. */
typedef struct SjLikeScans
{
	SjTableSet set; /* without its columns and output */
	List *scans;
	List *searched; /* the first scan's index conditions and index predicate */
	List *filter;	/* its qual */
	List *tlist;

	/* Each scan finds just the rows that pass "searched", with that filter. */
	bool are_uniform;
} SjLikeScans;

/* The first of some rows in an order. */
typedef struct SjPick
{
	Oid order; /* an operator; zero if there is none */
	AttrNumber column;
	Oid collation;
} SjPick;

static inline bool
sj_is_index_scan(const Plan *scan)
{
	return IsA(scan, IndexScan) || IsA(scan, IndexOnlyScan) ||
		   IsA(scan, BitmapHeapScan);
}

extern bool sj_list_scans(const PlannedStmt *stmt, Plan *top,
						  SjLikeScans *like);
extern bool sj_scans_are_alike(const PlannedStmt *stmt, SjLikeScans *like);
extern bool sj_read_from_tables(const PlannedStmt *stmt, SjLikeScans *like,
								List *quals, List *output);
extern SjRowOrder sj_order_against_heap(const PlannedStmt *stmt, Plan *top,
										const SjLikeScans *like);
extern SjPick sj_order_of_scans(const PlannedStmt *stmt, Plan *top);

#endif /* SJ_LOOKUP_PLAN_LIKE_SCANS_H */
