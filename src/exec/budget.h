/*
 * budget.h
 *		Dividing the join's memory among its parts.
 */
#ifndef SJ_EXEC_BUDGET_H
#define SJ_EXEC_BUDGET_H

#include "exec/node.h"

extern SjBudget sj_divide_memory(const SjNode *node);

#endif /* SJ_EXEC_BUDGET_H */
