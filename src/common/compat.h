/*
 * compat.h
 *		Every difference between the supported server versions.
 *
 * Callers are written against the newest API.
 */
#ifndef SJ_COMMON_COMPAT_H
#define SJ_COMMON_COMPAT_H

#if PG_VERSION_NUM < 140000 || PG_VERSION_NUM >= 190000
#error "pg_semijoin supports PostgreSQL 14 to 18"
#endif

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/tupdesc.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "nodes/plannodes.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "parser/analyze.h"
#include "parser/parse_relation.h"
#include "utils/acl.h"
#include "utils/guc_tables.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

/* ---- Settings and SQL functions ---- */

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#define parse_analyze_varparams(stmt, text, types, count, env)                 \
	parse_analyze_varparams(stmt, text, types, count)
#define sj_is_merge(stmt) false
#else
#define sj_is_merge(stmt) IsA(stmt, MergeStmt)
#endif

/* Version 14 takes requests for shared memory at once, and has no hook. */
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

/* Version 18 has RTE_GROUP and NOT NULL ... NOT VALID. */
#if PG_VERSION_NUM < 180000
#define get_op_index_interpretation(opno) get_op_btree_interpretation(opno)
#define sj_group_exprs(rte) ((void) (rte), NIL)
#define sj_disabled_nodes(plan) 0
#else
#define sj_group_exprs(rte) (((const RangeTblEntry *) (rte))->groupexprs)
#define sj_disabled_nodes(plan) ((plan)->disabled_nodes)
#endif

#if PG_VERSION_NUM < 160000
#define sj_function_aclcheck(function, role)                                   \
	pg_proc_aclcheck(function, role, ACL_EXECUTE)
#define sj_plan_permissions(stmt) ((stmt)->rtable)
#define sj_check_table_privileges(stmt) ExecCheckRTPerms((stmt)->rtable, true)
#define sj_jointree_relids(jointree) get_relids_in_jointree(jointree, false)
#define sj_jointree_tables(jointree) get_relids_in_jointree(jointree, false)
#define sj_drop_unused_permissions(query) ((void) 0)
#define sj_renumber_nulling_joins(var, new_indexes) ((void) 0)
#else
#define sj_function_aclcheck(function, role)                                   \
	object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE)
#define sj_plan_permissions(stmt) ((stmt)->permInfos)
#define sj_check_table_privileges(stmt)                                        \
	ExecCheckPermissions((stmt)->rtable, (stmt)->permInfos, true)
#define sj_jointree_tables(jointree)                                           \
	get_relids_in_jointree(jointree, false, false)
#define sj_jointree_relids(jointree)                                           \
	get_relids_in_jointree(jointree, true, false)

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
#define sj_has_group_entry(query) false
#define sj_expand_entry(rte, rtindex, names, vars)                             \
	expandRTE(rte, rtindex, 0, -1, true, names, vars)
#else
#define sj_ungrouped(query, node)                                              \
	((query)->hasGroupRTE ? flatten_group_exprs(NULL, query, (Node *) (node))  \
						  : (Node *) (node))
#define sj_forget_group_entry(query) ((query)->hasGroupRTE = false)
#define sj_has_group_entry(query) ((query)->hasGroupRTE)
#define sj_expand_entry(rte, rtindex, names, vars)                             \
	expandRTE(rte, rtindex, 0, VAR_RETURNING_DEFAULT, -1, true, names, vars)
#endif

/* From version 16, a Var lists the outer joins that can make it NULL. */
#if PG_VERSION_NUM < 160000
#define sj_add_nulling_join(var, rtindex) ((void) 0)
#define sj_forget_nulling_joins(var, joins) ((void) 0)
#define sj_keep_nulling_joins(var, joins) ((void) 0)
#define sj_has_nulling_joins(var, joins) ((void) (joins), true)
#else
#define sj_keep_nulling_joins(var, joins)                                      \
	((var)->varnullingrels = bms_intersect((var)->varnullingrels, joins))
#define sj_has_nulling_joins(var, joins) bms_equal((var)->varnullingrels, joins)
#define sj_add_nulling_join(var, rtindex)                                      \
	((var)->varnullingrels = bms_add_member((var)->varnullingrels, rtindex))
#define sj_forget_nulling_joins(var, joins)                                    \
	((var)->varnullingrels = bms_difference((var)->varnullingrels, joins))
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

/* From version 17, the planner makes a join of a correlated IN. */
#define SJ_CORE_JOINS_CORRELATED_IN (PG_VERSION_NUM >= 170000)

/* ---- Paths and plans ---- */

#if PG_VERSION_NUM < 150000
#define CUSTOMPATH_SUPPORT_PROJECTION 0 /* taken for granted */
#endif

/* From version 17, core tests a custom join's pseudoconstant clauses. */
#if PG_VERSION_NUM < 170000
#define SJ_CUSTOM_JOINS_TAKE_PSEUDOCONSTANTS false
#define sj_set_custom_restrictinfo(path, clauses) ((void) 0)
#else
#define SJ_CUSTOM_JOINS_TAKE_PSEUDOCONSTANTS true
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

/* The cost of sorting a path into its query's order. */
static inline void
sj_cost_sort(Path *sorted, PlannerInfo *root, const Path *input)
{
#if PG_VERSION_NUM < 180000
	cost_sort(sorted, root, root->query_pathkeys, input->total_cost,
			  input->rows, input->pathtarget->width, 0, work_mem,
			  root->limit_tuples);
#else
	cost_sort(sorted, root, root->query_pathkeys, input->disabled_nodes,
			  input->total_cost, input->rows, input->pathtarget->width, 0,
			  work_mem, root->limit_tuples);
#endif
}

/* From version 15, WHERE row_number <= 20 ends a window function's input. */
#if PG_VERSION_NUM < 150000
#define sj_has_run_condition(plan) false
#define sj_run_condition(window) NIL
#else
#define sj_has_run_condition(plan)                                             \
	(IsA(plan, WindowAgg) && ((const WindowAgg *) (plan))->runCondition != NIL)
#define sj_run_condition(window) ((window)->runCondition)
#endif

/* Version 18 moved the steps of pruning from the node to the statement. */
#if PG_VERSION_NUM < 180000
#define sj_prune_info(stmt, append) ((append)->part_prune_info)
#define sj_prunes_at_run_time(append) ((append)->part_prune_info != NULL)
#else
#define sj_prune_info(stmt, append)                                            \
	((append)->part_prune_index < 0                                            \
		 ? NULL                                                                \
		 : list_nth((stmt)->partPruneInfos, (append)->part_prune_index))
#define sj_prunes_at_run_time(append) ((append)->part_prune_index >= 0)
#endif

/* The expressions of MERGE, which came in 15 and changed in 17. */
#if PG_VERSION_NUM < 150000
#define sj_merge_expressions(write) NIL
#elif PG_VERSION_NUM < 170000
#define sj_merge_expressions(write) ((write)->mergeActionLists)
#else
#define sj_merge_expressions(write)                                            \
	list_make2((write)->mergeActionLists, (write)->mergeJoinConditions)
#endif

/* Expressions that only RETURNING can evaluate. */
#if PG_VERSION_NUM < 170000
#define sj_is_returning_value(node) false
#elif PG_VERSION_NUM < 180000
#define sj_is_returning_value(node) IsA(node, MergeSupportFunc)
#else
#define sj_is_returning_value(node)                                            \
	(IsA(node, MergeSupportFunc) || IsA(node, ReturningExpr))
#endif

/* ---- Executor ---- */

/* Version 18 dropped the last argument of ExecutorRun. */
#if PG_VERSION_NUM < 180000
#define SJ_EXECUTE_ONCE_PARAMETER , bool execute_once
#define SJ_EXECUTE_ONCE_ARGUMENT , execute_once
#else
#define SJ_EXECUTE_ONCE_PARAMETER
#define SJ_EXECUTE_ONCE_ARGUMENT
#endif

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
#define sj_tuples_fetched(rel) ((rel)->pgstat_info->t_counts.t_tuples_fetched)
#else
#include "varatt.h"
#define sj_tuples_returned(rel) ((rel)->pgstat_info->counts.tuples_returned)
#define sj_tuples_fetched(rel) ((rel)->pgstat_info->counts.tuples_fetched)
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

/* Version 17 also began to check make_interval() and negation for overflow. */
#define SJ_INTERVALS_CAN_BE_INFINITE (PG_VERSION_NUM >= 170000)
#define SJ_TIMESTAMP_MI_CHECKS_OVERFLOW (PG_VERSION_NUM >= 160000)

#if PG_VERSION_NUM < 170000
#define INTERVAL_NOT_FINITE(span) false
#endif

/* What DecodeInterval() fills in, and the arguments that point to that. */
#if PG_VERSION_NUM < 150000
typedef struct SjIntervalParts
{
	struct pg_tm tm;
	fsec_t fsec;
} SjIntervalParts;
#define SJ_INTERVAL_PARTS(parts) &(parts).tm, &(parts).fsec
#define sj_interval_from_parts(parts, span)                                    \
	tm2interval(&(parts).tm, (parts).fsec, span)
#else
#define SjIntervalParts struct pg_itm_in
#define SJ_INTERVAL_PARTS(parts) &(parts)
#define sj_interval_from_parts(parts, span) itmin2interval(&(parts), span)
#endif

/* Version 15 began to time temporary files. */
#if PG_VERSION_NUM < 150000
#define sj_add_temp_io_time(counter, elapsed) ((void) (elapsed))
#else
#define sj_add_temp_io_time(counter, elapsed)                                  \
	INSTR_TIME_ADD(pgBufferUsage.counter, elapsed)
#endif

#define SJ_CORE_HAS_RIGHT_SEMI_JOIN (PG_VERSION_NUM >= 180000)
#if PG_VERSION_NUM < 180000
#define sj_is_right_semi(type) false
#else
#define sj_is_right_semi(type) ((type) == JOIN_RIGHT_SEMI)
#endif

/* These format values without naming the functions that do it. */
#if PG_VERSION_NUM < 160000
#define sj_is_sql_json(node) false
#elif PG_VERSION_NUM < 170000
#define sj_is_sql_json(node) IsA(node, JsonConstructorExpr)
#else
#define sj_is_sql_json(node)                                                   \
	(IsA(node, JsonConstructorExpr) || IsA(node, JsonExpr))
#endif

#if PG_VERSION_NUM < 180000
#define sj_index_beginscan(table, index, snapshot, keys)                       \
	index_beginscan(table, index, snapshot, keys, 0)
#else
#define sj_index_beginscan(table, index, snapshot, keys)                       \
	index_beginscan(table, index, snapshot, NULL, keys, 0)
#endif

/* Another scan of the same index, which EXPLAIN counts with the first. */
#if PG_VERSION_NUM < 180000
#define sj_index_beginscan_like(scan, keys)                                    \
	index_beginscan((scan)->heapRelation, (scan)->indexRelation,               \
					(scan)->xs_snapshot, keys, 0)
#define sj_index_beginscan_bitmap(index, snapshot, keys)                       \
	index_beginscan_bitmap(index, snapshot, keys)
#else
#define sj_index_beginscan_like(scan, keys)                                    \
	index_beginscan((scan)->heapRelation, (scan)->indexRelation,               \
					(scan)->xs_snapshot, (scan)->instrument, keys, 0)
#define sj_index_beginscan_bitmap(index, snapshot, keys)                       \
	index_beginscan_bitmap(index, snapshot, NULL, keys)
#endif

#if PG_VERSION_NUM < 180000
#define sj_merge_descends(join, clause)                                        \
	((join)->mergeStrategies[clause] == BTGreaterStrategyNumber)
#else
#define sj_merge_descends(join, clause) ((join)->mergeReversals[clause])
#endif

/* The pages of a TIDBitmap in their order, and then InvalidBlockNumber. */
#if PG_VERSION_NUM < 180000
#define TBMPrivateIterator TBMIterator
#define tbm_begin_private_iterate tbm_begin_iterate

static inline BlockNumber
sj_next_bitmap_page(TBMPrivateIterator *iterator)
{
	TBMIterateResult *page = tbm_iterate(iterator);

	return page != NULL ? page->blockno : InvalidBlockNumber;
}
#else
static inline BlockNumber
sj_next_bitmap_page(TBMPrivateIterator *iterator)
{
	TBMIterateResult page;

	return tbm_private_iterate(iterator, &page) ? page.blockno
												: InvalidBlockNumber;
}
#endif

/* Into the second-level cache, which can wait for more lines at once. */
#ifdef __GNUC__
#define sj_prefetch_for_later(address) __builtin_prefetch(address, 0, 2)
#else
#define sj_prefetch_for_later(address) ((void) (address))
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

#endif /* SJ_COMMON_COMPAT_H */
