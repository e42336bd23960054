/*
 * join_notes.h
 *		What is remembered about one query level while its joins are planned.
 */
#ifndef SJ_JOIN_PLAN_JOIN_NOTES_H
#define SJ_JOIN_PLAN_JOIN_NOTES_H

#include "nodes/pathnodes.h"
#include "utils/hsearch.h"

typedef struct SjJoinNotes
{
	PlannerInfo *root;

	/* report.c */
	List *reports;

	/* exclusive.c */
	struct SjExclusiveJoins *exclusive;
} SjJoinNotes;

extern SjJoinNotes *sj_join_notes(PlannerInfo *root);

/* The relations that a partition, or a join of partitions, is part of. */
static inline Relids
sj_parent_relids(const RelOptInfo *rel)
{
	return IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids;
}

#endif /* SJ_JOIN_PLAN_JOIN_NOTES_H */
