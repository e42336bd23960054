/*
 * constants.h
 *		Key filters made from the constants in a scan's own conditions.
 */
#ifndef SJ_FILTER_EXEC_CONSTANTS_H
#define SJ_FILTER_EXEC_CONSTANTS_H

#include "nodes/execnodes.h"

extern List *sj_constant_targets(PlanState *node, List *quals);
extern void sj_filter_by_constants(PlanState *node);

#endif /* SJ_FILTER_EXEC_CONSTANTS_H */
