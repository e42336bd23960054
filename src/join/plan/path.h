/*
 * path.h
 *		Making the join node's paths.
 */
#ifndef SJ_JOIN_PLAN_PATH_H
#define SJ_JOIN_PLAN_PATH_H

#include "join/plan/path_node.h"

extern SjPath *sj_path_create(const SjCandidate *join, SjSideId build,
							  bool parallel, bool count_on_filter);
extern void sj_path_add(SjPath *path);

#endif /* SJ_JOIN_PLAN_PATH_H */
