/*
 * explain.h
 *		What EXPLAIN shows for the join node.
 */
#ifndef SJ_EXEC_EXPLAIN_H
#define SJ_EXEC_EXPLAIN_H

#include "commands/explain.h"

extern void sj_explain(CustomScanState *css, List *ancestors,
					   struct ExplainState *es);

#endif /* SJ_EXEC_EXPLAIN_H */
