/*
 * keyscan.h
 *		What the Keys node carries.
 *
 * A Keys node stands above a scan of a table.  It has taken over that scan's
 * target list and InitPlans, and its qual as custom_exprs.  It may always just
 * filter the scan's rows.  Each of its *routes* is another way to the rows that
 * pass: a list of *arms*, one of which finds each row.  An arm has a source of
 * keys, and *terms* that compare columns with each key.
 *
 * Every expression in a route is immutable and cannot fail.  What else is the
 * same for all rows, such as current_setting('app.id')::int, is one of the
 * node's *values*, and a parameter stands for it; see keyscan/exec/values.c.
 */
#ifndef SJ_NODES_KEYSCAN_H
#define SJ_NODES_KEYSCAN_H

#include "nodes/extensible.h"

#define SJ_KEYS_NAME "Keys"

typedef enum SjKeySourceKind
{
	SJ_KEYS_NONE,	   /* the terms have their own values */
	SJ_KEYS_CONDITION, /* a condition that holds for all rows or for none */
	SJ_KEYS_ARRAY,	   /* the elements of an array */
	SJ_KEYS_HASHED,	   /* the hash table that core builds for a SubPlan */
	SJ_KEYS_TABLE	   /* some rows of a table that a SubPlan reads */
} SjKeySourceKind;

typedef struct SjKeySource
{
	SjKeySourceKind kind;
	Expr *expr; /* the condition or array; or what the table's rows must meet */
	int plan_id; /* of the SubPlan */

	/* Of a table: */
	Index relid;
	List *columns; /* the fields of a key */
	List *terms;   /* by which the index, if any, finds the rows */
	Oid index;
} SjKeySource;

/* "column op value", or without an operator "column IS NULL". */
typedef struct SjKeyTerm
{
	AttrNumber column;
	Oid opno;
	Oid collation;
	int field;		  /* of the key, from 0; or else -1 */
	Expr *value;	  /* if it is no field; the same for all rows */
	int index_column; /* from 1; 0 if the arm's index does not test the term */
	List *partitions; /* that it may exclude, as in SjUseSpec */
} SjKeyTerm;

typedef struct SjKeyArm
{
	SjKeySource source;
	List *terms; /* SjKeyTerm, those of the index in the order of its columns */
	Oid index;	 /* if none, the arm serves only if no key fits the partition */
	bool seeks;	 /* the scan itself goes from key to key, by its one term */
} SjKeyArm;

/* One column of the order in which the scan returns its rows. */
typedef struct SjSortColumn
{
	AttrNumber column;
	Oid opno;
	Oid collation;
	bool nulls_first;
} SjSortColumn;

typedef struct SjKeysSpec
{
	List *routes; /* each a list of SjKeyArm */
	List *order;  /* SjSortColumn */
	List *values;
	int seek_column;   /* of the scan's index, if a route seeks */
	Oid seek_key_type; /* and the type of all its keys */
	bool forced;
	bool reads_all;	 /* nothing above will stop the scan before its last row */
	bool may_resume; /* keys may take over after it has returned a row */
	bool resumes_in_fetch; /* at least within one FETCH */
	bool hides_rows; /* the rows that keys find may not be counted aloud */
	int table_rows;
	int row_work; /* what a row costs the scan, in rows with a hashed SubPlan */
} SjKeysSpec;

/* The part of its executor state that a key filter on its scan reads. */
typedef struct SjKeysNode
{
	CustomScanState css;
	bool counts_rows; /* so the scan must not skip any yet */
} SjKeysNode;

extern const CustomScanMethods sj_keys_methods;

/* A scan's index conditions, in terms of the rows that it returns. */
static inline List *
sj_recheck_qual(const Plan *scan)
{
	if (IsA(scan, IndexScan))
		return ((const IndexScan *) scan)->indexqualorig;
	if (IsA(scan, IndexOnlyScan))
		return ((const IndexOnlyScan *) scan)->recheckqual;
	if (IsA(scan, BitmapHeapScan))
		return ((const BitmapHeapScan *) scan)->bitmapqualorig;
	return NIL;
}

/* The id of the first value's parameter; the others count down from it. */
#define SJ_FIRST_VALUE_ID (-1)

static inline bool
sj_is_value_param(const void *node)
{
	return IsA(node, Param) &&
		   ((const Param *) node)->paramkind == PARAM_EXTERN &&
		   ((const Param *) node)->paramid <= SJ_FIRST_VALUE_ID;
}

extern void *sj_with_value_params(void *expr, List *values);
extern List *sj_encode_keys(SjKeysSpec *spec);
extern SjKeysSpec sj_decode_keys(const CustomScan *plan);

#endif /* SJ_NODES_KEYSCAN_H */
