/*
 * aggregate.h
 *		The aggregate that finds the keys with more than one value.
 */
#ifndef SJ_REWRITE_SELF_JOIN_AGGREGATE_H
#define SJ_REWRITE_SELF_JOIN_AGGREGATE_H

#include "rewrite/self_join/ordering.h"

extern Query *sj_make_aggregate(Query *scan, List *keys,
								const SjOrderedColumn *value, bool remote);

#endif /* SJ_REWRITE_SELF_JOIN_AGGREGATE_H */
