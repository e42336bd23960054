/*
 * libraries.c
 *		Which libraries a new session in this database will load.
 *
 * This session's own value of session_preload_libraries does not tell: it
 * dates from the connection.  So we read the levels as a new session would.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_db_role_setting.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "common/compat.h"
#include "sql_functions/libraries.h"

/* An entry may have a directory and a file suffix. */
bool
sj_is_our_library(const char *entry)
{
	const char *separator = last_dir_separator(entry);
	const char *file = separator != NULL ? separator + 1 : entry;
	size_t length = strlen(SJ_LIBRARY);

	return strcspn(file, ".") == length &&
		   strncmp(file, SJ_LIBRARY, length) == 0;
}

bool
sj_lists_our_library(List *libraries)
{
	ListCell *lc;

	foreach (lc, libraries)
		if (sj_is_our_library(lfirst(lc)))
			return true;
	return false;
}

/* The server loads nothing from a malformed list. */
static List *
split_libraries(const char *value)
{
	List *libraries;

	if (value == NULL ||
		!SplitDirectoriesString(pstrdup(value), ',', &libraries))
		return NIL;
	return libraries;
}

bool
sj_shared_preloaded(void)
{
	return sj_lists_our_library(
		split_libraries(shared_preload_libraries_string));
}

/* The value that a row of pg_db_role_setting gives the setting, or NULL. */
static char *
value_in_row(HeapTuple row, TupleDesc columns)
{
	const char *prefix = SJ_SESSION_PRELOAD "=";
	bool isnull;
	Datum config =
		heap_getattr(row, Anum_pg_db_role_setting_setconfig, columns, &isnull);
	Datum *items;
	int count;

	if (isnull)
		return NULL;

	deconstruct_array(DatumGetArrayTypeP(config), TEXTOID, -1, false,
					  TYPALIGN_INT, &items, NULL, &count);
	for (int i = 0; i < count; i++)
	{
		char *item = TextDatumGetCString(items[i]);

		if (pg_strncasecmp(item, prefix, strlen(prefix)) == 0)
			return item + strlen(prefix);
	}
	return NULL;
}

/* What ALTER DATABASE or ALTER ROLE set.  InvalidOid stands for all. */
static bool
catalog_libraries(Oid database, Oid role, List **libraries)
{
	Relation catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;
	char *value = NULL;

	ScanKeyInit(&keys[0], Anum_pg_db_role_setting_setdatabase,
				BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(database));
	ScanKeyInit(&keys[1], Anum_pg_db_role_setting_setrole,
				BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(role));
	scan = systable_beginscan(catalog, DbRoleSettingDatidRolidIndexId, true,
							  NULL, lengthof(keys), keys);
	row = systable_getnext(scan);
	if (row != NULL)
		value = value_in_row(row, RelationGetDescr(catalog));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	*libraries = split_libraries(value);
	return value != NULL;
}

static List *
config_file_libraries(void)
{
	ConfigVariable *head = NULL;
	ConfigVariable *tail = NULL;
	const char *value = NULL;

	/* As at a reload, a bad line is skipped and the last good one wins. */
	ParseConfigFile(ConfigFileName, true, NULL, 0, 0, DEBUG2, &head, &tail);
	ParseConfigFile(PG_AUTOCONF_FILENAME, false, NULL, 0, 0, DEBUG2, &head,
					&tail);
	for (ConfigVariable *line = head; line != NULL; line = line->next)
		if (!line->ignore && pg_strcasecmp(line->name, SJ_SESSION_PRELOAD) == 0)
			value = line->value;
	return split_libraries(value);
}

static List *
server_libraries(void)
{
	const struct config_string *setting =
		(struct config_string *) sj_find_setting(SJ_SESSION_PRELOAD);

	/* A session that began with an override has forgotten the server's list. */
	if (setting->gen.reset_source > PGC_S_ARGV)
		return config_file_libraries();
	return split_libraries(setting->reset_val);
}

/* Returns false if the role has no list of its own. */
bool
sj_role_libraries(Oid role, List **libraries)
{
	return catalog_libraries(MyDatabaseId, role, libraries) ||
		   catalog_libraries(InvalidOid, role, libraries);
}

List *
sj_database_libraries(void)
{
	List *libraries;

	if (catalog_libraries(MyDatabaseId, InvalidOid, &libraries))
		return libraries;
	return sj_inherited_libraries();
}

List *
sj_inherited_libraries(void)
{
	List *libraries;

	if (catalog_libraries(InvalidOid, InvalidOid, &libraries))
		return libraries;
	return server_libraries();
}

List *
sj_roles_with_libraries(void)
{
	Relation catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
	SysScanDesc scan =
		systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *roles = NIL;
	HeapTuple row;

	while ((row = systable_getnext(scan)) != NULL)
	{
		Form_pg_db_role_setting form = (Form_pg_db_role_setting) GETSTRUCT(row);

		CHECK_FOR_INTERRUPTS();
		if (OidIsValid(form->setrole) &&
			(form->setdatabase == MyDatabaseId ||
			 !OidIsValid(form->setdatabase)) &&
			value_in_row(row, RelationGetDescr(catalog)) != NULL)
			roles = list_append_unique_oid(roles, form->setrole);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	list_sort(roles, list_oid_cmp);
	return roles;
}
