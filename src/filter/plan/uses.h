/*
 * uses.h
 *		What a scan could do with a join's keys, beside testing its rows.
 */
#ifndef SJ_FILTER_PLAN_USES_H
#define SJ_FILTER_PLAN_USES_H

#include "filter/plan/step.h"

extern void sj_route_uses(SjRouting *route, const SjStep *step, const Var *var);

#endif /* SJ_FILTER_PLAN_USES_H */
