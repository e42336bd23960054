/*
 * explain.h
 *		The lines that EXPLAIN shows for a Keys node.
 */
#ifndef SJ_KEYSCAN_EXEC_EXPLAIN_H
#define SJ_KEYSCAN_EXEC_EXPLAIN_H

#include "nodes/extensible.h"

#include "common/compat.h"

extern void sj_explain_keys(CustomScanState *css, List *ancestors,
							ExplainState *es);

#endif /* SJ_KEYSCAN_EXEC_EXPLAIN_H */
