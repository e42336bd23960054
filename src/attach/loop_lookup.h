/*
 * loop_lookup.h
 *		A lookup on the inner side of a nested loop that tests an equality.
 */
#ifndef SJ_ATTACH_LOOP_LOOKUP_H
#define SJ_ATTACH_LOOP_LOOKUP_H

#include "attach/rerun.h"

extern bool sj_attach_loop_lookup(const SjRerun *inner, NestLoop *loop);

#endif /* SJ_ATTACH_LOOP_LOOKUP_H */
