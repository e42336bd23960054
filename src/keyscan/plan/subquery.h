/*
 * subquery.h
 *		Finds a table in a subquery whose rows have all the keys that can match.
 */
#ifndef SJ_KEYSCAN_PLAN_SUBQUERY_H
#define SJ_KEYSCAN_PLAN_SUBQUERY_H

#include "plantree/scan_notes.h"

/* "outer op inner", of an expression of the calling scan and a table column. */
typedef struct SjKeyLink
{
	Node *outer;
	Oid opno;
	Oid collation;
	AttrNumber inner;
} SjKeyLink;

/* The test is true only if some row of the table meets all of these. */
typedef struct SjKeyTable
{
	Scan *scan;
	const SjScanNote *note;
	List *links;	  /* SjKeyLink */
	List *conditions; /* on the table alone; harmless on any row */
	List *policy;	  /* those of them that hide rows */
} SjKeyTable;

extern SubPlan *sj_tested_subplan(Node *test);
extern List *sj_find_key_tables(PlannedStmt *stmt, Node *test, SubPlan *subplan,
								List *values);

#endif /* SJ_KEYSCAN_PLAN_SUBQUERY_H */
