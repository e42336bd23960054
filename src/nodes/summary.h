/*
 * summary.h
 *		What the planner tells the executor about summarising right rows.
 *
 * A rule says which right rows of a key to keep as witnesses.  It has order
 * fields, which rank the rows, and distinct fields, in which the witnesses
 * must differ:
 *
 *	order	distinct	witnesses						for a residual such as
 *	none	none		any one row						none
 *	some	none		the best row					r.a > x
 *	none	one			two that differ					r.c <> z
 *	some	one			the best, and the best of those	r.a > x AND r.c <> z
 *						that differ from it
 *	none	two			up to four						r.c <> z AND r.d <> w
 *
 * A search adds one more ordering to the rules; see join/exec/sorted.c.
 */
#ifndef SJ_NODES_SUMMARY_H
#define SJ_NODES_SUMMARY_H

#include "nodes/pg_list.h"

/* How the join tests what its condition has beside the keys. */
typedef enum SjResidualStrategy
{
	SJ_RESIDUAL_NONE,	   /* there is nothing to test */
	SJ_RESIDUAL_PAIRWISE,  /* on each pair of rows with the same key */
	SJ_RESIDUAL_WITNESSES, /* on a few right rows of the key */
	SJ_RESIDUAL_SORTED	   /* on a few that a binary search finds */
} SjResidualStrategy;

/* What a field takes from its column, or from the two ends of a period. */
typedef enum SjFieldKind
{
	SJ_TAKE_VALUE,
	SJ_TAKE_LOWER_BOUND, /* of a range */
	SJ_TAKE_UPPER_BOUND,
	SJ_TAKE_PERIOD_START, /* of an operand of OVERLAPS */
	SJ_TAKE_PERIOD_END
} SjFieldKind;

typedef struct SjFieldSpec
{
	SjFieldKind kind;
	int column;
	int second_column; /* the same again, except for a period */
	Oid range_type;
	Oid comparator;	   /* the btree support function */
	Oid less_operator; /* optional; leads to a faster comparator */
	Oid collation;
	bool greatest;	  /* is a greater value more likely to pass? */
	bool null_passes; /* as under IS DISTINCT FROM or IS NOT FALSE */
} SjFieldSpec;

/* Two lists of SjFieldSpec. */
typedef struct SjRuleSpec
{
	List *order;
	List *distinct;
} SjRuleSpec;

/* A search compares a field of the right rows with one of the left operands. */
typedef struct SjSearchSpec
{
	SjFieldSpec right;
	SjFieldSpec left; /* its comparator takes a right value and a left one */
	bool inclusive;	  /* does a tie pass? */
} SjSearchSpec;

/*
 * Up to this many rows of one key are tested pairwise whatever the strategy.
 * That is as cheap, and takes no memory.
 */
#define SJ_FEW_ROWS 4

#endif /* SJ_NODES_SUMMARY_H */
