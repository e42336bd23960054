/*
 * lookup.h
 *		The states of a Lookup node.
 */
#ifndef SJ_LOOKUP_EXEC_LOOKUP_H
#define SJ_LOOKUP_EXEC_LOOKUP_H

#include "lookup/exec/state.h"

extern TupleTableSlot *sj_lookup_next(CustomScanState *css);
extern void sj_lookup_rescan(CustomScanState *css);

#endif /* SJ_LOOKUP_EXEC_LOOKUP_H */
