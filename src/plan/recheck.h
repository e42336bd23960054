/*
 * recheck.h
 *		Keeps a rewritten write or row lock right under concurrent updates.
 *
 * When a row has changed under it, stock rechecks the new version against the
 * whole of a NOT IN subquery, and against every USING row that joined the old
 * version.  A stock semi or anti join rechecks one right row at most.  Only
 * our node can do more, so the rewrite says which joins need it, and keeps its
 * plan only if they all got it.
 */
#ifndef SJ_PLAN_RECHECK_H
#define SJ_PLAN_RECHECK_H

#include "nodes/plannodes.h"
#include "nodes/primnodes.h"

typedef struct SjRechecks
{
	int not_ins;	   /* how many NOT INs were marked */
	bool delete_using; /* the top DELETE's only sublink was its USING list */
} SjRechecks;

/*
 * Mark the "(x = y) IS NOT FALSE" conjuncts that stand for one NOT IN at a
 * query level that can be rechecked.
 */
extern void sj_mark_not_in(SjRechecks *rechecks, List *conjuncts);

/* Give a join the recheck that it needs, if any, and say whether it does. */
struct SjCandidate;
extern bool sj_flag_recheck(struct SjCandidate *join);

/* Does our node run every join that needs it? */
extern bool sj_plan_rechecks(const SjRechecks *rechecks, PlannedStmt *stmt);

#endif /* SJ_PLAN_RECHECK_H */
