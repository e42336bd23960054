/*
 * fallible.h
 *		Can an expression raise an error on some rows but not on others?
 */
#ifndef SJ_ANALYZE_FALLIBLE_H
#define SJ_ANALYZE_FALLIBLE_H

#include "nodes/pathnodes.h"

extern bool sj_can_fail(PlannerInfo *root, const void *expr);
extern bool sj_node_can_fail(Node *node);
extern bool sj_key_can_fail(Oid opno, Oid type, Oid collation);

#endif /* SJ_ANALYZE_FALLIBLE_H */
