/*
 * looped_joins.h
 *		Keeps the rows of a join that a nested loop may run again and again.
 */
#ifndef SJ_LOOKUP_PLAN_LOOPED_JOINS_H
#define SJ_LOOKUP_PLAN_LOOPED_JOINS_H

#include "nodes/plannodes.h"

extern void sj_materialize_looped_joins(PlannedStmt *stmt,
										const PlannedStmt *stock,
										bool rewritten);

#endif /* SJ_LOOKUP_PLAN_LOOPED_JOINS_H */
