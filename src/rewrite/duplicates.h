/*
 * duplicates.h
 *		Does it matter how often a level's joins yield each row?
 */
#ifndef SJ_REWRITE_DUPLICATES_H
#define SJ_REWRITE_DUPLICATES_H

#include "rewrite/level.h"

extern SjVerdict sj_check_duplicates(SjLevel *level);

#endif /* SJ_REWRITE_DUPLICATES_H */
