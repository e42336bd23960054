/*
 * path_node.h
 *		What the join node's path holds.
 */
#ifndef SJ_JOIN_PLAN_PATH_NODE_H
#define SJ_JOIN_PLAN_PATH_NODE_H

#include "join/plan/candidate.h"

typedef struct SjPath
{
	CustomPath custom; /* custom_paths holds the left and the right input */
	const SjCandidate *join;
	int flags; /* SJ_FLAG_* */
} SjPath;

static inline bool
sj_is_join_path(const Path *path)
{
	return IsA(path, CustomPath) &&
		   strcmp(((const CustomPath *) path)->methods->CustomName,
				  SJ_NODE_NAME) == 0;
}

#endif /* SJ_JOIN_PLAN_PATH_NODE_H */
