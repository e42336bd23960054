/*
 * node.h
 *		The Keys node: runs its scan until keys prove to be the shorter way.
 */
#ifndef SJ_KEYSCAN_EXEC_NODE_H
#define SJ_KEYSCAN_EXEC_NODE_H

#include "nodes/execnodes.h"

extern void **sj_keys_settled_scan(PlanState *node);

#endif /* SJ_KEYSCAN_EXEC_NODE_H */
