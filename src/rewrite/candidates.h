/*
 * candidates.h
 *		Offers each condition with a sublink to a rewrite's matcher.
 */
#ifndef SJ_REWRITE_CANDIDATES_H
#define SJ_REWRITE_CANDIDATES_H

#include "rewrite/match.h"

typedef SjMatch *(*SjSublinkMatcher)(SjCondition *condition,
									 SjQueryLevel *subquery, bool negated);
typedef SjMatch *(*SjPartMatcher)(SjQueryLevel *level, SjCondition *condition,
								  Node **place);

extern List *sj_match_sublinks(SjQueryLevel *level, SjSublinkMatcher matcher);
extern List *sj_match_parts(SjQueryLevel *level, SjPartMatcher matcher);
extern SjQueryLevel *sj_level_of_sublink(const SjQueryLevel *level,
										 const SubLink *sublink);

#endif /* SJ_REWRITE_CANDIDATES_H */
