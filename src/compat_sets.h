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
#define sj_jointree_tables(jointree) get_relids_in_jointree(jointree, false)
#define sj_drop_unused_permissions(query) ((void) 0)
#define sj_renumber_nulling_joins(var, new_indexes) ((void) 0)
#else
#define sj_function_aclcheck(function, role)                                   \
	object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE)
#define sj_plan_permissions(stmt) ((stmt)->permInfos)
#define sj_jointree_tables(jointree)                                           \
	get_relids_in_jointree(jointree, false, false)

/* A Var lists the outer joins that can fill it with a NULL.  Zero drops one. */
static inline void
sj_renumber_nulling_joins(Var *var, const int *new_indexes)
{
	Bitmapset *joins = var->varnullingrels;

	var->varnullingrels = NULL;
	for (int i = -1; (i = bms_next_member(joins, i)) >= 0;)
		if (new_indexes[i] != 0)
			var->varnullingrels =
				bms_add_member(var->varnullingrels, new_indexes[i]);
}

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

/* Version 18 reads grouping keys from an RTE_GROUP, and has RETURNING OLD. */
#if PG_VERSION_NUM < 180000
#define sj_ungrouped(query, node) ((Node *) (node))
#define sj_forget_group_entry(query) ((void) 0)
#define sj_expand_entry(rte, rtindex, names, vars)                             \
	expandRTE(rte, rtindex, 0, -1, true, names, vars)
#else
#define sj_ungrouped(query, node)                                              \
	((query)->hasGroupRTE ? flatten_group_exprs(NULL, query, (Node *) (node))  \
						  : (Node *) (node))
#define sj_forget_group_entry(query) ((query)->hasGroupRTE = false)
#define sj_expand_entry(rte, rtindex, names, vars)                             \
	expandRTE(rte, rtindex, 0, VAR_RETURNING_DEFAULT, -1, true, names, vars)
#endif

#endif /* SJ_COMPAT_SETS_H */
