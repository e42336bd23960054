/*
 * precheck.h
 *		Whether an expression would fail on the current row.
 */
#ifndef SJ_RUNTIME_PRECHECK_H
#define SJ_RUNTIME_PRECHECK_H

#include "nodes/execnodes.h"

extern List *sj_prechecks_create(Expr *expr, PlanState *parent);
extern bool sj_prechecks_pass(List *checks, ExprContext *context);

#endif /* SJ_RUNTIME_PRECHECK_H */
