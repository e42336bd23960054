/*
 * compat.h
 *		Every difference between the supported server versions.
 *
 * Callers are written against the newest API.
 */
#ifndef SJ_COMPAT_H
#define SJ_COMPAT_H

#if PG_VERSION_NUM < 140000 || PG_VERSION_NUM >= 190000
#error "pg_semijoin supports PostgreSQL 14 to 18"
#endif

/* ---- Settings and SQL functions ---- */

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#endif

#include "parser/analyze.h"
#include "utils/guc_tables.h"

#if PG_VERSION_NUM < 150000
#define parse_analyze_varparams(stmt, text, types, count, env)                 \
	parse_analyze_varparams(stmt, text, types, count)
#define sj_is_merge(stmt) false
#else
#define sj_is_merge(stmt) IsA(stmt, MergeStmt)
#endif

/* Version 14 takes requests for shared memory at once, and has no hook. */
#include "miscadmin.h"

#if PG_VERSION_NUM < 150000
typedef void (*shmem_request_hook_type)(void);
#endif

/* Returns the hook that came before. */
static inline shmem_request_hook_type
sj_hook_shmem_request(shmem_request_hook_type hook)
{
#if PG_VERSION_NUM < 150000
	hook();
	return NULL;
#else
	shmem_request_hook_type previous = shmem_request_hook;

	shmem_request_hook = hook;
	return previous;
#endif
}

#if PG_VERSION_NUM < 160000
#include "utils/queryjumble.h"
#define guc_malloc(level, size) malloc(size)
#else
#include "nodes/queryjumble.h"
#endif

/* The record of a built-in setting. */
static inline struct config_generic *
sj_find_setting(const char *name)
{
#if PG_VERSION_NUM < 160000
	struct config_generic **setting = get_guc_variables();

	while (strcmp((*setting)->name, name) != 0)
		setting++;
	return *setting;
#else
	return find_option(name, false, false, ERROR);
#endif
}

/* ---- Query trees ---- */

#include "access/tupdesc.h"
#include "optimizer/prep.h"
#include "parser/parse_relation.h"
#include "utils/lsyscache.h"

#if PG_VERSION_NUM < 150000
#define sj_is_merge_query(query) false
#else
#define sj_is_merge_query(query) ((query)->commandType == CMD_MERGE)
#endif

/* Version 16 moved privileges from each entry to a list in its Query. */
#if PG_VERSION_NUM < 160000
typedef RangeTblEntry SjPermissions;
#define sj_permissions_of(query) ((query)->rtable)
#define sj_jointree_members(jointree) get_relids_in_jointree(jointree, true)
#define sj_has_permissions(rte) ((rte)->requiredPerms != 0)
#define sj_checking_role(query, rte) ((rte)->checkAsUser)
#define sj_copy_permissions(rte, from, to) ((void) 0)
#define sj_forget_query_permissions(query) ((void) 0)
#define sj_forget_permissions(rte) ((rte)->selectedCols = NULL)
#define sj_require_no_privilege(rte) ((rte)->requiredPerms = 0)
#else
typedef RTEPermissionInfo SjPermissions;
#define sj_permissions_of(query) ((query)->rteperminfos)
#define sj_jointree_members(jointree)                                          \
	get_relids_in_jointree(jointree, true, true)
#define sj_has_permissions(rte) ((rte)->perminfoindex != 0)
#define sj_forget_query_permissions(query) ((query)->rteperminfos = NIL)
#define sj_forget_permissions(rte) ((rte)->perminfoindex = 0)
#define sj_require_no_privilege(rte) sj_forget_permissions(rte)

static inline Oid
sj_checking_role(const Query *query, RangeTblEntry *rte)
{
	return sj_has_permissions(rte)
			   ? getRTEPermissionInfo(query->rteperminfos, rte)->checkAsUser
			   : InvalidOid;
}

/* Make an entry of one Query fit for another. */
static inline void
sj_copy_permissions(RangeTblEntry *rte, const Query *from, Query *to)
{
	if (!sj_has_permissions(rte))
		return;
	to->rteperminfos =
		lappend(to->rteperminfos,
				copyObjectImpl(getRTEPermissionInfo(from->rteperminfos, rte)));
	rte->perminfoindex = list_length(to->rteperminfos);
}
#endif

/* Version 18 has RTE_GROUP, virtual columns and NOT NULL ... NOT VALID. */
#if PG_VERSION_NUM < 180000
#define get_op_index_interpretation(opno) get_op_btree_interpretation(opno)
#define sj_group_exprs(rte) ((void) (rte), NIL)
#define sj_is_virtual_column(relid, column) false
#define sj_attr_has_valid_not_null(desc, column)                               \
	(TupleDescAttr(desc, (column) -1)->attnotnull)
#define sj_disabled_nodes(plan) 0
#else
#define sj_group_exprs(rte) (((const RangeTblEntry *) (rte))->groupexprs)
#define sj_is_virtual_column(relid, column)                                    \
	(get_attgenerated(relid, column) == ATTRIBUTE_GENERATED_VIRTUAL)
#define sj_attr_has_valid_not_null(desc, column)                               \
	(TupleDescCompactAttr(desc, (column) -1)->attnullability ==                \
	 ATTNULLABLE_VALID)
#define sj_disabled_nodes(plan) ((plan)->disabled_nodes)
#endif

/* ---- Paths and plans ---- */

#include "access/stratnum.h"
#include "catalog/pg_am.h"

#if PG_VERSION_NUM < 150000
#define CUSTOMPATH_SUPPORT_PROJECTION 0 /* taken for granted */
#endif

#if PG_VERSION_NUM < 160000
#define sj_jointree_relids(jointree) get_relids_in_jointree(jointree, false)
#else
#define sj_jointree_relids(jointree)                                           \
	get_relids_in_jointree(jointree, true, false)
#endif

/* From version 17, core tests a custom join's pseudoconstant clauses. */
#if PG_VERSION_NUM < 170000
#define SJ_CUSTOM_JOINS_ARE_GATED false
#define sj_set_custom_restrictinfo(path, clauses) ((void) 0)
#else
#define SJ_CUSTOM_JOINS_ARE_GATED true
#define sj_set_custom_restrictinfo(path, clauses)                              \
	((path)->custom_restrictinfo = (clauses))
#endif

/* Version 18 lets other index types order values, and counts disabled nodes. */
#if PG_VERSION_NUM < 180000
typedef OpBtreeInterpretation OpIndexInterpretation;
typedef RowCompareType CompareType;
#define COMPARE_LT ROWCOMPARE_LT
#define COMPARE_LE ROWCOMPARE_LE
#define COMPARE_EQ ROWCOMPARE_EQ
#define COMPARE_GE ROWCOMPARE_GE
#define COMPARE_GT ROWCOMPARE_GT
#define COMPARE_NE ROWCOMPARE_NE
#define sj_interpretation_type(role) ((CompareType) (role)->strategy)
#define sj_is_btree_family(family) true
#define sj_add_disabled_nodes(path, input) ((void) 0)
#else
#define sj_interpretation_type(role) ((role)->cmptype)
#define sj_is_btree_family(family) (get_opfamily_method(family) == BTREE_AM_OID)
#define sj_add_disabled_nodes(path, input)                                     \
	((path)->disabled_nodes += (input)->disabled_nodes)
#endif

/* ---- Executor ---- */

#include "nodes/plannodes.h"

#if PG_VERSION_NUM < 150000
#define sj_shared_file_create(set, name) SharedFileSetCreate(set, name)
#define sj_shared_file_open(set, name, mode) SharedFileSetOpen(set, name, mode)
#define pgstat_should_count_relation(rel) ((rel)->pgstat_info != NULL)
#else
#define sj_shared_file_create(set, name) FileSetCreate(&(set)->fs, name)
#define sj_shared_file_open(set, name, mode) FileSetOpen(&(set)->fs, name, mode)
#endif

#if PG_VERSION_NUM < 160000
#define sj_tuples_returned(rel) ((rel)->pgstat_info->t_counts.t_tuples_returned)
#else
#include "varatt.h"
#define sj_tuples_returned(rel) ((rel)->pgstat_info->counts.tuples_returned)
#endif

#if PG_VERSION_NUM < 160000
#define sj_is_right_semi_or_anti(type) false
#elif PG_VERSION_NUM < 180000
#define sj_is_right_semi_or_anti(type) ((type) == JOIN_RIGHT_ANTI)
#else
#define sj_is_right_semi_or_anti(type)                                         \
	((type) == JOIN_RIGHT_ANTI || (type) == JOIN_RIGHT_SEMI)
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#ifdef __GNUC__
#define sj_prefetch(address) __builtin_prefetch(address)
#else
#define sj_prefetch(address) ((void) (address))
#endif

/* The range table index of a scan node, or zero.  Scans have adjacent tags. */
static inline Index
sj_scanned_relid(const Plan *plan)
{
	return nodeTag(plan) >= T_SeqScan && nodeTag(plan) <= T_CustomScan
			   ? ((const Scan *) plan)->scanrelid
			   : 0;
}

#endif /* SJ_COMPAT_H */
