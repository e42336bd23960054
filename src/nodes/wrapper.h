/*
 * wrapper.h
 *		Putting a node of ours on top of one node of a finished plan.
 */
#ifndef SJ_NODES_WRAPPER_H
#define SJ_NODES_WRAPPER_H

#include "nodes/extensible.h"

extern List *sj_refer_to_columns(List *tlist, int varno);
extern CustomScan *sj_wrap_plan(Plan *child, const CustomScanMethods *methods,
								int node_id);

static inline bool
sj_is_custom_plan(const Plan *plan, const CustomScanMethods *methods)
{
	return IsA(plan, CustomScan) &&
		   ((const CustomScan *) plan)->methods == methods;
}

#endif /* SJ_NODES_WRAPPER_H */
