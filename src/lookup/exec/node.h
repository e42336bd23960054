/*
 * node.h
 *		Starting, ending and explaining a Lookup node.
 */
#ifndef SJ_LOOKUP_EXEC_NODE_H
#define SJ_LOOKUP_EXEC_NODE_H

#include "lookup/exec/state.h"

extern void sj_register_lookups(void);
extern bool sj_take_unlinked_lookups(void);
extern SjLookup *sj_as_lookup(PlanState *state);

#endif /* SJ_LOOKUP_EXEC_NODE_H */
