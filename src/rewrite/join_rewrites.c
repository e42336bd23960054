/*
 * join_rewrites.c
 *		The rewrites of joins.
 */
#include "postgres.h"

#include "rewrite/join_rewrites.h"

/*
 * DELETE USING leaves an EXISTS in which a self-join can be rewritten.  A
 * self-join under DISTINCT is better off as an aggregate than as a semi join.
 */
const SjRewrite *const sj_join_rewrites[] = {
	&sj_left_join_rewrite, &sj_delete_using_rewrite, &sj_self_join_rewrite,
	&sj_distinct_join_rewrite, NULL};
