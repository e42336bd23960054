/*
 * filters.h
 *		Gives the joins of a finished plan their key filters.
 */
#ifndef SJ_ATTACH_FILTERS_H
#define SJ_ATTACH_FILTERS_H

#include "nodes/plannodes.h"

extern void sj_attach_filters(PlannedStmt *stmt);

#endif /* SJ_ATTACH_FILTERS_H */
