/*
 * parallel.h
 *		Running one join in several processes.
 */
#ifndef SJ_JOIN_EXEC_PARALLEL_H
#define SJ_JOIN_EXEC_PARALLEL_H

#include "join/exec/node.h"

extern void sj_parallel_begin(SjNode *node);

#endif /* SJ_JOIN_EXEC_PARALLEL_H */
