/*
 * prechecks.h
 *		Can prechecks foresee every error of an expression?
 */
#ifndef SJ_ANALYZE_PRECHECKS_H
#define SJ_ANALYZE_PRECHECKS_H

#include "nodes/pathnodes.h"

extern bool sj_prechecks_suffice(PlannerInfo *root, const void *expr);

#endif /* SJ_ANALYZE_PRECHECKS_H */
