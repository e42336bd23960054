/*
 * rewrites.h
 *		Every rewrite.
 */
#ifndef SJ_REWRITE_REWRITES_H
#define SJ_REWRITE_REWRITES_H

#include "rewrite/match.h"

/* In the order in which they run, and then NULL. */
extern const SjRewrite *const sj_rewrites[];

extern const SjRewrite sj_any_all_rewrite;
extern const SjRewrite sj_array_subquery_rewrite;
extern const SjRewrite sj_delete_using_rewrite;
extern const SjRewrite sj_distinct_join_rewrite;
extern const SjRewrite sj_exists_join_rewrite;
extern const SjRewrite sj_flatten_rewrite;
extern const SjRewrite sj_having_count_rewrite;
extern const SjRewrite sj_left_join_rewrite;
extern const SjRewrite sj_needless_distinct_rewrite;
extern const SjRewrite sj_late_subquery_rewrite;
extern const SjRewrite sj_not_in_rewrite;
extern const SjRewrite sj_or_keys_rewrite;
extern const SjRewrite sj_probed_in_rewrite;
extern const SjRewrite sj_scalar_to_exists_rewrite;
extern const SjRewrite sj_self_join_rewrite;
extern const SjRewrite sj_set_operation_rewrite;
extern const SjRewrite sj_subquery_join_rewrite;
extern const SjRewrite sj_update_from_rewrite;

#endif /* SJ_REWRITE_REWRITES_H */
