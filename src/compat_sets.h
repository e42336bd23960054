/*
 * compat_sets.h
 *		Version differences in range tables, joins and grouping.
 */
#ifndef SJ_COMPAT_SETS_H
#define SJ_COMPAT_SETS_H

#include "catalog/pg_proc.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"

#include "compat.h"

#if PG_VERSION_NUM < 160000
#define sj_function_aclcheck(function, role)                                   \
	pg_proc_aclcheck(function, role, ACL_EXECUTE)
#define sj_plan_permissions(stmt) ((stmt)->rtable)
#define sj_entry_permissions(query, rte) (rte)
#define sj_drop_unused_permissions(query) ((void) 0)
#define sj_keep_nulling_joins(var, joins) ((void) 0)
#else
#define sj_function_aclcheck(function, role)                                   \
	object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE)
#define sj_plan_permissions(stmt) ((stmt)->permInfos)
#define sj_entry_permissions(query, rte)                                       \
	getRTEPermissionInfo((query)->rteperminfos, rte)

/* A Var lists the outer joins that can fill it with a NULL. */
#define sj_keep_nulling_joins(var, joins)                                      \
	((var)->varnullingrels = bms_intersect((var)->varnullingrels, joins))

static inline void
sj_drop_unused_permissions(Query *query)
{
	Query before = *query;
	ListCell *lc;

	query->rteperminfos = NIL;
	foreach (lc, query->rtable)
		sj_copy_permissions(lfirst(lc), &before, query);
}
#endif

/* From version 18, outputs read their grouping keys from an RTE_GROUP. */
#if PG_VERSION_NUM < 180000
#define sj_ungrouped(query, node) ((Node *) (node))
#define sj_forget_group_entry(query) ((void) 0)
#else
#define sj_ungrouped(query, node)                                              \
	((query)->hasGroupRTE ? flatten_group_exprs(NULL, query, (Node *) (node))  \
						  : (Node *) (node))
#define sj_forget_group_entry(query) ((query)->hasGroupRTE = false)
#endif

#endif /* SJ_COMPAT_SETS_H */
