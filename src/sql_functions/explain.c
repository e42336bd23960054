/*
 * explain.c
 *		pg_semijoin_explain(): the decision log of one statement, as rows.
 *
 * The statement is planned in a subtransaction that is always rolled back.
 * That restores the settings, and frees the locks and memory of planning, so
 * one query can try thousands of statements.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "common/decision.h"
#include "common/finder.h"
#include "common/settings.h"
#include "common/skip_list.h"
#include "common/subtransaction.h"
#include "sql_functions/permissions.h"
#include "sql_functions/statement.h"

PG_FUNCTION_INFO_V1(pg_semijoin_explain);

enum
{
	COLUMN_FEATURE,
	COLUMN_APPLIED,
	COLUMN_REASON,
	COLUMN_DETAIL,
	NUM_COLUMNS
};

/* Append a row to the function's result.  A NULL string is an SQL NULL. */
static void
add_row(FuncCallContext *call, const char *feature, bool applied,
		const char *reason, const char *detail)
{
	MemoryContext old = MemoryContextSwitchTo(call->multi_call_memory_ctx);
	const char *values[NUM_COLUMNS] = {[COLUMN_FEATURE] = feature,
									   [COLUMN_APPLIED] = applied ? "t" : "f",
									   [COLUMN_REASON] = reason,
									   [COLUMN_DETAIL] = detail};

	call->user_fctx =
		lappend(call->user_fctx,
				BuildTupleFromCStrings(call->attinmeta, (char **) values));
	MemoryContextSwitchTo(old);
}

/* Point an error's cursor into the argument, not into the calling query. */
static void
locate_error(void *sql)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(sql);
	}
}

/* While pg_semijoin.mode is off, answer for "on". */
static void
assume_mode_on(void)
{
	const char *name = "pg_semijoin.mode";

	if (strcmp(GetConfigOption(name, false, false),
			   sj_mode_name(SJ_MODE_OFF)) == 0)
		set_config_option(name, sj_mode_name(SJ_MODE_ON), PGC_USERSET,
						  PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);

	if (!sj_enabled)
		ereport(
			NOTICE,
			(errmsg("every feature of pg_semijoin is set to off"),
			 errhint("pg_semijoin_status() shows the settings to change.")));
}

/* Would a reader expect a row about this Query, even if nothing matches? */
static bool
tests_existence(Node *node, SjFinder *finder)
{
	const Query *query = (const Query *) node;

	return IsA(node, Query) &&
		   (query->hasSubLinks ||
			(query->distinctClause != NIL && list_length(query->rtable) > 1));
}

static void
explain_query(FuncCallContext *call, const SjStatement *statement, Query *query)
{
	bool owes_answer =
		sj_enabled && sj_find_in_query(query, tests_existence, NULL, 0);
	List *decisions = NIL;
	PlannedStmt *plan;
	ListCell *lc;

	/* Or pg_stat_statements would count this planning. */
	if (!sj_is_skipped(query->queryId))
		query->queryId = 0;

	sj_log_reader = &decisions;
	plan =
		pg_plan_query(query, statement->text, statement->cursor_options, NULL);
	sj_log_reader = NULL;
	sj_check_plan_privileges(plan);

	if (decisions == NIL && owes_answer)
		add_row(call, sj_feature_name(SJ_REWRITE_TO_SEMIJOIN), false,
				sj_reason(SJ_REFUSE_NOTHING_TO_IMPROVE)->code,
				sj_reason_text(SJ_REFUSE_NOTHING_TO_IMPROVE));

	foreach (lc, decisions)
	{
		const SjDecision *decision = lfirst(lc);

		add_row(call, sj_feature_name(decision->feature),
				decision->verdict == SJ_ACCEPT,
				sj_reason(decision->verdict)->code, decision->detail);
	}
}

static void
explain_text(void *call_info)
{
	FunctionCallInfo fcinfo = call_info;
	FuncCallContext *call = SRF_PERCALL_SETUP();
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	ErrorContextCallback callback = {
		.previous = error_context_stack, .callback = locate_error, .arg = sql};
	SjStatement statement;
	List *queries;
	ListCell *lc;

	error_context_stack = &callback;
	assume_mode_on();
	statement = sj_parse_statement(sql);

	/* Rules can make it several queries, or none, or add a NOTIFY. */
	queries = QueryRewrite(statement.query);
	foreach (lc, queries)
		if (lfirst_node(Query, lc)->commandType != CMD_UTILITY)
			explain_query(call, &statement, lfirst(lc));
	error_context_stack = callback.previous;
}

static void
collect_rows(FunctionCallInfo fcinfo, FuncCallContext *call)
{
	bool catch_errors = PG_NARGS() > 1 && PG_GETARG_BOOL(1);
	MemoryContext old = MemoryContextSwitchTo(call->multi_call_memory_ctx);
	TupleDesc columns;
	ErrorData *error;

	if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
		columns->natts != NUM_COLUMNS)
		elog(ERROR, "pg_semijoin_explain has the wrong result type");
	call->attinmeta = TupleDescGetAttInMetadata(columns);
	MemoryContextSwitchTo(old);

	error = sj_run_in_subtransaction(explain_text, fcinfo, false);
	sj_log_reader = NULL;
	if (error == NULL)
		return;

	/* A cancel or a timeout is meant for the caller. */
	if (!catch_errors ||
		ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_OPERATOR_INTERVENTION)
		ReThrowError(error);

	call->user_fctx = NIL;
	add_row(call, NULL, false, "error", error->message);
}

Datum
pg_semijoin_explain(PG_FUNCTION_ARGS)
{
	FuncCallContext *call;
	HeapTuple row;

	if (SRF_IS_FIRSTCALL())
		collect_rows(fcinfo, SRF_FIRSTCALL_INIT());

	call = SRF_PERCALL_SETUP();
	if (call->call_cntr == (uint64) list_length(call->user_fctx))
		SRF_RETURN_DONE(call);

	row = list_nth(call->user_fctx, (int) call->call_cntr);
	SRF_RETURN_NEXT(call, HeapTupleGetDatum(row));
}
