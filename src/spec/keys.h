/*
 * keys.h
 *		What the Keys and Shard Keys nodes carry.
 *
 * A Keys node stands above a scan of a table, and returns that scan's columns.
 * It may always just run the scan.  Each of its *routes* is another way to the
 * rows that matter: every such row is found by one of the route's *arms*.  An
 * arm has a source of keys, and *terms* that compare columns with each key.
 */
#ifndef SJ_SPEC_KEYS_H
#define SJ_SPEC_KEYS_H

#include "nodes/extensible.h"

#define SJ_KEYS_NAME "Keys"
#define SJ_SHARD_KEYS_NAME "Shard Keys"

typedef enum SjKeySourceKind
{
	SJ_KEYS_NONE,	/* the terms have their own values */
	SJ_KEYS_GATE,	/* a condition that holds for all rows or for none */
	SJ_KEYS_ARRAY,	/* the elements of an array */
	SJ_KEYS_HASHED, /* the hash table that core builds for a SubPlan */
	SJ_KEYS_QUERY	/* a Query, which is planned when it is first needed */
} SjKeySourceKind;

typedef struct SjKeySource
{
	SjKeySourceKind kind;
	Node *node;	   /* the condition, array or Query */
	int id;		   /* the SubPlan's, or the parameter that keeps the keys */
	bool may_fail; /* the Query could raise an error that stock does not */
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
} SjKeyTerm;

typedef struct SjKeyArm
{
	SjKeySource source;
	List *terms; /* SjKeyTerm, those of the index in the order of its columns */
	Oid index;	 /* if none, the arm serves only if no key fits the partition */
} SjKeyArm;

typedef struct SjKeyRoute
{
	List *arms;
	int proved; /* which condition of the scan all found rows pass, or -1 */

	/* To reject a row, the scan has to compute the values of all the arms. */
	bool is_whole_filter;
} SjKeyRoute;

/* One column of the order in which the scan returns its rows. */
typedef enum SjKeyOrderField
{
	SJ_ORDER_COLUMN,
	SJ_ORDER_OPERATOR,
	SJ_ORDER_COLLATION,
	SJ_ORDER_NULLS_FIRST
} SjKeyOrderField;

typedef struct SjKeysSpec
{
	List *routes;
	List *order; /* an OID list for each column; see above */
	bool forced;
	bool reads_all; /* nothing above will stop the scan before its last row */
	int table_rows;
	int row_work; /* what a row costs the scan, in hundredths of a plain row */
} SjKeysSpec;

/* A Shard Keys node returns one row, for the parameters of a remote query. */
typedef enum SjShardColumn
{
	SJ_SHARD_LIST,	/* an array of the keys, or NULL if they are too many */
	SJ_SHARD_LEAST, /* then their range, if the type has one; or else NULL */
	SJ_SHARD_GREATEST,
	SJ_NUM_SHARD_COLUMNS
} SjShardColumn;

typedef struct SjShardSpec
{
	SjKeySource source;
	bool forced;
	bool has_range;
	int shard_rows; /* how many are expected to cross the network otherwise */
} SjShardSpec;

extern const CustomScanMethods sj_keys_methods;
extern const CustomScanMethods sj_shard_keys_methods;

/* To and from custom_private, which holds only nodes. */
extern List *sj_encode_keys(const SjKeysSpec *spec);
extern SjKeysSpec sj_decode_keys(List *fields);
extern List *sj_encode_shard(const SjShardSpec *spec);
extern SjShardSpec sj_decode_shard(List *fields);

#endif /* SJ_SPEC_KEYS_H */
