/*
 * registry.h
 *		Registers our CustomScan nodes, and tells them from other extensions'.
 */
#ifndef SJ_NODES_REGISTRY_H
#define SJ_NODES_REGISTRY_H

#include "nodes/extensible.h"

/* A release that has no stamps shows this name in its error. */
#define SJ_STAMP_NAME "pg_semijoin stamp (reconnect if the library has changed)"

extern void sj_register_node(const CustomScanMethods *methods);
extern void sj_register_retired_nodes(void);
extern bool sj_is_our_node(const Plan *plan);

#endif /* SJ_NODES_REGISTRY_H */
