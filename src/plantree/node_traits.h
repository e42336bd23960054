/*
 * node_traits.h
 *		How each node of a finished plan reads each of its inputs.
 */
#ifndef SJ_PLANTREE_NODE_TRAITS_H
#define SJ_PLANTREE_NODE_TRAITS_H

#include "nodes/plannodes.h"

/*
 * A set of the flags below.  With none, the parent fetches a row only when it
 * needs one for its own next row, and reads the input to its end, once, if it
 * is itself read to its end.
 */
typedef int SjInputTraits;

/* Once begun, the input is read to its end before the parent returns a row. */
#define SJ_INPUT_ALL_FIRST 0x01

/* The parent may have fetched rows beyond those that it has returned. */
#define SJ_INPUT_READ_AHEAD 0x02

/* Although the parent is read to its end, the input may be: */
#define SJ_INPUT_STOPPED 0x04		   /* begun and left unfinished */
#define SJ_INPUT_SKIPPED 0x08		   /* never begun */
#define SJ_INPUT_STOPPED_IF_EMPTY 0x10 /* the same two, but only because */
#define SJ_INPUT_SKIPPED_IF_EMPTY 0x20 /* the other input has no usable row */

/* Within one run of the parent, the input may be: */
#define SJ_INPUT_RESCANNED 0x40
#define SJ_INPUT_MARKED 0x80 /* taken back to a mark */

/* With some of its rows gone, the parent may give the rest in another order. */
#define SJ_INPUT_REORDERED 0x100

/*
 * When rescanned, the parent may reuse the input's rows unless a parameter of
 * the input has changed.  A hash table that has spilled does not.
 */
#define SJ_INPUT_KEPT 0x200

#define SJ_INPUT_UNKNOWN                                                       \
	(SJ_INPUT_READ_AHEAD | SJ_INPUT_STOPPED | SJ_INPUT_SKIPPED |               \
	 SJ_INPUT_RESCANNED)

/* The input is one of sj_plan_children(parent). */
extern SjInputTraits sj_input_traits(const Plan *parent, const Plan *input,
									 bool parent_runs_once);

extern bool sj_prunes_partitions(const Plan *plan);
extern bool sj_reads_outer_row_first(const Join *join);
extern bool sj_picks_among_rows(const PlannedStmt *stmt, Plan *plan);

#endif /* SJ_PLANTREE_NODE_TRAITS_H */
