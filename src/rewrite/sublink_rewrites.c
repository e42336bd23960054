/*
 * sublink_rewrites.c
 *		The rewrites of subqueries.
 */
#include "postgres.h"

#include "rewrite/sublink_rewrites.h"

const SjRewrite *const sj_early_rewrites[] = {NULL};

/* NOT IN comes last, once every condition has found its level. */
const SjRewrite *const sj_late_rewrites[] = {&sj_not_in_rewrite, NULL};
