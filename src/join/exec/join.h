/*
 * join.h
 *		The hash semi and anti join.
 */
#ifndef SJ_JOIN_EXEC_JOIN_H
#define SJ_JOIN_EXEC_JOIN_H

#include "join/exec/node.h"

extern void sj_join_init(SjNode *node);
extern void sj_join_reset(SjNode *node);
extern bool sj_join_next(SjNode *node);

/* From SJ_START, one of these leads on: */
extern void sj_join_begin(SjNode *node, SjPass pass);
extern void sj_join_begin_batches(SjNode *node);
extern void sj_join_skip(SjNode *node);

extern bool sj_join_is_needless(SjNode *node, SjSideId build);
extern void sj_join_pool(SjNode *node, SjSideId build, SjStore *store);
extern void sj_join_begin_round(SjNode *node, SjStoredRows left,
								SjStoredRows right, uint64 unknown_keys,
								SjResidualStrategy strategy);
extern void sj_join_reuse(SjNode *node);

#endif /* SJ_JOIN_EXEC_JOIN_H */
