/*
 * sublink_rewrites.h
 *		The rewrites of subqueries.
 */
#ifndef SJ_REWRITE_SUBLINK_REWRITES_H
#define SJ_REWRITE_SUBLINK_REWRITES_H

#include "rewrite/match.h"

extern const SjRewrite sj_set_operation_rewrite;
extern const SjRewrite sj_array_subquery_rewrite;
extern const SjRewrite sj_scalar_to_exists_rewrite;
extern const SjRewrite sj_any_all_rewrite;
extern const SjRewrite sj_flatten_rewrite;
extern const SjRewrite sj_or_keys_rewrite;
extern const SjRewrite sj_probed_in_rewrite;
extern const SjRewrite sj_not_in_rewrite;

#endif /* SJ_REWRITE_SUBLINK_REWRITES_H */
