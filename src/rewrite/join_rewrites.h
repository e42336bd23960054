/*
 * join_rewrites.h
 *		The rewrites of joins.
 */
#ifndef SJ_REWRITE_JOIN_REWRITES_H
#define SJ_REWRITE_JOIN_REWRITES_H

#include "rewrite/match.h"

extern const SjRewrite sj_left_join_rewrite;
extern const SjRewrite sj_delete_using_rewrite;
extern const SjRewrite sj_self_join_rewrite;
extern const SjRewrite sj_distinct_join_rewrite;
extern const SjRewrite sj_subquery_join_rewrite;
extern const SjRewrite sj_exists_join_rewrite;
extern const SjRewrite sj_update_from_rewrite;
extern const SjRewrite sj_having_count_rewrite;
extern const SjRewrite sj_needless_distinct_rewrite;

#endif /* SJ_REWRITE_JOIN_REWRITES_H */
