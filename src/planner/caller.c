/*
 * caller.c
 *		Will whoever runs a statement fetch all of its rows?
 *
 * PL/pgSQL's SELECT INTO stops after one row, and does not tell the planner.
 * So only two callers are counted on: the client, and a utility statement such
 * as EXECUTE, COPY or CREATE TABLE AS.
 */
#include "postgres.h"

#include "tcop/tcopprot.h"

#include "common/context.h"
#include "planner/caller.h"

SjUtility sj_utility_call;

/* SPI and SQL functions add to the error context before they plan. */
bool
sj_may_be_stopped(const char *query_string, int cursor_options)
{
	if (cursor_options & CURSOR_OPT_FAST_PLAN)
		return true;
	if (sj_context->explain_only ||
		(query_string != NULL && query_string == debug_query_string))
		return false;
	return !sj_utility_call.is_running ||
		   sj_utility_call.callers != error_context_stack;
}
