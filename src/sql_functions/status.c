/*
 * status.c
 *		pg_semijoin_status(): what is on here, and in new sessions.
 *
 * CREATE EXTENSION gives the same advice as a notice.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "common/settings.h"
#include "common/stats.h"
#include "sql_functions/libraries.h"

PG_FUNCTION_INFO_V1(pg_semijoin_status);
PG_FUNCTION_INFO_V1(pg_semijoin_install_notice);

/* Version 1.0 of the extension has a column for these first features only. */
#define FIRST_FEATURES (SJ_REWRITE_TO_SEMIJOIN + 1)

/* The features go in the order of SjFeature. */
enum
{
	COLUMN_VERSION,
	COLUMN_MODE,
	COLUMN_FIRST_FEATURES,
	COLUMN_PRELOADED = COLUMN_FIRST_FEATURES + FIRST_FEATURES,
	COLUMN_DETAIL,
	NUM_COLUMNS_1_0,
	COLUMN_MORE_FEATURES = NUM_COLUMNS_1_0,
	COLUMN_ENABLED = COLUMN_MORE_FEATURES + SJ_NUM_FEATURES - FIRST_FEATURES,
	COLUMN_STATS_SCOPE,
	NUM_COLUMNS
};

/*
 * Will this user's next session here load the library?  The detail says what
 * loads it, or else what to do.  Our functions are in "schema".
 */
static bool
is_preloaded(Oid schema, const char **detail)
{
	List *libraries;

	if (sj_shared_preloaded())
	{
		*detail = "New sessions load it through shared_preload_libraries.";
		return true;
	}

	if (sj_role_libraries(GetSessionUserId(), &libraries))
		*detail = psprintf(
			"Add pg_semijoin to the session_preload_libraries of role %s, which overrides the database's.",
			quote_identifier(GetUserNameFromId(GetSessionUserId(), false)));
	else
	{
		libraries = sj_database_libraries();
		*detail =
			psprintf("As a superuser, run: SELECT %s();",
					 quote_qualified_identifier(get_namespace_name(schema),
												"pg_semijoin_preload"));
	}
	if (!sj_lists_our_library(libraries))
		return false;

	*detail = "New sessions load it through session_preload_libraries.";
	return true;
}

Datum
pg_semijoin_status(PG_FUNCTION_ARGS)
{
	Oid schema = get_func_namespace(fcinfo->flinfo->fn_oid);
	const char *values[NUM_COLUMNS];
	TupleDesc columns;

	if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
		(columns->natts != NUM_COLUMNS && columns->natts != NUM_COLUMNS_1_0))
		elog(ERROR, "pg_semijoin_status has the wrong result type");

	values[COLUMN_VERSION] = SJ_VERSION;
	values[COLUMN_MODE] = GetConfigOption("pg_semijoin.mode", false, false);
	for (int i = 0; i < SJ_NUM_FEATURES; i++)
	{
		int column = i < FIRST_FEATURES
						 ? COLUMN_FIRST_FEATURES + i
						 : COLUMN_MORE_FEATURES + i - FIRST_FEATURES;

		values[column] = sj_mode_name(sj_feature_mode((SjFeature) i));
	}
	values[COLUMN_PRELOADED] =
		is_preloaded(schema, &values[COLUMN_DETAIL]) ? "t" : "f";
	values[COLUMN_ENABLED] =
		GetConfigOption("pg_semijoin.enabled", false, false);
	values[COLUMN_STATS_SCOPE] = sj_stats_are_shared() ? "cluster" : "session";

	return HeapTupleGetDatum(BuildTupleFromCStrings(
		TupleDescGetAttInMetadata(columns), (char **) values));
}

/* The client_min_messages that CREATE EXTENSION raised to hide notices. */
static int
user_min_messages(void)
{
	const GucStack *saved = sj_find_setting("client_min_messages")->stack;

	if (saved != NULL && saved->state == GUC_SAVE)
		return saved->prior.val.enumval;
	return client_min_messages;
}

Datum
pg_semijoin_install_notice(PG_FUNCTION_ARGS)
{
	const char *advice;
	int nest_level;

	if (user_min_messages() > NOTICE ||
		is_preloaded(get_func_namespace(fcinfo->flinfo->fn_oid), &advice))
		PG_RETURN_VOID();

	nest_level = NewGUCNestLevel();
	set_config_option("client_min_messages", "notice", PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	ereport(NOTICE,
			(errmsg("pg_semijoin is loaded in this session only"),
			 errdetail("In other sessions its settings will have no effect."),
			 errhint("%s", advice)));
	AtEOXact_GUC(true, nest_level);
	PG_RETURN_VOID();
}
