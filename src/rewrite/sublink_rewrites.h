/*
 * sublink_rewrites.h
 *		The rewrites of subqueries.
 */
#ifndef SJ_REWRITE_SUBLINK_REWRITES_H
#define SJ_REWRITE_SUBLINK_REWRITES_H

#include "rewrite/match.h"

extern const SjRewrite sj_not_in_rewrite;

#endif /* SJ_REWRITE_SUBLINK_REWRITES_H */
