/*
 * sql_bodies.c
 *		Is an SQL function more volatile than it is declared?
 *
 * The planner declines to inline such a function, so the plan shows only its
 * provolatile.  A body is read here only if the planner has read it already.
 * Any other may never be called, and need not even parse.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "executor/functions.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analyze/sql_bodies.h"
#include "common/compat.h"
#include "common/context.h"
#include "common/finder.h"

static HeapTuple
function_row(Oid function)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	return tuple;
}

/* Will the planner read the function's body, to see if it can be inlined? */
static bool
may_be_inlined(HeapTuple tuple)
{
	Form_pg_proc function = (Form_pg_proc) GETSTRUCT(tuple);

	return function->prolang == SQLlanguageId && !function->prosecdef &&
		   function->provolatile != PROVOLATILE_VOLATILE &&
		   !function->proretset && function->prorettype != RECORDOID &&
		   heap_attisnull(tuple, Anum_pg_proc_proconfig, NULL) &&
		   sj_function_aclcheck(function->oid, GetUserId()) == ACLCHECK_OK;
}

/* The analyzed body of an SQL function, if that is one statement. */
static Query *
parse_body(HeapTuple tuple, FuncExpr *call)
{
	bool isnull;
	Datum stored =
		SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosqlbody, &isnull);
	ParseState *pstate;
	List *statements;

	if (!isnull)
	{
		Node *body = stringToNode(TextDatumGetCString(stored));

		statements =
			IsA(body, List) ? linitial((List *) body) : list_make1(body);
		return list_length(statements) == 1 ? linitial(statements) : NULL;
	}

	pstate = make_parsestate(NULL);
	pstate->p_sourcetext = TextDatumGetCString(
		SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &isnull));
	statements = pg_parse_query(pstate->p_sourcetext);
	if (list_length(statements) != 1)
		return NULL;

	sql_fn_parser_setup(pstate, prepare_sql_fn_parse_info(tuple, (Node *) call,
														  call->inputcollid));
	return transformTopLevelStmt(pstate, linitial(statements));
}

/*
 * Has a function in a body a default argument or a body that we have not seen?
 * The planner records no dependency on it, so the plan needs one of ours.
 */
static bool
may_hide_more(Oid function, void *context)
{
	HeapTuple tuple;

	if (function < FirstNormalObjectId)
		return false;
	tuple = function_row(function);
	sj_note_function(function);
	return may_be_inlined(tuple) ||
		   ((Form_pg_proc) GETSTRUCT(tuple))->pronargdefaults > 0;
}

static bool
call_may_hide_more(Node *node, SjFinder *finder)
{
	return check_functions_in_node(node, may_hide_more, NULL);
}

bool
sj_hides_volatile_call(Node *node)
{
	FuncExpr *call = (FuncExpr *) node;
	const OpExpr *op = (OpExpr *) node;
	HeapTuple tuple;
	Query *body;

	if (IsA(node, OpExpr) && op->opno >= FirstNormalObjectId)
		call =
			makeFuncExpr(get_opcode(op->opno), op->opresulttype, op->args,
						 op->opcollid, op->inputcollid, COERCE_EXPLICIT_CALL);
	if (!IsA(call, FuncExpr) || call->funcid < FirstNormalObjectId)
		return false;

	tuple = function_row(call->funcid);
	body = may_be_inlined(tuple) ? parse_body(tuple, call) : NULL;
	return body != NULL && body->commandType == CMD_SELECT &&
		   body->rtable == NIL && !body->hasSubLinks &&
		   (contain_volatile_functions((Node *) body->targetList) ||
			sj_find_in_expr(body->targetList, call_may_hide_more, NULL));
}
