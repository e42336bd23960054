/*
 * sublink_rewrites.c
 *		The rewrites of subqueries.
 */
#include "postgres.h"

#include "rewrite/sublink_rewrites.h"

/* Each may leave an IN or an EXISTS that a later one takes further. */
const SjRewrite *const sj_early_rewrites[] = {&sj_set_operation_rewrite,
											  &sj_array_subquery_rewrite,
											  &sj_scalar_to_exists_rewrite,
											  &sj_any_all_rewrite,
											  &sj_flatten_rewrite,
											  &sj_or_keys_rewrite,
											  NULL};

/* NOT IN comes last, once every condition has found its level. */
const SjRewrite *const sj_late_rewrites[] = {&sj_probed_in_rewrite,
											 &sj_not_in_rewrite, NULL};
