/*
 * values.h
 *		The parts of a Keys node's conditions that are the same for all rows.
 */
#ifndef SJ_KEYSCAN_EXEC_VALUES_H
#define SJ_KEYSCAN_EXEC_VALUES_H

#include "executor/executor.h"

typedef struct SjValues SjValues;

/* For what sj_values_compile() has made of a condition. */
static inline bool
sj_is_true(ExprState *condition, ExprContext *context)
{
	bool isnull;
	Datum result = ExecEvalExprSwitchContext(condition, context, &isnull);

	return !isnull && DatumGetBool(result);
}

extern SjValues *sj_values_create(PlanState *node, List *exprs);
extern ExprState *sj_values_compile_qual(SjValues *values, List *qual);
extern ExprState *sj_values_compile(SjValues *values, void *expr);
extern bool sj_values_are_known(const SjValues *values, void *expr);
extern void sj_values_compute_all(SjValues *values, void *expr);

#endif /* SJ_KEYSCAN_EXEC_VALUES_H */
