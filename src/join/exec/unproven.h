/*
 * unproven.h
 *		Setting aside the right rows on which an operand might fail.
 */
#ifndef SJ_JOIN_EXEC_UNPROVEN_H
#define SJ_JOIN_EXEC_UNPROVEN_H

#include "join/exec/node.h"

extern void sj_unproven_init(SjNode *node);
extern void sj_unproven_reset(SjNode *node, SjSideId side);
extern void sj_unproven_share(SjNode *node, SjStore **rights, int nrights,
							  int own);
extern void sj_unproven_put(SjNode *node, SjSideId side, uint32 hash);
extern bool sj_unproven_rows_wait(const SjNode *node);
extern SjSource sj_unproven_rows(const SjNode *node, SjSideId side);

#endif /* SJ_JOIN_EXEC_UNPROVEN_H */
