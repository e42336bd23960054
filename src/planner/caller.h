/*
 * caller.h
 *		Will whoever runs a statement fetch all of its rows?
 */
#ifndef SJ_PLANNER_CALLER_H
#define SJ_PLANNER_CALLER_H

/* The utility statement that is running, if any. */
typedef struct SjUtility
{
	bool is_running;
	ErrorContextCallback *callers; /* error_context_stack when it began */
} SjUtility;

extern SjUtility sj_utility_call;

extern bool sj_may_be_stopped(const char *query_string, int cursor_options);

#endif /* SJ_PLANNER_CALLER_H */
