/*
 * collations.h
 *		Does a finished plan compare values that have no one equality?
 */
#ifndef SJ_CHECK_COLLATIONS_H
#define SJ_CHECK_COLLATIONS_H

#include "nodes/plannodes.h"

extern bool sj_has_unfit_collation(const PlannedStmt *stmt);

#endif /* SJ_CHECK_COLLATIONS_H */
