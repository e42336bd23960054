/*
 * failures.h
 *		Can an expression raise an error on some rows but not on others?
 */
#ifndef SJ_ANALYZE_FAILURES_H
#define SJ_ANALYZE_FAILURES_H

#include "nodes/pathnodes.h"

#include "analyze/query_level.h"

extern bool sj_column_can_fail(SjQueryLevel *level, const Var *var);
extern bool sj_can_fail(SjQueryLevel *level, Node *expr);
extern bool sj_planned_can_fail(PlannerInfo *root, Node *expr);
extern bool sj_level_can_fail(SjQueryLevel *level);
extern bool sj_correlation_can_fail(const SjQueryLevel *subquery);
extern bool sj_level_guards_constant(SjQueryLevel *level);
extern bool sj_has_ungroupable_operator(Node *node, void *unused);

#endif /* SJ_ANALYZE_FAILURES_H */
