/*
 * key_rewrites.c
 *		The rewrites that send keys to an index.
 */
#include "postgres.h"

#include "rewrite/key_rewrites.h"

const SjRewrite *const sj_key_rewrites[] = {NULL};
