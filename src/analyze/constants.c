/*
 * constants.c
 *		Values that are known while planning.
 *
 * An ORM may send the zero of "count(*) > 0" as a parameter, under a cast.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "analyze/constants.h"
#include "common/context.h"

static bool
read_integer(Oid type, Datum datum, int64 *value)
{
	if (type == INT2OID)
		*value = DatumGetInt16(datum);
	else if (type == INT4OID)
		*value = DatumGetInt32(datum);
	else if (type == INT8OID)
		*value = DatumGetInt64(datum);
	else
		return false;
	return true;
}

/* PARAM_FLAG_CONST promises that the plan is run with no other value. */
static bool
read_parameter(const Param *param, Datum *value)
{
	ParamListInfo params = sj_context->params;
	ParamExternData fetched;
	const ParamExternData *bound;

	if (param->paramkind != PARAM_EXTERN || params == NULL ||
		param->paramid < 1 || param->paramid > params->numParams)
		return false;

	bound = params->paramFetch != NULL
				? params->paramFetch(params, param->paramid, true, &fetched)
				: &params->params[param->paramid - 1];
	*value = bound->value;
	return bound->ptype == param->paramtype && !bound->isnull &&
		   (bound->pflags & PARAM_FLAG_CONST) != 0;
}

/* A literal, or a parameter that this plan is made for; but not a NULL. */
static bool
read_value(const Node *node, Datum *value)
{
	if (IsA(node, Param))
		return read_parameter((const Param *) node, value);
	if (!IsA(node, Const))
		return false;

	*value = ((const Const *) node)->constvalue;
	return !((const Const *) node)->constisnull;
}

/* A cast between integers that neither changes its value nor fails. */
static bool
read_cast(const FuncExpr *cast, int64 *value)
{
	switch (cast->funcid)
	{
		case F_INT4_INT2:
		case F_INT8_INT2:
		case F_INT8_INT4:
			return sj_known_integer(linitial(cast->args), value);
		case F_INT2_INT4:
		case F_INT2_INT8:
		case F_INT4_INT8:
			return sj_known_integer(linitial(cast->args), value) &&
				   *value >= PG_INT16_MIN && *value <= PG_INT16_MAX;
		default:
			return false;
	}
}

bool
sj_known_integer(const Node *node, int64 *value)
{
	Datum datum;

	check_stack_depth();
	if (IsA(node, FuncExpr))
		return read_cast((const FuncExpr *) node, value);
	return read_value(node, &datum) &&
		   read_integer(exprType(node), datum, value);
}

/* The value of a text or varchar, or NULL if it is not known. */
char *
sj_known_text(const Node *node)
{
	Datum datum;

	while (IsA(node, RelabelType))
		node = (const Node *) ((const RelabelType *) node)->arg;
	return read_value(node, &datum) &&
				   (exprType(node) == TEXTOID || exprType(node) == VARCHAROID)
			   ? TextDatumGetCString(datum)
			   : NULL;
}

/* The value of a LIMIT, if it is known while planning; or else -1. */
int64
sj_literal_limit(const Node *limit)
{
	int64 count;

	return limit != NULL && sj_known_integer(limit, &count) ? Max(count, -1)
															: -1;
}
