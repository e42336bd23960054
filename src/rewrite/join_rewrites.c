/*
 * join_rewrites.c
 *		The rewrites of joins.
 */
#include "postgres.h"

#include "rewrite/join_rewrites.h"

/*
 * A write leaves an EXISTS in which a self-join can be rewritten.  A self-join
 * is better off as an aggregate than as a semi join.  The joins in an EXISTS
 * come last, as each of the others may put some there.
 */
const SjRewrite *const sj_join_rewrites[] = {&sj_left_join_rewrite,
											 &sj_having_count_rewrite,
											 &sj_delete_using_rewrite,
											 &sj_update_from_rewrite,
											 &sj_self_join_rewrite,
											 &sj_distinct_join_rewrite,
											 &sj_subquery_join_rewrite,
											 &sj_exists_join_rewrite,
											 NULL};

const SjRewrite *const sj_closing_rewrites[] = {&sj_needless_distinct_rewrite,
												NULL};
