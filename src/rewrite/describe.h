/*
 * describe.h
 *		Puts a rewrite's decisions into words.
 */
#ifndef SJ_REWRITE_DESCRIBE_H
#define SJ_REWRITE_DESCRIBE_H

#include "rewrite/match.h"

extern void sj_record_match(const SjRewrite *rewrite, const SjMatch *match,
							const char *why);

#endif /* SJ_REWRITE_DESCRIBE_H */
