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
#define sj_user_may_call(function)                                             \
	(pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK)
#else
#define sj_user_may_call(function)                                             \
	(object_aclcheck(ProcedureRelationId, function, GetUserId(),               \
					 ACL_EXECUTE) == ACLCHECK_OK)
#endif

#endif /* SJ_COMPAT_SUBLINKS_H */
