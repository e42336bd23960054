/*
 * explain.h
 *		What EXPLAIN shows for the join node.
 */
#ifndef SJ_JOIN_EXEC_EXPLAIN_H
#define SJ_JOIN_EXEC_EXPLAIN_H

#include "commands/explain.h"

extern void sj_explain(CustomScanState *css, List *ancestors,
					   struct ExplainState *es);

#endif /* SJ_JOIN_EXEC_EXPLAIN_H */
