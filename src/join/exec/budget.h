/*
 * budget.h
 *		Dividing the join's memory among its parts.
 */
#ifndef SJ_JOIN_EXEC_BUDGET_H
#define SJ_JOIN_EXEC_BUDGET_H

#include "join/exec/node.h"

extern SjMemoryShares sj_divide_memory(const SjNode *node);

#endif /* SJ_JOIN_EXEC_BUDGET_H */
