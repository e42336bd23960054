/*
 * compat_sublinks.h
 *		Differences between server versions that concern subqueries.
 */
#ifndef SJ_COMPAT_SUBLINKS_H
#define SJ_COMPAT_SUBLINKS_H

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
#define sj_forget_nulling_join(var, rtindex) ((void) 0)
#else
#define sj_forget_nulling_join(var, rtindex)                                   \
	((var)->varnullingrels =                                                   \
		 bms_del_member(bms_copy((var)->varnullingrels), rtindex))
#endif

#endif /* SJ_COMPAT_SUBLINKS_H */
