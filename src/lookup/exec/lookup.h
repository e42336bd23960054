/*
 * lookup.h
 *		The states of a Lookup node.
 */
#ifndef SJ_LOOKUP_EXEC_LOOKUP_H
#define SJ_LOOKUP_EXEC_LOOKUP_H

#include "lookup/exec/state.h"

extern void sj_lookup_prepare(SjLookup *lookup);
extern TupleTableSlot *sj_lookup_next(CustomScanState *css);
extern void sj_lookup_rescan(CustomScanState *css);
extern void sj_lookup_drop_build(SjLookup *lookup);

#endif /* SJ_LOOKUP_EXEC_LOOKUP_H */
