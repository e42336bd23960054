/*
 * rescan.h
 *		What the join node keeps across a rescan.
 */
#ifndef SJ_JOIN_EXEC_RESCAN_H
#define SJ_JOIN_EXEC_RESCAN_H

#include "join/exec/node.h"

extern void sj_rescan(CustomScanState *css);
extern void sj_forget_scan(SjNode *node);

#endif /* SJ_JOIN_EXEC_RESCAN_H */
