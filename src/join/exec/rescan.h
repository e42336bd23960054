/*
 * rescan.h
 *		What the join node keeps when it is run again.
 */
#ifndef SJ_JOIN_EXEC_RESCAN_H
#define SJ_JOIN_EXEC_RESCAN_H

#include "join/exec/node.h"

extern void sj_rescan(CustomScanState *css);
extern void sj_forget_run(SjNode *node);

#endif /* SJ_JOIN_EXEC_RESCAN_H */
