/*
 * registry.h
 *		Telling our plan nodes from those of other extensions and builds.
 */
#ifndef SJ_NODES_REGISTRY_H
#define SJ_NODES_REGISTRY_H

#include "executor/execdesc.h"
#include "nodes/plannodes.h"

extern void sj_register_node(const struct CustomScanMethods *methods);
extern void sj_finish_registering_nodes(void);
extern bool sj_is_our_node(const Plan *plan);

extern void sj_stamp_plan(PlannedStmt *stmt);
extern void sj_check_stamp(const QueryDesc *query);

#endif /* SJ_NODES_REGISTRY_H */
