/*
 * params.h
 *		The PARAM_EXEC parameters that part of a finished plan depends on.
 */
#ifndef SJ_PLANTREE_PARAMS_H
#define SJ_PLANTREE_PARAMS_H

#include "nodes/plannodes.h"

extern Bitmapset *sj_params_below(const PlannedStmt *stmt, Plan *plan);
extern Bitmapset *sj_params_in(const PlannedStmt *stmt, const void *expr);
extern bool sj_params_are_announced(const PlannedStmt *stmt,
									const Bitmapset *params);
extern List *sj_initplans_read(const PlannedStmt *stmt, const void *expr);

#endif /* SJ_PLANTREE_PARAMS_H */
