/*
 * collector.h
 *		The node that makes the key filters of one of core's joins.
 */
#ifndef SJ_FILTER_EXEC_COLLECTOR_H
#define SJ_FILTER_EXEC_COLLECTOR_H

#include "nodes/execnodes.h"

#include "filter/exec/key_filter.h"

extern void sj_start_filters(PlanState *root);
extern const SjFilter *sj_collected_keys(PlanState *hash, AttrNumber column);

#endif /* SJ_FILTER_EXEC_COLLECTOR_H */
