/*
 * nodes.h
 *		Telling our plan nodes from those of other extensions.
 */
#ifndef SJ_SPEC_NODES_H
#define SJ_SPEC_NODES_H

#include "nodes/plannodes.h"

extern void sj_register_node(const struct CustomScanMethods *methods);
extern bool sj_is_our_node(const Plan *plan);

#endif /* SJ_SPEC_NODES_H */
