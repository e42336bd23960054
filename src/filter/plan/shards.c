/*
 * shards.c
 *		Lets a postgres_fdw scan ship a join's keys.
 *
 * The wrapper is asked to plan the same scan again, with one more condition:
 *
 *		$1 IS NULL OR column::type = ANY ($1)
 *
 * It writes the SQL and sends the parameter itself.  No estimate has changed,
 * and while nobody sets the parameter the shard folds the condition away.
 *
 * The remote column may have another type than the one declared.  The cast then
 * reads it as our server would, and otherwise does nothing.  That holds for the
 * types below; text, for one, may come back padded.  Such a cast can fail, so
 * it must not meet a row that the scan's other remote conditions reject.  The
 * shard may test conditions in any order, so those are repeated within ours.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "common/compat.h"
#include "filter/plan/shards.h"
#include "plantree/hazards.h"

/* A key takes the shard as long to read and plan as sending a row or two. */
#define ROWS_PER_KEY 8
#define FREE_KEYS 200

/* The estimate for a table that was never analyzed says nothing. */
#define KEYS_FOR_UNKNOWN_TABLE 2000

static bool
is_postgres_fdw(const RelOptInfo *rel)
{
	Oid handler = GetForeignDataWrapper(GetForeignServer(rel->serverid)->fdwid)
					  ->fdwhandler;

	return strcmp(get_func_name(handler), "postgres_fdw_handler") == 0;
}

static ForeignScan *
plan_again(const SjKeyedScan *keyed, ForeignPath *path, List *clauses)
{
	RelOptInfo *rel = keyed->note->rel;
	PlannerInfo *root = keyed->note->root;

	return rel->fdwroutine->GetForeignPlan(
		root, rel, planner_rt_fetch(rel->relid, root)->relid, path, NIL,
		clauses, NULL);
}

/* The path for which the wrapper writes the scan's own SQL, or NULL. */
static ForeignPath *
find_path(const SjKeyedScan *keyed)
{
	const ForeignScan *scan = (ForeignScan *) keyed->scan;
	ListCell *lc;

	foreach (lc, keyed->note->rel->pathlist)
	{
		ForeignPath *path = lfirst(lc);

		if (IsA(path, ForeignPath) && path->path.param_info == NULL &&
			equal(plan_again(keyed, path, keyed->note->rel->baserestrictinfo)
					  ->fdw_private,
				  scan->fdw_private))
			return path;
	}
	return NULL;
}

/*
 * Under EvalPlanQual another copy of the plan would inherit the keys.  A scan
 * that has the keys of a lower join has other SQL by now, and is left alone.
 * So is one whose remote conditions are too slow to be repeated.
 */
bool
sj_use_shard(const SjKeyedScan *keyed, SjUseSpec *use)
{
	const ForeignScan *scan = (ForeignScan *) keyed->scan;
	const RelOptInfo *rel = keyed->note->rel;
	const PlannedStmt *stmt = keyed->request->stmt;
	Oid type = keyed->column->vartype;

	if (!IsA(scan, ForeignScan) || scan->operation != CMD_SELECT ||
		stmt->rowMarks != NIL || type != use->key_type ||
		!(sj_is_integer_type(type) || type == UUIDOID || type == DATEOID) ||
		sj_may_take_long(scan->fdw_recheck_quals) || !is_postgres_fdw(rel) ||
		find_path(keyed) == NULL)
		return false;

	use->relation = rt_fetch(scan->scan.scanrelid, stmt->rtable)->relid;
	use->max_keys =
		use->forced ? PG_INT32_MAX
		: rel->pages <= 10
			? KEYS_FOR_UNKNOWN_TABLE
			: (int) Min(FREE_KEYS + scan->scan.plan.plan_rows / ROWS_PER_KEY,
						PG_INT32_MAX);
	return true;
}

static NullTest *
make_is_null(void *value)
{
	NullTest *test = makeNode(NullTest);

	test->arg = value;
	test->nulltesttype = IS_NULL;
	return test;
}

static Expr *
make_condition(const SjKeyedScan *keyed, const SjUseSpec *use, Param *keys,
			   List *remote)
{
	Var *column =
		makeVar((int) keyed->note->rel->relid, keyed->column->varattno,
				use->key_type, -1, InvalidOid, 0);
	ScalarArrayOpExpr *any = makeNode(ScalarArrayOpExpr);

	any->opno = use->opno;
	any->opfuncid = get_opcode(use->opno);
	any->useOr = true;
	any->args = list_make2(makeRelabelType((Expr *) column, use->key_type, -1,
										   InvalidOid, COERCE_EXPLICIT_CAST),
						   keys);
	if (remote == NIL)
		return make_orclause(list_make2(make_is_null(keys), any));
	return make_orclause(list_make4(
		make_is_null(keys), make_notclause(make_ands_explicit(remote)),
		make_is_null(make_ands_explicit(remote)), any));
}

static Param *
add_param(PlannedStmt *stmt, Oid type)
{
	Param *param =
		(Param *) sj_make_param(PARAM_EXEC, list_length(stmt->paramExecTypes),
								(Node *) makeNullConst(type, -1, InvalidOid));

	stmt->paramExecTypes = lappend_oid(stmt->paramExecTypes, type);
	return param;
}

/* A parameter begins as zero, not NULL, so another says that it is set. */
static Expr *
keys_if_set(Param *keys, Param *is_set)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = (Expr *) is_set;
	when->result = (Expr *) keys;
	choice->casetype = keys->paramtype;
	choice->args = list_make1(when);
	choice->defresult = (Expr *) sj_make_null((Node *) keys);
	return (Expr *) choice;
}

/*
 * Change the scan, once the filter has been accepted.  The wrapper numbers its
 * parameters as it meets them: ours comes after those of the other conditions,
 * and before those of an ORDER BY.
 */
void
sj_add_shard_condition(PlannedStmt *stmt, const SjKeyedShard *shard)
{
	const SjKeyedScan *keyed = &shard->keyed;
	SjUseSpec *use = shard->use;
	ForeignScan *scan = (ForeignScan *) keyed->scan;
	Param *keys = add_param(stmt, get_array_type(use->key_type));
	Param *is_set = add_param(stmt, BOOLOID);
	ForeignPath *path = find_path(keyed);
	List *clauses = keyed->note->rel->baserestrictinfo;
	Expr *condition;
	ForeignScan *with_keys;
	ListCell *lc;

	use->param = keys->paramid;
	if (path == NULL)
		return;
	condition = make_condition(
		keyed, use, keys, plan_again(keyed, path, clauses)->fdw_recheck_quals);
	with_keys = plan_again(
		keyed, path,
		lappend(list_copy(clauses),
				make_simple_restrictinfo(keyed->note->root, condition)));
	if (list_length(with_keys->fdw_exprs) != list_length(scan->fdw_exprs) + 1)
		elog(ERROR, "postgres_fdw did not ship the keys");

	scan->fdw_private = with_keys->fdw_private;
	foreach (lc, with_keys->fdw_exprs)
	{
		if (equal(lfirst(lc), keys))
			scan->fdw_exprs =
				list_insert_nth(scan->fdw_exprs, foreach_current_index(lc),
								keys_if_set(keys, is_set));
	}
}
