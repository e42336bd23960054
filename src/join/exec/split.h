/*
 * split.h
 *		Sorted right rows of one key that do not fit in memory.
 */
#ifndef SJ_JOIN_EXEC_SPLIT_H
#define SJ_JOIN_EXEC_SPLIT_H

#include "join/exec/node.h"

extern void sj_split_right(SjNode *node, SjTable *table);

#endif /* SJ_JOIN_EXEC_SPLIT_H */
