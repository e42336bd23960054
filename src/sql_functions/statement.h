/*
 * statement.h
 *		Parses the text of one statement, as typed or as normalized.
 */
#ifndef SJ_SQL_FUNCTIONS_STATEMENT_H
#define SJ_SQL_FUNCTIONS_STATEMENT_H

#include "nodes/parsenodes.h"

typedef struct SjStatement
{
	const char *text;
	Query *query; /* analyzed, before rules and row security */
	int cursor_options;
	Oid *param_types;
	int num_params;
} SjStatement;

extern SjStatement sj_parse_statement(const char *text);

#endif /* SJ_SQL_FUNCTIONS_STATEMENT_H */
