/*
 * rounds.h
 *		Joining the rows that the main join set aside.
 */
#ifndef SJ_JOIN_EXEC_ROUNDS_H
#define SJ_JOIN_EXEC_ROUNDS_H

#include "join/exec/node.h"

extern void sj_rounds_init(SjNode *node);
extern void sj_rounds_reset(SjNode *node, bool keep_left, bool keep_right);
extern bool sj_rounds_next(SjNode *node);

#endif /* SJ_JOIN_EXEC_ROUNDS_H */
