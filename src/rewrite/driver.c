/*
 * driver.c
 *		Plans a statement in its best form.
 */
#include "postgres.h"

#include "rewrite/driver.h"

PlannedStmt *
sj_plan_best_form(planner_hook_type next, Query *parse,
				  const char *query_string, int cursor_options,
				  ParamListInfo params)
{
	return next(parse, query_string, cursor_options, params);
}
