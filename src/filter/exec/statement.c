/*
 * statement.c
 *		What the key filters of one running statement share.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "filter/exec/statement.h"

SjFilterStatement *sj_last_filter_statement;

/* Cursors, and functions that run queries, keep several going at once. */
static dlist_head statements = DLIST_STATIC_INIT(statements);

/* NULL if the statement has no filters. */
SjFilterStatement *
sj_find_filter_statement(const EState *estate)
{
	dlist_iter iter;

	dlist_foreach (iter, &statements)
	{
		SjFilterStatement *statement =
			dlist_container(SjFilterStatement, link, iter.cur);

		if (statement->estate == estate)
			return statement;
	}
	return NULL;
}

static void
forget(void *statement)
{
	sj_last_filter_statement = NULL;
	dlist_delete(&((SjFilterStatement *) statement)->link);
}

SjFilterStatement *
sj_begin_filter_statement(EState *estate)
{
	SjFilterStatement *statement = sj_find_filter_statement(estate);
	MemoryContext context = estate->es_query_cxt;

	if (statement == NULL)
	{
		statement = MemoryContextAlloc(context, sizeof(SjFilterStatement));
		*statement =
			(SjFilterStatement){.estate = estate,
								.memory = {context, (Size) work_mem * 1024},
								.cleanup = {.func = forget, .arg = statement}};
		MemoryContextRegisterResetCallback(context, &statement->cleanup);
		dlist_push_head(&statements, &statement->link);
	}
	sj_last_filter_statement = statement;
	return statement;
}
