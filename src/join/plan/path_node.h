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

extern bool sj_is_join_path(const Path *path);
extern Expr *sj_identity_column(const PlannerInfo *root, Expr *column);

#endif /* SJ_JOIN_PLAN_PATH_NODE_H */
