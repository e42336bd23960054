/*
 * failures.h
 *		Can an expression raise an error on some rows but not on others?
 */
#ifndef SJ_ANALYZE_FAILURES_H
#define SJ_ANALYZE_FAILURES_H

#include "nodes/pathnodes.h"

extern bool sj_planned_can_fail(PlannerInfo *root, Node *expr);
extern bool sj_has_ungroupable_operator(Node *node, void *unused);

#endif /* SJ_ANALYZE_FAILURES_H */
