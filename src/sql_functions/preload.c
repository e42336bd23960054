/*
 * preload.c
 *		pg_semijoin_preload(): load the library in this database's new sessions.
 *
 * A database's session_preload_libraries replaces the server's, so a bare
 * ALTER DATABASE would unload whatever the database inherited.
 */
#include "postgres.h"

#include "catalog/pg_database.h"
#include "commands/dbcommands.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/builtins.h"

#include "sql_functions/libraries.h"

PG_FUNCTION_INFO_V1(pg_semijoin_preload);

/*
 * ALTER DATABASE cannot spell an empty list, nor can pg_dump restore one.
 * This library is always there and changes nothing.
 */
#define FILLER_LIBRARY "plpgsql"

static List *
without_our_library(List *libraries)
{
	List *others = NIL;
	ListCell *lc;

	foreach (lc, libraries)
		if (!sj_is_our_library(lfirst(lc)))
			others = lappend(others, lfirst(lc));
	return others;
}

/* The list as the arguments of SET. */
static char *
quote_libraries(List *libraries)
{
	StringInfoData text;
	ListCell *lc;

	initStringInfo(&text);
	foreach (lc, libraries)
		appendStringInfo(&text, "%s%s", text.len > 0 ? ", " : "",
						 quote_literal_cstr(lfirst(lc)));
	return text.data;
}

static void
set_database_libraries(List *libraries)
{
	const char *value = quote_libraries(libraries);
	char *command;

	/* With nothing to add to the server's list, follow its later changes. */
	if (strcmp(value, quote_libraries(sj_inherited_libraries())) == 0)
		value = "DEFAULT";
	else if (libraries == NIL)
		value = FILLER_LIBRARY;

	command =
		psprintf("ALTER DATABASE %s SET " SJ_SESSION_PRELOAD " TO %s",
				 quote_identifier(get_database_name(MyDatabaseId)), value);
	SPI_connect();
	if (SPI_execute(command, false, 0) != SPI_OK_UTILITY)
		elog(ERROR, "could not run %s", command);
	SPI_finish();
}

/* Name the settings that outrank the database's, and say the opposite. */
static void
warn_of_overrides(bool enabled)
{
	List *roles;
	ListCell *lc;

	if (sj_shared_preloaded())
	{
		if (!enabled)
			ereport(
				WARNING,
				(errmsg("shared_preload_libraries still loads pg_semijoin"),
				 errhint("Take it out of that list and restart the server.")));
		return;
	}

	roles = sj_roles_with_libraries();
	foreach (lc, roles)
	{
		const char *role = GetUserNameFromId(lfirst_oid(lc), false);
		List *libraries;

		if (sj_role_libraries(lfirst_oid(lc), &libraries) &&
			sj_lists_our_library(libraries) != enabled)
			ereport(
				WARNING,
				(enabled
					 ? errmsg(
						   "sessions of role \"%s\" will not load pg_semijoin",
						   role)
					 : errmsg(
						   "sessions of role \"%s\" will still load pg_semijoin",
						   role),
				 errdetail("The role has its own session_preload_libraries."),
				 errhint("Change that list with ALTER ROLE.")));
	}
}

Datum
pg_semijoin_preload(PG_FUNCTION_ARGS)
{
	List *libraries;
	bool enabled;

	if (!superuser())
		ereport(
			ERROR,
			(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			 errmsg("permission denied to change session_preload_libraries"),
			 errdetail("Only superusers may call pg_semijoin_preload().")));
	if (PG_ARGISNULL(0))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("argument \"enabled\" must not be null")));
	enabled = PG_GETARG_BOOL(0);
	PreventCommandIfReadOnly("pg_semijoin_preload()");

	/* Let concurrent calls take turns, each reading what the last one wrote. */
	LockSharedObject(DatabaseRelationId, MyDatabaseId, 0,
					 ShareUpdateExclusiveLock);

	libraries = sj_database_libraries();
	if (sj_lists_our_library(libraries) != enabled)
		set_database_libraries(enabled ? lappend(libraries, SJ_LIBRARY)
									   : without_our_library(libraries));
	warn_of_overrides(enabled);
	PG_RETURN_VOID();
}
