/*
 * feed.h
 *		Key filters for the hash joins that produce the left side.
 */
#ifndef SJ_EXEC_FEED_H
#define SJ_EXEC_FEED_H

#include "exec/node.h"

extern List *sj_feeds_find(SjNode *node, List **targets);
extern void sj_feeds_reset(List *feeds);

#endif /* SJ_EXEC_FEED_H */
