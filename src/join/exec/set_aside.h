/*
 * set_aside.h
 *		Rows that the main join leaves to the rounds that follow it.
 */
#ifndef SJ_JOIN_EXEC_SET_ASIDE_H
#define SJ_JOIN_EXEC_SET_ASIDE_H

#include "join/exec/node.h"

extern void sj_set_aside_reset(SjNode *node, SjSideId side);
extern void sj_set_aside_share(SjNode *node, SjStore **rights, int nrights,
							   int own);
extern SjStoredRows sj_rows_set_aside(SjNode *node, SjSideId side,
									  int partition);
extern bool sj_right_rows_are_set_aside(const SjNode *node,
										int first_partition);

/* Set a side's current row aside. */
static inline void
sj_set_aside(SjNode *node, SjSideId side, int partition)
{
	sj_store_put_unhashed(node->set_aside.own[side], partition,
						  &node->sides[side].tuple);
}

/*
 * Must unmatched left rows still meet right rows on which an operand fails?
 * Ask only once the right side has been read.
 */
static inline bool
sj_failing_rows_wait(const SjNode *node)
{
	return sj_prechecks_operands(node) &&
		   node->join.strategy != SJ_RESIDUAL_PAIRWISE &&
		   sj_right_rows_are_set_aside(node, 0);
}

#endif /* SJ_JOIN_EXEC_SET_ASIDE_H */
