/*
 * settings.c
 *		The pg_semijoin.* settings.
 *
 * A cached plan suits only the settings that it was made under, so a change
 * resets the plan cache.  But behind a pooler each transaction repeats one SET
 * LOCAL, which its end undoes.  So the end of a transaction only marks the
 * cache as stale.  It is reset if a plan is wanted before the same SET LOCAL
 * has restored the values that the cached plans were made under.
 */
#include "postgres.h"

#include <float.h>
#include <limits.h>

#include "access/xact.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "common/compat.h"
#include "common/settings.h"
#include "common/skip_list.h"

bool sj_enabled = false;
bool sj_plan_cache_is_stale = false;

/*
 * The gates' defaults are cautious.  Below 8MB the join saves little time.
 * Below a ratio of 10 it gains at most about a third, which a wrong estimate
 * can undo.  "make bench ONLY=calibration" measures both.
 */
int sj_min_right_size = 8 * 1024;
double sj_min_ratio = 10;
double sj_skew_factor = 5;
int sj_skew_threshold = 256 * 1024;

static bool enabled = true;
static int mode = SJ_MODE_OFF;
static int feature_modes[SJ_NUM_FEATURES] = {
	SJ_MODE_INHERIT, SJ_MODE_INHERIT, SJ_MODE_INHERIT, SJ_MODE_INHERIT,
	SJ_MODE_INHERIT, SJ_MODE_INHERIT, SJ_MODE_INHERIT};

/* The settings that shape plans.  Each feature's mode goes by its number. */
enum
{
	SETTING_ENABLED = SJ_NUM_FEATURES,
	SETTING_MODE,
	SETTING_MIN_RIGHT_SIZE,
	SETTING_MIN_RATIO,
	SETTING_SKEW_FACTOR,
	SETTING_SKEW_THRESHOLD,
	SETTING_TEMP_FILE_LIMIT, /* whether the server has one */
	NUM_SETTINGS
};

/* Their values now, and those that the cached plans were made under. */
static double current_values[NUM_SETTINGS];
static double cached_values[NUM_SETTINGS];

/* The tail of this list, without "inherit", serves pg_semijoin.mode. */
static const struct config_enum_entry mode_options[] = {
	{"inherit", SJ_MODE_INHERIT, false},
	{"off", SJ_MODE_OFF, false},
	{"on", SJ_MODE_ON, false},
	{"force", SJ_MODE_FORCE, false},
	{"false", SJ_MODE_OFF, true},
	{"true", SJ_MODE_ON, true},
	{"no", SJ_MODE_OFF, true},
	{"yes", SJ_MODE_ON, true},
	{"0", SJ_MODE_OFF, true},
	{"1", SJ_MODE_ON, true},
	{NULL, 0, false}};

void
sj_reset_plan_cache(void)
{
	memcpy(cached_values, current_values, sizeof(cached_values));
	sj_plan_cache_is_stale = false;
	ResetPlanCache();
}

static void
note_change(int setting, double value)
{
	bool ends_transaction =
		GetCurrentTransactionNestLevel() == 1 && !IsTransactionState();

	sj_enabled = false;
	for (int i = 0; i < SJ_NUM_FEATURES; i++)
		sj_enabled |= sj_feature_mode((SjFeature) i) != SJ_MODE_OFF;

	current_values[setting] = value;
	if (value != cached_values[setting] && !ends_transaction)
		sj_reset_plan_cache();

	sj_plan_cache_is_stale = false;
	for (int i = 0; i < NUM_SETTINGS; i++)
		sj_plan_cache_is_stale |= current_values[i] != cached_values[i];
}

/* The server stores a value only after the hook, which needs it in place. */
#define ASSIGN_HOOK(name, type, variable, setting)                             \
	static void name(type value, void *extra)                                  \
	{                                                                          \
		(variable) = value;                                                    \
		note_change(setting, value);                                           \
	}

#define FEATURE_HOOK(name, feature)                                            \
	ASSIGN_HOOK(name, int, feature_modes[feature], feature)

FEATURE_HOOK(assign_self_join, SJ_REWRITE_SELF_JOIN)
FEATURE_HOOK(assign_build_left, SJ_BUILD_LEFT)
FEATURE_HOOK(assign_summary_join, SJ_SUMMARY_JOIN)
FEATURE_HOOK(assign_to_semijoin, SJ_REWRITE_TO_SEMIJOIN)
FEATURE_HOOK(assign_lookup, SJ_SUBQUERY_LOOKUP)
FEATURE_HOOK(assign_join_filter, SJ_JOIN_FILTER)
FEATURE_HOOK(assign_keys, SJ_KEYS_TO_INDEX)
ASSIGN_HOOK(assign_enabled, bool, enabled, SETTING_ENABLED)
ASSIGN_HOOK(assign_mode, int, mode, SETTING_MODE)
ASSIGN_HOOK(assign_min_right_size, int, sj_min_right_size,
			SETTING_MIN_RIGHT_SIZE)
ASSIGN_HOOK(assign_min_ratio, double, sj_min_ratio, SETTING_MIN_RATIO)
ASSIGN_HOOK(assign_skew_factor, double, sj_skew_factor, SETTING_SKEW_FACTOR)
ASSIGN_HOOK(assign_skew_threshold, int, sj_skew_threshold,
			SETTING_SKEW_THRESHOLD)

#define PREFIX "pg_semijoin"

static const struct
{
	const char *setting;
	const char *description;
	GucEnumAssignHook assign;
} features[SJ_NUM_FEATURES] = {
	[SJ_REWRITE_SELF_JOIN] = {PREFIX ".rewrite_self_join",
							  "Rewrites inequality self-joins to aggregates.",
							  assign_self_join},
	[SJ_BUILD_LEFT] =
		{PREFIX ".build_left",
		 "Hashes the left side of a semi or anti join and filters the right side's scan.",
		 assign_build_left},
	[SJ_SUMMARY_JOIN] =
		{PREFIX ".summary_join",
		 "Answers correlated inequalities from a few witness rows per key.",
		 assign_summary_join},
	[SJ_REWRITE_TO_SEMIJOIN] =
		{PREFIX ".rewrite_to_semijoin",
		 "Runs NOT IN, LEFT JOIN with IS NULL, DISTINCT over a join and DELETE USING as semi and anti joins.",
		 assign_to_semijoin},
	[SJ_SUBQUERY_LOOKUP] =
		{PREFIX ".subquery_lookup",
		 "Answers a subquery that keeps being rerun from a key table or a cache.",
		 assign_lookup},
	[SJ_JOIN_FILTER] =
		{PREFIX ".join_filter",
		 "Filters the scans below a join by the keys of its other side.",
		 assign_join_filter},
	[SJ_KEYS_TO_INDEX] =
		{PREFIX ".keys_to_index",
		 "Sends the keys of a join or a subquery to partitions, indexes and shards.",
		 assign_keys},
};

static GucIntAssignHook next_temp_file_limit_hook;

static void
assign_temp_file_limit(int limit, void *extra)
{
	if (next_temp_file_limit_hook != NULL)
		next_temp_file_limit_hook(limit, extra);
	note_change(SETTING_TEMP_FILE_LIMIT, limit >= 0);
}

/*
 * Our join and rewrites are not planned under temp_file_limit, so setting it
 * must reset the plan cache.  It has no hook of its own, so we give it one.
 */
static void
watch_temp_file_limit(void)
{
	struct config_int *setting =
		(struct config_int *) sj_find_setting("temp_file_limit");

	next_temp_file_limit_hook = setting->assign_hook;
	setting->assign_hook = assign_temp_file_limit;
	note_change(SETTING_TEMP_FILE_LIMIT, temp_file_limit >= 0);
}

void
sj_define_settings(void)
{
	static char *skip_query_ids = NULL;

	DefineCustomBoolVariable(
		PREFIX ".enabled", "Allows pg_semijoin to act.",
		"\"off\" overrides the mode of every role, database and session.",
		&enabled, true, PGC_SIGHUP, GUC_EXPLAIN, NULL, assign_enabled, NULL);

	DefineCustomStringVariable(
		PREFIX ".skip_query_ids",
		"Lists the query ids of statements that pg_semijoin leaves alone.",
		NULL, &skip_query_ids, "", PGC_USERSET, GUC_EXPLAIN | GUC_LIST_INPUT,
		sj_check_skip_list, sj_assign_skip_list, NULL);

	DefineCustomEnumVariable(
		PREFIX ".mode",
		"Sets the mode that each feature of pg_semijoin inherits.",
		"\"on\" applies a feature where it is estimated to pay, \"force\" wherever it is safe.",
		&mode, SJ_MODE_OFF, mode_options + 1, PGC_USERSET, GUC_EXPLAIN, NULL,
		assign_mode, NULL);

	for (int i = 0; i < SJ_NUM_FEATURES; i++)
		DefineCustomEnumVariable(features[i].setting, features[i].description,
								 NULL, &feature_modes[i], SJ_MODE_INHERIT,
								 mode_options, PGC_USERSET, GUC_EXPLAIN, NULL,
								 features[i].assign, NULL);

	DefineCustomIntVariable(
		PREFIX ".build_left_min_right_size",
		"Sets the least size of the right side for a build-left join.", NULL,
		&sj_min_right_size, sj_min_right_size, 0, INT_MAX, PGC_USERSET,
		GUC_EXPLAIN | GUC_UNIT_KB, NULL, assign_min_right_size, NULL);

	DefineCustomRealVariable(
		PREFIX ".build_left_min_ratio",
		"Sets the least ratio of right bytes to left bytes for a build-left join.",
		NULL, &sj_min_ratio, sj_min_ratio, 0, DBL_MAX, PGC_USERSET, GUC_EXPLAIN,
		NULL, assign_min_ratio, NULL);

	DefineCustomRealVariable(
		PREFIX ".build_left_skew_factor",
		"Sets how many times an average key's rows make a right key skewed.",
		"Zero turns the skew gate off.", &sj_skew_factor, sj_skew_factor, 0,
		DBL_MAX, PGC_USERSET, GUC_EXPLAIN, NULL, assign_skew_factor, NULL);

	DefineCustomIntVariable(
		PREFIX ".build_left_skew_threshold",
		"Sets the size above which a skewed right key rules out a build-left join.",
		NULL, &sj_skew_threshold, sj_skew_threshold, 0, INT_MAX, PGC_USERSET,
		GUC_EXPLAIN | GUC_UNIT_KB, NULL, assign_skew_threshold, NULL);

	MarkGUCPrefixReserved(PREFIX);
	watch_temp_file_limit();
}

/* The mode in effect for a feature; never SJ_MODE_INHERIT. */
SjMode
sj_feature_mode(SjFeature feature)
{
	int own = feature_modes[feature];

	if (!enabled)
		return SJ_MODE_OFF;
	return (SjMode) (own == SJ_MODE_INHERIT ? mode : own);
}

/* The name of a feature's setting, without the prefix. */
const char *
sj_feature_name(SjFeature feature)
{
	return features[feature].setting + strlen(PREFIX ".");
}

const char *
sj_mode_name(SjMode value)
{
	const struct config_enum_entry *option = mode_options;

	while (option->val != (int) value)
		option++;
	return option->name;
}
