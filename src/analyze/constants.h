/*
 * constants.h
 *		Values that are known while planning.
 */
#ifndef SJ_ANALYZE_CONSTANTS_H
#define SJ_ANALYZE_CONSTANTS_H

#include "nodes/nodes.h"

extern bool sj_known_integer(const Node *node, int64 *value);
extern char *sj_known_text(const Node *node);
extern int64 sj_literal_limit(const Node *limit);

#endif /* SJ_ANALYZE_CONSTANTS_H */
