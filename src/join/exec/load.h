/*
 * load.h
 *		Filling the key table with a pass's build side.
 */
#ifndef SJ_JOIN_EXEC_LOAD_H
#define SJ_JOIN_EXEC_LOAD_H

#include "join/exec/node.h"

extern SjLoaded sj_load(SjNode *node, SjTable *table);
extern void sj_load_for_others(SjNode *node, SjTable *table);

#endif /* SJ_JOIN_EXEC_LOAD_H */
