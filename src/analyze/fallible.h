/*
 * fallible.h
 *		Which operations can raise an error on some values but not on others.
 */
#ifndef SJ_ANALYZE_FALLIBLE_H
#define SJ_ANALYZE_FALLIBLE_H

#include "nodes/nodes.h"

extern bool sj_operator_can_fail(Oid opno);
extern bool sj_lacks_collation(const Node *operand, Oid collation);
extern bool sj_node_can_fail(Node *node);

#endif /* SJ_ANALYZE_FALLIBLE_H */
