/*
 * parallel.h
 *		Running one join in several processes.
 */
#ifndef SJ_EXEC_PARALLEL_H
#define SJ_EXEC_PARALLEL_H

#include "exec/node.h"

extern void sj_parallel_begin(SjNode *node);

#endif /* SJ_EXEC_PARALLEL_H */
