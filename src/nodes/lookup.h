/*
 * lookup.h
 *		What the Lookup and Result Cache nodes carry; see lookup/README.md.
 *
 * Each has one child, and may at any rescan just run that.
 */
#ifndef SJ_NODES_LOOKUP_H
#define SJ_NODES_LOOKUP_H

#include "nodes/extensible.h"

#include "nodes/filter.h"

#define SJ_LOOKUP_NAME "Lookup"
#define SJ_MATERIALIZE_NAME "Materialize"
#define SJ_CACHE_NAME "Result Cache"

/* A bit of an integer stands for each column of a key. */
#define SJ_MAX_LOOKUP_KEYS 16

typedef enum SjLookupKind
{
	/* Keeps a scan's tuples, and has taken over its qual and target list. */
	SJ_LOOKUP_SCAN,
	/* Stands for an index scan or an Append, and reads the tables itself. */
	SJ_LOOKUP_TABLE,
	/* Keeps the output of a nested loop's inner side. */
	SJ_LOOKUP_LOOP,
	/* Keeps the output of a hash join's outer side. */
	SJ_LOOKUP_HASH,
	/* Keeps the output of the subquery of IN, ANY or ALL. */
	SJ_LOOKUP_ANY,
	/* Has no key, and returns all that it has kept of a loop's inner side. */
	SJ_LOOKUP_EVERY_ROW
} SjLookupKind;

/* For how long a node's kept rows may stand in for its child. */
typedef enum SjLifetime
{
	SJ_FOR_STATEMENT,
	SJ_FOR_FETCH,	  /* it calls a stable function; see runtime/fetch.h */
	SJ_FOR_LAST_FETCH /* and a run could go on from one fetch to the next */
} SjLifetime;

/* What both nodes carry. */
typedef struct SjKeeperSpec
{
	SjLifetime lifetime;
	bool forced;
	bool near_hidden_rows; /* the statement has a policy or a barrier view */
} SjKeeperSpec;

/* An equality between the rows and a value that is fixed for each run. */
typedef struct SjLookupKey
{
	Expr *row_value;
	Expr *outer_value; /* parameters, or columns of a join's other side */
	Oid opno;
	Oid collation;
	SjSideId row_side; /* of the operator */
	SjNullPolicy nulls;
	bool needs_precheck; /* it could fail on a row that stock spares it */
	bool may_leak;		 /* hashing is not leakproof; used only in planning */
} SjLookupKey;

/* NULL unless the row's value is a user column. */
static inline Var *
sj_lookup_key_column(const SjLookupKey *key)
{
	return sj_plain_var((Node *) key->row_value);
}

/* Does the child return a key's rows in the order of a scan of its tables? */
typedef enum SjRowOrder
{
	SJ_ORDER_AGREES,	   /* or no order could show */
	SJ_ORDER_UNLESS_MOVED, /* see lookup/exec/moved_rows.c */
	SJ_ORDER_UNKNOWN /* so a key with two kept rows is left to the child */
} SjRowOrder;

typedef struct SjLookupTable
{
	Index scanrelid;
	List *columns; /* its numbers for the set's columns */
	Oid index;	   /* for SjIndexRoute */
	int rows;	   /* an estimate */
	int pages;
} SjLookupTable;

/* The tables that the child scans alike.  Vars are columns of the first. */
typedef struct SjTableSet
{
	List *tables;  /* SjLookupTable, in the child's order */
	List *columns; /* a Var for each user column that is read, ascending */
	List *output;  /* the entries of the child's target list that are read */
	int rows; /* in all; the executor leaves out the tables that it prunes */
	int pages;
	bool has_index_scan;
	bool is_pruned; /* by parameters, so a run may leave some tables out */
} SjTableSet;

/* How the subquery of an IN is answered from an index on each of its tables. */
typedef struct SjIndexRoute
{
	Oid opno;	/* column = left value; zero if there is no route */
	List *qual; /* all of the subquery's */
} SjIndexRoute;

typedef struct SjLookupSpec
{
	SjKeeperSpec common;
	SjLookupKind kind;
	int expected_runs; /* an estimate, which can only delay a build */
	int memory_share;  /* so many lookups divide the memory */

	List *keys;	   /* SjLookupKey */
	List *columns; /* the numbers of those to keep; 0 stands for all */

	/*
	 * Two parts of the scan's qual: a row is kept if it passes the first, and
	 * returned if it passes the second.  A SubPlan must have only one state, so
	 * a qual with one is tested whole in place of the second.
	 */
	List *build_qual;
	List *probe_qual;
	bool probes_with_whole_qual;
	bool keeps_hidden_rows; /* the probe or a node above may hide some */

	bool key_is_list;	   /* the one key's outer value is an array of them */
	bool copies_matter;	   /* a duplicate row must be returned again */
	bool output_is_unused; /* the parent asks only whether there is a row */

	/*
	 * If set, the last of the columns.  Of two rows that differ only there, the
	 * one that the operator sorts first can stand for both.  The payload is
	 * further columns to keep, in which they may differ too.
	 */
	Var *witness;
	Oid witness_order;
	Oid witness_collation;
	List *payload;
	int witness_output; /* if positive, the parent picks the first by this */
	bool picks_nulls;	/* and may pick a NULL */

	SjTableSet tables; /* for SJ_LOOKUP_TABLE, and for some SJ_LOOKUP_ANY */
	SjIndexRoute index;
	SjRowOrder order;
	bool excludes_nulls; /* the subquery of IN returns none */
	bool was_hashed;	 /* the SubPlan; see lookup/exec/hashing.c */

	Bitmapset *input_params; /* if one changes, so do the rows */
	int handed_param;		 /* the first with a left value of ANY; or -1 */

	/*
	 * The position of a key that can serve as a key filter, or -1.  That goes
	 * on the child, or for SJ_LOOKUP_LOOP along the route on the outer side.
	 */
	int filter_key;
	SjFilterSpec outer_route;

	/* Harmless quals that a row of this scan passes before it causes a run. */
	List *caller_qual;
	Index caller_relid;
} SjLookupSpec;

/* Does the node test the rows that it finds?  Otherwise its parent does. */
static inline bool
sj_lookup_tests_rows(const SjLookupSpec *spec)
{
	return spec->kind == SJ_LOOKUP_SCAN || spec->kind == SJ_LOOKUP_TABLE;
}

/* Does a run look for several values? */
static inline bool
sj_lookup_merges(const SjLookupSpec *spec)
{
	return spec->key_is_list || spec->kind == SJ_LOOKUP_HASH;
}

/* How much of a result the cache's parent reads. */
typedef enum SjCacheReader
{
	SJ_READS_FIRST_ROW, /* or there is no second */
	SJ_READS_ALL_ROWS,
	SJ_READS_SOME_ROWS /* as ANY does, to which a repeated row is harmless */
} SjCacheReader;

typedef struct SjCacheSpec
{
	SjKeeperSpec common;
	List *params; /* Param; the result depends on their values */
	SjCacheReader reader;
} SjCacheSpec;

extern const CustomScanMethods sj_lookup_methods;
extern const CustomScanMethods sj_materialize_methods;
extern const CustomScanMethods sj_cache_methods;

extern List *sj_encode_lookup(SjLookupSpec *spec);
extern SjLookupSpec sj_decode_lookup(const CustomScan *plan);
extern List *sj_encode_cache(SjCacheSpec *spec);
extern SjCacheSpec sj_decode_cache(const CustomScan *plan);

#endif /* SJ_NODES_LOOKUP_H */
