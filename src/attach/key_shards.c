/*
 * key_shards.c
 *		Sends the left keys of a semi or anti join to a postgres_fdw scan.
 *
 * The remote query becomes
 *
 *		SELECT * FROM (as it was) s(c1, c2)
 *		WHERE ($1 IS NULL OR c1 = ANY ($1))
 *		  AND ($2 IS NULL OR c1 BETWEEN $2 AND $3)
 *
 * and an InitPlan sets the parameters.  The shard plans with their values, so
 * it sees a list, a range or no condition at all.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "foreign/foreign.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "attach/key_notes.h"
#include "attach/key_query.h"
#include "attach/key_shards.h"
#include "attach/scan_notes.h"
#include "decision.h"
#include "plan_tree.h"

/* The first two members of postgres_fdw's private list. */
#define REMOTE_SQL 0
#define RETRIEVED_COLUMNS 1

static bool
is_postgres_fdw(Oid server)
{
	Oid handler =
		GetForeignDataWrapper(GetForeignServer(server)->fdwid)->fdwhandler;
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(handler));
	bool isnull;
	bool result;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", handler);
	result = strcmp(TextDatumGetCString(SysCacheGetAttr(
						PROCOID, tuple, Anum_pg_proc_prosrc, &isnull)),
					"postgres_fdw_handler") == 0;
	ReleaseSysCache(tuple);
	return result;
}

/* Types whose order is the same on every server. */
static bool
has_fixed_order(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID ||
		   type == UUIDOID || type == DATEOID;
}

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

/* Will the shard find equal all that we do? */
static bool
compares_alike(const SjShardNote *note, Oid column_type, Oid key_type)
{
	if (note->opno >= FirstGenbkiObjectId ||
		strcmp(get_opname(note->opno), "=") != 0)
		return false;
	if (is_text(column_type) && is_text(key_type))
		return OidIsValid(note->collation) &&
			   get_collation_isdeterministic(note->collation);
	return has_fixed_order(column_type) && has_fixed_order(key_type);
}

/* The remote column may have another type than it is declared with here. */
static char *
restrict_query(const char *sql, int columns, int key, Oid column_type,
			   Oid key_type)
{
	char *column = psprintf("c%d::%s", key + 1, format_type_be(column_type));
	char *type = format_type_be(key_type);
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "SELECT * FROM (%s) s(c1", sql);
	for (int i = 2; i <= columns; i++)
		appendStringInfo(&text, ", c%d", i);
	appendStringInfo(&text,
					 ") WHERE ($1::%s[] IS NULL OR %s = ANY ($1))"
					 " AND ($2::%s IS NULL OR %s BETWEEN $2 AND $3::%s)",
					 type, column, type, column, type);
	return text.data;
}

/* Add a subplan that is run once, and return the parameters that it sets. */
static List *
add_initplan(PlannedStmt *stmt, Plan *user, CustomScan *node, Oid key_type)
{
	SubPlan *initplan = makeNode(SubPlan);
	List *params = NIL;

	for (int i = 0; i < SJ_NUM_SHARD_COLUMNS; i++)
	{
		Param *param = makeNode(Param);
		Oid type = i == SJ_SHARD_LIST ? get_array_type(key_type) : key_type;
		Const *column = makeNullConst(type, -1, get_typcollation(type));

		param->paramkind = PARAM_EXEC;
		param->paramid = sj_add_exec_param(stmt, type);
		param->paramtype = type;
		param->paramtypmod = -1;
		param->paramcollid = column->constcollid;
		param->location = -1;
		params = lappend(params, param);
		initplan->setParam = lappend_int(initplan->setParam, param->paramid);
		node->scan.plan.targetlist =
			lappend(node->scan.plan.targetlist,
					makeTargetEntry((Expr *) column, (AttrNumber) (i + 1), NULL,
									false));
	}

	stmt->subplans = lappend(stmt->subplans, node);
	initplan->subLinkType = ROWCOMPARE_SUBLINK;
	initplan->plan_id = list_length(stmt->subplans);
	initplan->plan_name = psprintf("InitPlan %d", initplan->plan_id);
	user->initPlan = lappend(user->initPlan, initplan);
	return params;
}

static int
position_of(List *columns, AttrNumber column)
{
	ListCell *lc;

	foreach (lc, columns)
		if (lfirst_int(lc) == column)
			return foreach_current_index(lc);
	return -1;
}

static SjVerdict
send_keys(PlannedStmt *stmt, ForeignScan *scan, SjShardNote *note, bool limited,
		  int *next_node_id)
{
	Oid relid = rt_fetch(scan->scan.scanrelid, stmt->rtable)->relid;
	AttrNumber column = sj_column_in(&note->origin, relid);
	Oid column_type = get_atttype(relid, column);
	Oid key_type = exprType(
		(Node *) linitial_node(TargetEntry, note->keys->targetList)->expr);
	List *retrieved = list_nth(scan->fdw_private, RETRIEVED_COLUMNS);
	int position = position_of(retrieved, column);
	ListCell *sql = list_nth_cell(scan->fdw_private, REMOTE_SQL);
	SjShardSpec spec = {
		.forced = sj_feature_mode(SJ_KEYS_TO_INDEX) == SJ_MODE_FORCE,
		.has_range = has_fixed_order(key_type),
		.shard_rows =
			limited ? 0 : (int) Min(scan->scan.plan.plan_rows, INT_MAX)};
	SjVerdict verdict;
	CustomScan *node;

	if (position < 0 || !compares_alike(note, column_type, key_type))
		return SJ_REFUSE_REMOTE_COMPARISON;
	verdict =
		sj_make_key_source(stmt, note->keys, false, &note->param, &spec.source);
	if (verdict != SJ_ACCEPT)
		return verdict;

	if (*next_node_id == 0)
		*next_node_id = sj_unused_node_id(stmt);
	node = makeNode(CustomScan);
	node->methods = &sj_shard_keys_methods;
	node->custom_private = sj_encode_shard(&spec);
	node->scan.plan.plan_node_id = (*next_node_id)++;
	node->scan.plan.plan_rows = 1;

	scan->fdw_exprs = add_initplan(stmt, &scan->scan.plan, node, key_type);
	lfirst(sql) =
		makeString(restrict_query(strVal(lfirst(sql)), list_length(retrieved),
								  position, column_type, key_type));
	return SJ_ACCEPT;
}

/* A scan that has parameters already is sent its keys one by one. */
void
sj_send_keys_to_shard(PlannedStmt *stmt, ForeignScan *scan, bool limited,
					  int *next_node_id)
{
	RangeTblEntry *table;
	SjShardNote *note;
	SjVerdict verdict;

	if (scan->scan.scanrelid == 0 || scan->operation != CMD_SELECT ||
		scan->fdw_exprs != NIL)
		return;

	table = rt_fetch(scan->scan.scanrelid, stmt->rtable);
	note = sj_shard_note(sj_key_table_mark(table));
	if (note == NULL || !is_postgres_fdw(scan->fs_server))
		return;

	verdict = send_keys(stmt, scan, note, limited, next_node_id);
	sj_decide(SJ_KEYS_TO_INDEX, verdict, "foreign scan of %s: %s",
			  quote_identifier(table->eref->aliasname),
			  verdict == SJ_ACCEPT ? "it is sent the left keys, or their range"
								   : sj_reason_text(verdict));
}
