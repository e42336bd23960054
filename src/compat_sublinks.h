/*
 * compat_sublinks.h
 *		Differences between server versions that concern subqueries.
 */
#ifndef SJ_COMPAT_SUBLINKS_H
#define SJ_COMPAT_SUBLINKS_H

#include "access/htup_details.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "utils/acl.h"

#if PG_VERSION_NUM < 160000
#define sj_role_may_call(role, function)                                       \
	(pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK)
#else
#define sj_role_may_call(role, function)                                       \
	(object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) ==      \
	 ACLCHECK_OK)
#endif

/* From version 16, a Var lists the outer joins that can make it NULL. */
#if PG_VERSION_NUM < 160000
#define sj_add_nulling_join(var, rtindex) ((void) 0)
#define sj_forget_nulling_join(var, rtindex) ((void) 0)
#else
#define sj_add_nulling_join(var, rtindex)                                      \
	((var)->varnullingrels = bms_add_member((var)->varnullingrels, rtindex))
#define sj_forget_nulling_join(var, rtindex)                                   \
	((var)->varnullingrels =                                                   \
		 bms_del_member(bms_copy((var)->varnullingrels), rtindex))
#endif

/* The catalog row that vouches for a column's attnotnull, or NULL. */
static inline HeapTuple
sj_valid_not_null_row(HeapTuple column)
{
#if PG_VERSION_NUM < 180000
	return column;
#else
	Form_pg_attribute attribute = (Form_pg_attribute) GETSTRUCT(column);
	HeapTuple row =
		findNotNullConstraintAttnum(attribute->attrelid, attribute->attnum);

	return row != NULL && ((Form_pg_constraint) GETSTRUCT(row))->convalidated
			   ? row
			   : NULL;
#endif
}

/* The names and Vars of all columns of an entry, dropped ones included. */
#if PG_VERSION_NUM < 180000
#define sj_expand_entry(rte, rtindex, names, vars)                             \
	expandRTE(rte, rtindex, 0, -1, true, names, vars)
#else
#define sj_expand_entry(rte, rtindex, names, vars)                             \
	expandRTE(rte, rtindex, 0, VAR_RETURNING_DEFAULT, -1, true, names, vars)
#endif

/* From version 17, the planner makes a join of a correlated IN. */
#define SJ_CORE_JOINS_CORRELATED_IN (PG_VERSION_NUM >= 170000)

#endif /* SJ_COMPAT_SUBLINKS_H */
