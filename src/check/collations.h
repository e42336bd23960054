/*
 * collations.h
 *		Under a nondeterministic collation, do the rows depend on the plan?
 */
#ifndef SJ_CHECK_COLLATIONS_H
#define SJ_CHECK_COLLATIONS_H

#include "nodes/plannodes.h"

extern bool sj_has_unfit_collation(const PlannedStmt *stmt);

#endif /* SJ_CHECK_COLLATIONS_H */
