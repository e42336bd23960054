/*
 * key_rewrites.h
 *		The rewrites that send keys to an index.
 */
#ifndef SJ_REWRITE_KEY_REWRITES_H
#define SJ_REWRITE_KEY_REWRITES_H

#include "rewrite/match.h"

#endif /* SJ_REWRITE_KEY_REWRITES_H */
