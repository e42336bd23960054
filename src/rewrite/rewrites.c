/*
 * rewrites.c
 *		The order of the rewrites.
 */
#include "postgres.h"

#include "rewrite/rewrites.h"

const SjRewrite *const sj_rewrites[] = {
	/* Each may leave an IN or an EXISTS that a later one takes further. */
	&sj_set_operation_rewrite,
	&sj_array_subquery_rewrite,
	&sj_scalar_to_exists_rewrite,
	&sj_any_all_rewrite,
	&sj_flatten_rewrite,

	&sj_left_join_rewrite,
	&sj_having_count_rewrite,

	/* A write leaves an EXISTS in which a self-join can be rewritten. */
	&sj_delete_using_rewrite,
	&sj_update_from_rewrite,

	/* A self-join is better off as an aggregate than as a semi join. */
	&sj_self_join_rewrite,
	&sj_distinct_join_rewrite,

	/* Each of those above may have put joins into a subquery. */
	&sj_subquery_join_rewrite,
	&sj_exists_join_rewrite,

	/* Any of those above may have left an EXISTS with OR between its keys. */
	&sj_or_keys_rewrite,

	/* These wait until every condition has found its level. */
	&sj_probed_in_rewrite,
	&sj_not_in_rewrite,

	/* The joins that made duplicates are gone by now. */
	&sj_needless_distinct_rewrite,

	/* Whatever subquery is left now will run for each row. */
	&sj_late_subquery_rewrite,
	NULL,
};
