/*
 * values.c
 *		The parts of a Keys node's conditions that are the same for all rows.
 *
 * A *value* is a stable expression such as current_setting('app.id')::int.  It
 * could fail, and between two FETCHes it could change.  So the node never
 * computes one of its own accord.  The qual does, at the point where stock
 * first would, and the result then holds until the FETCH ends.  A route may use
 * it if that FETCH is the last.
 *
 * A value is compiled as a parameter with a callback, as a PL/pgSQL variable
 * is.
 */
#include "postgres.h"

#include "executor/execExpr.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "common/finder.h"
#include "keyscan/exec/values.h"
#include "nodes/keyscan.h"
#include "runtime/fetch.h"

typedef struct KeptValue
{
	ExprState *expr;
	uint64 fetch; /* the number of the one that computed it, or zero */
	NullableDatum result;
	int16 length;
	bool by_value;
} KeptValue;

struct SjValues
{
	PlanState *node;
	List *exprs;
	KeptValue *values;
	ParamListInfo params;	  /* ours, for compiling */
	ParamListInfo own_params; /* the statement's */
};

static KeptValue *
value_of(const SjValues *values, const Param *param)
{
	return &values->values[SJ_FIRST_VALUE_ID - param->paramid];
}

static NullableDatum
compute(KeptValue *value, ExprContext *context)
{
	NullableDatum *result = &value->result;
	MemoryContext old;

	if (value->fetch == sj_fetch.number && value->fetch != 0)
		return *result;

	if (value->fetch != 0 && !value->by_value && !result->isnull)
		pfree(DatumGetPointer(result->value));
	value->fetch = 0;
	result->value =
		ExecEvalExprSwitchContext(value->expr, context, &result->isnull);
	old = MemoryContextSwitchTo(context->ecxt_per_query_memory);
	if (!result->isnull)
		result->value =
			datumCopy(result->value, value->by_value, value->length);
	MemoryContextSwitchTo(old);
	value->fetch = sj_fetch.number;
	return *result;
}

static void
evaluate_param(ExprState *state, ExprEvalStep *step, ExprContext *context)
{
	NullableDatum result = compute(step->d.cparam.paramarg, context);

	*step->resvalue = result.value;
	*step->resnull = result.isnull;
}

static void
compile_param(ParamListInfo params, Param *param, ExprState *state,
			  Datum *result, bool *isnull)
{
	const SjValues *values = params->paramCompileArg;
	ParamListInfo own = values->own_params;
	ExprEvalStep step = {.resvalue = result, .resnull = isnull};

	if (sj_is_value_param(param))
	{
		step.opcode = EEOP_PARAM_CALLBACK;
		step.d.cparam.paramfunc = evaluate_param;
		step.d.cparam.paramarg = value_of(values, param);
	}
	else if (own != NULL && own->paramCompile != NULL)
	{
		own->paramCompile(own, param, state, result, isnull);
		return;
	}
	else
	{
		step.opcode = EEOP_PARAM_EXTERN;
		step.d.param.paramid = param->paramid;
		step.d.param.paramtype = param->paramtype;
	}
	ExprEvalPushStep(state, &step);
}

/* Call while the executor starts, and likewise the two that compile. */
SjValues *
sj_values_create(PlanState *node, List *exprs)
{
	SjValues *values = palloc(sizeof(SjValues));
	ParamListInfo own = node->state->es_param_list_info;
	ListCell *lc;

	*values = (SjValues){
		node, exprs, palloc0(list_length(exprs) * sizeof(KeptValue)), own, own};
	if (exprs == NIL)
		return values;

	values->params = makeParamList(0);
	values->params->paramCompile = compile_param;
	values->params->paramCompileArg = values;
	foreach (lc, exprs)
	{
		KeptValue *value = &values->values[foreach_current_index(lc)];

		value->expr = ExecInitExprWithParams(lfirst(lc), own);
		get_typlenbyval(exprType(lfirst(lc)), &value->length, &value->by_value);
	}
	return values;
}

/* A SubPlan needs a parent, and the compiler then takes the executor's list. */
ExprState *
sj_values_compile_qual(SjValues *values, List *qual)
{
	EState *estate = values->node->state;
	ExprState *compiled;

	estate->es_param_list_info = values->params;
	compiled =
		ExecInitQual(sj_with_value_params(qual, values->exprs), values->node);
	estate->es_param_list_info = values->own_params;
	return compiled;
}

/* It runs seldom, so it has no parent, which keeps JIT away. */
ExprState *
sj_values_compile(SjValues *values, void *expr)
{
	return ExecInitExprWithParams(sj_with_value_params(expr, values->exprs),
								  values->params);
}

static bool
is_unknown(Node *node, SjFinder *finder)
{
	const SjValues *values = finder->arg;
	const Param *param = (const Param *) node;

	if (sj_is_value_param(node))
		return sj_fetch.may_pause ||
			   value_of(values, param)->fetch != sj_fetch.number;
	return IsA(node, Param) && param->paramkind == PARAM_EXEC &&
		   values->node->state->es_param_exec_vals[param->paramid].execPlan !=
			   NULL;
}

/* Has the qual computed all the values and InitPlans in part of a route? */
bool
sj_values_are_known(const SjValues *values, void *expr)
{
	return !sj_find_in_expr(expr, is_unknown, unconstify(SjValues *, values));
}

static bool
compute_param(Node *node, SjFinder *finder)
{
	SjValues *values = finder->arg;

	if (sj_is_value_param(node))
		compute(value_of(values, (Param *) node), values->node->ps_ExprContext);
	return false;
}

/* For those that the scan itself has computed, as its index conditions. */
void
sj_values_compute_all(SjValues *values, void *expr)
{
	sj_find_in_expr(expr, compute_param, values);
}
