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

/* A field is an OID list of these. */
enum
{
	SJ_FIELD_KIND,
	SJ_FIELD_COLUMN,
	SJ_FIELD_SECOND_COLUMN, /* the same again, except for a period */
	SJ_FIELD_RANGE_TYPE,
	SJ_FIELD_COMPARATOR,	/* the btree support function */
	SJ_FIELD_LESS_OPERATOR, /* optional; leads to a faster comparator */
	SJ_FIELD_COLLATION,
	SJ_FIELD_GREATEST,	  /* is a greater value more likely to pass? */
	SJ_FIELD_NULL_PASSES, /* as under IS DISTINCT FROM or IS NOT FALSE */
	SJ_FIELD_COUNT
};

/* A rule is two lists of fields. */
enum
{
	SJ_RULE_ORDER,
	SJ_RULE_DISTINCT,
	SJ_RULE_COUNT
};

/*
 * A search compares a field of the right rows with one of the left operands.
 * The comparator of the latter takes a right value and a left one.
 */
enum
{
	SJ_SEARCH_RIGHT_FIELD,
	SJ_SEARCH_LEFT_FIELD,
	SJ_SEARCH_INCLUSIVE, /* Integer: does a tie pass? */
	SJ_SEARCH_COUNT
};

/*
 * Up to this many rows of one key are tested pairwise whatever the strategy.
 * That is as cheap, and takes no memory.
 */
#define SJ_FEW_ROWS 4

#endif /* SJ_NODES_SUMMARY_H */
