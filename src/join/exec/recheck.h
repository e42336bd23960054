/*
 * recheck.h
 *		Rechecking a concurrently updated row as the query was written.
 */
#ifndef SJ_JOIN_EXEC_RECHECK_H
#define SJ_JOIN_EXEC_RECHECK_H

#include "join/exec/node.h"

extern void sj_recheck_init(SjNode *node);
extern void sj_recheck_start(SjNode *node);
extern bool sj_recheck_using(SjNode *node);
extern void sj_recheck_end(SjNode *node);

#endif /* SJ_JOIN_EXEC_RECHECK_H */
