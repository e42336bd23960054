/*
 * node.h
 *		Starting, ending and explaining a Lookup node.
 */
#ifndef SJ_LOOKUP_EXEC_NODE_H
#define SJ_LOOKUP_EXEC_NODE_H

#include "executor/execdesc.h"

extern void sj_register_lookups(void);
extern void sj_link_lookups(QueryDesc *query);

#endif /* SJ_LOOKUP_EXEC_NODE_H */
