/*
 * path.h
 *		The join node as a path.
 */
#ifndef SJ_PLAN_PATH_H
#define SJ_PLAN_PATH_H

#include "plan/candidate.h"

typedef struct SjPath
{
	CustomPath custom; /* custom_paths holds the left and the right input */
	const SjCandidate *join;
	int flags; /* SJ_FLAG_* */
} SjPath;

extern const CustomPathMethods sj_path_methods;

extern SjPath *sj_path_create(const SjCandidate *join, SjSideId build,
							  bool parallel, bool count_on_filter);
extern void sj_path_add(SjPath *path);
extern Expr *sj_identity_column(const PlannerInfo *root, Expr *column);

static inline bool
sj_is_join_path(const Path *path)
{
	return IsA(path, CustomPath) &&
		   ((const CustomPath *) path)->methods == &sj_path_methods;
}

#endif /* SJ_PLAN_PATH_H */
