/*
 * settings.c
 *		The pg_semijoin.* settings.
 */
#include "postgres.h"

#include <float.h>
#include <limits.h>

#include "utils/guc.h"
#include "utils/plancache.h"

#include "compat.h"
#include "settings.h"

#define DEFAULT_MIN_RIGHT_SIZE (8 * 1024)
#define DEFAULT_MIN_RATIO 10.0
#define DEFAULT_SKEW_FACTOR 5.0
#define DEFAULT_SKEW_THRESHOLD (256 * 1024)

bool sj_enabled = false;
int sj_min_right_size = DEFAULT_MIN_RIGHT_SIZE;
double sj_min_ratio = DEFAULT_MIN_RATIO;
double sj_skew_factor = DEFAULT_SKEW_FACTOR;
int sj_skew_threshold = DEFAULT_SKEW_THRESHOLD;

static int mode = SJ_MODE_OFF;
static int feature_modes[SJ_NUM_FEATURES] = {
	SJ_MODE_INHERIT, SJ_MODE_INHERIT, SJ_MODE_INHERIT, SJ_MODE_INHERIT,
	SJ_MODE_INHERIT, SJ_MODE_INHERIT, SJ_MODE_INHERIT};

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

/*
 * Store a mode ahead of the settings machinery, which does so only after the
 * assign hook, and bring everything that depends on it up to date.
 */
static void
assign_any_mode(int *setting, int value)
{
	if (*setting == value)
		return;

	*setting = value;
	sj_enabled = false;
	for (int i = 0; i < SJ_NUM_FEATURES; i++)
		sj_enabled |= sj_feature_mode((SjFeature) i) != SJ_MODE_OFF;
	ResetPlanCache();
}

#define MODE_HOOK(name, setting)                                               \
	static void name(int value, void *extra)                                   \
	{                                                                          \
		assign_any_mode(&(setting), value);                                    \
	}

#define GATE_HOOK(name, type, setting)                                         \
	static void name(type value, void *extra)                                  \
	{                                                                          \
		if (value != (setting))                                                \
			ResetPlanCache();                                                  \
	}

MODE_HOOK(assign_mode, mode)
MODE_HOOK(assign_self_join, feature_modes[SJ_REWRITE_SELF_JOIN])
MODE_HOOK(assign_build_left, feature_modes[SJ_BUILD_LEFT])
MODE_HOOK(assign_summary_join, feature_modes[SJ_SUMMARY_JOIN])
MODE_HOOK(assign_to_semijoin, feature_modes[SJ_REWRITE_TO_SEMIJOIN])
MODE_HOOK(assign_lookup, feature_modes[SJ_SUBQUERY_LOOKUP])
MODE_HOOK(assign_join_filter, feature_modes[SJ_JOIN_FILTER])
MODE_HOOK(assign_keys, feature_modes[SJ_KEYS_TO_INDEX])
GATE_HOOK(assign_min_right_size, int, sj_min_right_size)
GATE_HOOK(assign_min_ratio, double, sj_min_ratio)
GATE_HOOK(assign_skew_factor, double, sj_skew_factor)
GATE_HOOK(assign_skew_threshold, int, sj_skew_threshold)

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
		 "Filters the scans below a hash join by the keys of its other side.",
		 assign_join_filter},
	[SJ_KEYS_TO_INDEX] =
		{PREFIX ".keys_to_index",
		 "Sends the few keys of a subquery to an index, a partition or a shard.",
		 assign_keys},
};

void
sj_define_settings(void)
{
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
		&sj_min_right_size, DEFAULT_MIN_RIGHT_SIZE, 0, INT_MAX, PGC_USERSET,
		GUC_EXPLAIN | GUC_UNIT_KB, NULL, assign_min_right_size, NULL);

	DefineCustomRealVariable(
		PREFIX ".build_left_min_ratio",
		"Sets the least ratio of right bytes to left bytes for a build-left join.",
		NULL, &sj_min_ratio, DEFAULT_MIN_RATIO, 0, DBL_MAX, PGC_USERSET,
		GUC_EXPLAIN, NULL, assign_min_ratio, NULL);

	DefineCustomRealVariable(
		PREFIX ".build_left_skew_factor",
		"Sets how many times an average key's rows make a right key skewed.",
		"Zero turns the skew gate off.", &sj_skew_factor, DEFAULT_SKEW_FACTOR,
		0, DBL_MAX, PGC_USERSET, GUC_EXPLAIN, NULL, assign_skew_factor, NULL);

	DefineCustomIntVariable(
		PREFIX ".build_left_skew_threshold",
		"Sets the size above which a skewed right key rules out a build-left join.",
		NULL, &sj_skew_threshold, DEFAULT_SKEW_THRESHOLD, 0, INT_MAX,
		PGC_USERSET, GUC_EXPLAIN | GUC_UNIT_KB, NULL, assign_skew_threshold,
		NULL);

	MarkGUCPrefixReserved(PREFIX);
}

/* The mode in effect for a feature; never SJ_MODE_INHERIT. */
SjMode
sj_feature_mode(SjFeature feature)
{
	int own = feature_modes[feature];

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
