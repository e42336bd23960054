/*
 * functions.c
 *		What kind of function or aggregate an OID names.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analyze/functions.h"
#include "common/compat.h"

bool
sj_belongs_to_citext(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Datum library;
	bool isnull;
	bool result;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	library = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_probin, &isnull);
	result =
		!isnull && strcmp(TextDatumGetCString(library), "$libdir/citext") == 0;
	ReleaseSysCache(tuple);
	return result;
}

/* Also true of bool_and() and bool_or(), which are those for booleans. */
bool
sj_is_min_or_max(Oid aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
	bool result;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate);
	result = OidIsValid(((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop);
	ReleaseSysCache(tuple);
	return result;
}

/* Is its result the same in any order of rows?  A sum of floats is not. */
bool
sj_ignores_order(Oid aggregate)
{
	switch (aggregate)
	{
		case F_COUNT_:
		case F_COUNT_ANY:
		case F_SUM_INT2:
		case F_SUM_INT4:
		case F_SUM_INT8:
		case F_SUM_NUMERIC:
		case F_AVG_INT2:
		case F_AVG_INT4:
		case F_AVG_INT8:
		case F_AVG_NUMERIC:
			return true;
		default:
			return sj_is_min_or_max(aggregate);
	}
}

/* A callback for check_functions_in_node(). */
bool
sj_is_users_function(Oid function, void *unused)
{
	return function >= FirstGenbkiObjectId;
}

/* Is its result the same however often each row comes? */
bool
sj_ignores_duplicates(const Aggref *call)
{
	static const char *const idempotent[] = {
		"min",	   "max",	 "bool_and",  "bool_or",   "every",
		"bit_and", "bit_or", "any_value", "range_agg", "range_intersect_agg"};
	char *name;

	if (call->aggdistinct != NIL)
		return true;
	if (call->aggfnoid >= FirstNormalObjectId)
		return sj_is_min_or_max(call->aggfnoid);

	name = get_func_name(call->aggfnoid);
	for (size_t i = 0; i < lengthof(idempotent); i++)
		if (strcmp(name, idempotent[i]) == 0)
			return true;
	return false;
}

/* May PUBLIC, and so every role that could run a cached plan? */
bool
sj_anyone_may_execute(Oid function)
{
	return sj_function_aclcheck(function, ACL_ID_PUBLIC) == ACLCHECK_OK;
}
