/*
 * describe.h
 *		Puts a rewrite's decisions into words.
 */
#ifndef SJ_REWRITE_DESCRIBE_H
#define SJ_REWRITE_DESCRIBE_H

#include "rewrite/match.h"

extern SjDecision *sj_record_match(const SjRewrite *rewrite,
								   const SjMatch *match);
extern void sj_record_loss(SjDecision *decision, SjVerdict verdict,
						   const char *why);

#endif /* SJ_REWRITE_DESCRIBE_H */
