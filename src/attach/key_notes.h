/*
 * key_notes.h
 *		Keeps the subqueries that could supply keys, as they were written.
 */
#ifndef SJ_ATTACH_KEY_NOTES_H
#define SJ_ATTACH_KEY_NOTES_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

/* A column of a query level, and the column of a table that it stands for. */
typedef struct SjColumnOrigin
{
	int varno;
	AttrNumber varattno;
	int table; /* see sj_key_table_mark() */
	Oid relid;
	AttrNumber column;
	bool always_there; /* no outer join fills it with NULLs */
} SjColumnOrigin;

typedef struct SjKeyNote
{
	Node *condition;  /* a copy; it has the subquery at or near its top */
	SubLink *sublink; /* within it */
	List *origins;	  /* of the outer columns in it */
	bool required;	  /* a row that fails it has no part in the result */
	int param;		  /* that keeps its keys at run time; -1 until needed */
} SjKeyNote;

/* Of the foreign rows of a table, only those with one of some keys matter. */
typedef struct SjShardNote
{
	SjColumnOrigin origin;
	Oid opno; /* takes the foreign column first */
	Oid collation;
	Query *keys;
	int param;
} SjShardNote;

extern void sj_note_key_conditions(Query *statement);

extern int sj_key_table_mark(const RangeTblEntry *rte);
extern SjKeyNote *sj_key_note_of(PlannerInfo *root, const SubPlan *subplan);
extern List *sj_required_key_notes(int table);
extern SjShardNote *sj_shard_note(int table);
extern AttrNumber sj_column_in(const SjColumnOrigin *origin, Oid relid);

#endif /* SJ_ATTACH_KEY_NOTES_H */
