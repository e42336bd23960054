/*
 * attach.h
 *		Gives the joins of a finished plan their key filters.
 */
#ifndef SJ_FILTER_PLAN_ATTACH_H
#define SJ_FILTER_PLAN_ATTACH_H

#include "nodes/plannodes.h"

extern void sj_attach_filters(PlannedStmt *stmt);

#endif /* SJ_FILTER_PLAN_ATTACH_H */
