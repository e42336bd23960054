/*
 * settings.h
 *		The pg_semijoin.* settings.
 */
#ifndef SJ_COMMON_SETTINGS_H
#define SJ_COMMON_SETTINGS_H

typedef enum SjMode
{
	SJ_MODE_OFF,
	SJ_MODE_ON,
	SJ_MODE_FORCE,
	SJ_MODE_INHERIT /* only as the stored value of a feature's setting */
} SjMode;

typedef enum SjFeature
{
	SJ_REWRITE_SELF_JOIN,
	SJ_BUILD_LEFT,
	SJ_SUMMARY_JOIN,
	SJ_REWRITE_TO_SEMIJOIN,
	SJ_SUBQUERY_LOOKUP,
	SJ_JOIN_FILTER,
	SJ_KEYS_TO_INDEX,
	SJ_NUM_FEATURES
} SjFeature;

#define SJ_FEATURE_BIT(feature) (1U << (feature))

/* Is any feature on or forced?  The one test that a hook pays while off. */
extern bool sj_enabled;

/* If so, call sj_reset_plan_cache() before a plan is made or used. */
extern bool sj_plan_cache_is_stale;

/* The build-left gates.  Sizes are in kilobytes. */
extern int sj_min_right_size;
extern double sj_min_ratio;
extern double sj_skew_factor;
extern int sj_skew_threshold;

extern void sj_define_settings(void);
extern void sj_reset_plan_cache(void);
extern SjMode sj_feature_mode(SjFeature feature);
extern const char *sj_feature_name(SjFeature feature);
extern const char *sj_mode_name(SjMode value);

#endif /* SJ_COMMON_SETTINGS_H */
