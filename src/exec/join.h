/*
 * join.h
 *		The hash semi and anti join.
 */
#ifndef SJ_EXEC_JOIN_H
#define SJ_EXEC_JOIN_H

#include "exec/node.h"

extern void sj_join_init(SjNode *node);
extern void sj_join_reset(SjNode *node);
extern bool sj_join_next(SjNode *node);

extern void sj_join_begin_pass(SjNode *node, SjSideId build, int depth);
extern void sj_join_read_from(SjNode *node, SjSideId side, SjStore **stores,
							  int nstores, int first_partition,
							  int npartitions);
extern bool sj_join_is_needless(SjNode *node);
extern void sj_join_load(SjNode *node);

#endif /* SJ_EXEC_JOIN_H */
